#include "engine/base/volume.h"
#include "engine/formats/apr/apr_file_error.h"
#include "engine/formats/apr/layout.h"
#include "engine/formats/apr/reconstruction.h"
#include "engine/jobs/verify/structure_check.h"
#include "tests/support/plain_cells.h"
#include "tests/support/test_apr_files.h"
#include "tests/support/test_volumes.h"

#include <QScopeGuard>
#include <QTest>
#include <hwy/targets.h>

#include <climits>
#include <cmath>
#include <cstring>
#include <numeric>
#include <random>

using namespace apr;

namespace {

using test::PlainCells;

/// Looks each voxel's particle up, level by level.
std::shared_ptr<const Volume> lookUp(const ParticleSet& set, bool wantLevels) {
    const PlainCells cells(*set.particles);
    const Levels levels(set.shape);
    return test::makeVolume(set.shape, VoxelType::UInt16, [&](int z, int y, int x) {
        for (int level = 1; level <= levels.finest(); ++level) {
            const int side = levels.cellSide(level);
            const auto row =
                layout::firstRow(levels, level, false) + z / side * levels.grid(level).y + y / side;
            for (std::uint64_t i = cells.ends[row]; i < cells.ends[row + 1]; ++i) {
                if (cells.columns[i] == x / side) {
                    return wantLevels ? level : int{cells.values[i]};
                }
            }
        }
        return -1;
    });
}

std::vector<float> voxelsOf(const ParticleSet& set, ReconstructionMode mode, int downsampling = 1) {
    return test::voxelsAsFloats(*reconstruct(set, 0, mode, "a.apr", downsampling));
}

/// The rounded mean, or the maximum, of each cell of that `side`.
std::vector<float> reduced(const Volume& volume, int side, bool wantMaximum = false) {
    const Box whole = Box::whole(volume.shape());
    std::vector<float> cells;
    for (const Range z : cutAtMultiples(whole.z, side)) {
        for (const Range y : cutAtMultiples(whole.y, side)) {
            for (const Range x : cutAtMultiples(whole.x, side)) {
                const std::vector<float> voxels = readAsFloats(volume, {z, y, x});
                const double mean =
                    std::reduce(voxels.begin(), voxels.end(), 0.0) / static_cast<double>(voxels.size());
                cells.push_back(wantMaximum ? std::ranges::max(voxels)
                                            : static_cast<float>(std::floor(mean + 0.5)));
            }
        }
    }
    return cells;
}

ParticleSet withoutTree(ParticleSet set) {
    set.tree = nullptr;
    return set;
}

ParticleSet blobs(Shape shape) {
    return test::particlesOf({test::makeBlobs(shape, VoxelType::UInt16, 3)});
}

} // namespace

class ReconstructionTest : public QObject {
    Q_OBJECT

private slots:
    void eachVoxelGetsItsParticle() {
        for (const Shape shape :
             {Shape{1, 1, 1}, {1, 1, 257}, {130, 3, 2}, {1, 99, 65}, {33, 47, 61}, {5, 70, 1100}}) {
            const ParticleSet set = blobs(shape);
            QVERIFY(voxelsOf(set, ReconstructionMode::Constant) == test::voxelsAsFloats(*lookUp(set, false)));
            QVERIFY(voxelsOf(set, ReconstructionMode::Levels) == test::voxelsAsFloats(*lookUp(set, true)));
        }
    }

    void everyInstructionSetFillsTheSameGaps() {
        const auto restore = qScopeGuard([] { hwy::SetSupportedTargetsForTest(0); });
        const std::vector<std::int64_t> targets = hwy::SupportedAndGeneratedTargets();
        for (const VoxelType type : {VoxelType::UInt8, VoxelType::UInt16, VoxelType::Float32}) {
            const ParticleSet set = test::particlesOf({test::makeBlobs({9, 47, 161}, type, 3)});
            const std::vector<float> voxels = voxelsOf(withoutTree(set), ReconstructionMode::Constant);
            const std::vector<float> means = voxelsOf(withoutTree(set), ReconstructionMode::Constant, 2);
            for (const std::int64_t target : targets) {
                hwy::SetSupportedTargetsForTest(target | HWY_STATIC_TARGET);
                QVERIFY2(voxelsOf(set, ReconstructionMode::Constant) == voxels, hwy::TargetName(target));
                QVERIFY2(std::ranges::equal(voxelsOf(set, ReconstructionMode::Constant, 2), means,
                                            [](float a, float b) { return std::abs(a - b) <= 1; }),
                         hwy::TargetName(target));
            }
            hwy::SetSupportedTargetsForTest(0);
        }
    }

    void aDownsampledVoxelIsTheMeanOfItsCell() {
        for (const Shape shape : {Shape{1, 1, 1}, {1, 99, 65}, {33, 47, 61}}) {
            const auto source = test::makeBlobs(shape, VoxelType::UInt16, 3);
            const ParticleSet set = blobs(shape);
            const auto values = lookUp(set, false);
            const auto levels = lookUp(set, true);
            for (const int side : {2, 4, 16, 64, 1024}) {
                QCOMPARE(reconstruct(set, 0, ReconstructionMode::Constant, "a.apr", side)->shape(),
                         downsampledShape(shape, side));
                QVERIFY(voxelsOf(withoutTree(set), ReconstructionMode::Constant, side) ==
                        reduced(*values, side));
                QVERIFY(voxelsOf(set, ReconstructionMode::Levels, side) == reduced(*levels, side, true));
                // The tree's means are those of the source, so they are rounded once and not twice.
                QVERIFY(std::ranges::equal(voxelsOf(set, ReconstructionMode::Constant, side),
                                           reduced(*values, side),
                                           [](float a, float b) { return std::abs(a - b) <= 1; }));
            }
            QVERIFY(voxelsOf(set, ReconstructionMode::Constant, 1024) == reduced(*source, 1024));
        }
        for (const int wrong : {0, 3, -2, INT_MIN}) {
            QVERIFY_THROWS_EXCEPTION(SettingsError,
                                     voxelsOf(blobs({4, 4, 4}), ReconstructionMode::Constant, wrong));
        }
        QCOMPARE(pyramidOf({3, 1025, 40}), (std::vector{1, 2, 4, 8}));
    }

    void aBoxEqualsThatPartOfTheWhole_data() {
        QTest::addColumn<int>("downsampling");
        QTest::addColumn<bool>("hasTree");
        QTest::newRow("voxels") << 1 << true;
        QTest::newRow("from the tree") << 2 << true;
        QTest::newRow("from the particles") << 4 << false;
    }

    void aBoxEqualsThatPartOfTheWhole() {
        QFETCH(const int, downsampling);
        QFETCH(const bool, hasTree);
        const ParticleSet set = blobs({37, 70, 91});
        const Shape shape = downsampledShape(set.shape, downsampling);
        std::mt19937 random(1);
        const auto range = [&](int length) {
            const int begin = static_cast<int>(random() % length);
            return Range{begin, begin + 1 + static_cast<int>(random() % 2 * (random() % (length - begin)))};
        };
        using enum ReconstructionMode;
        for (const ReconstructionMode mode : {Constant, Smooth, Levels}) {
            const auto volume = reconstruct(hasTree ? set : withoutTree(set), 0, mode, "a.apr", downsampling);
            const std::vector<float> all = test::voxelsAsFloats(*volume);
            const auto whole = std::make_shared<MemoryVolume>(shape, VoxelType::Float32, all.data());
            for (int round = 0; round < 100; ++round) {
                const Box box{range(shape.z), range(shape.y), range(shape.x)};
                QVERIFY(test::voxelsAsFloats(*cropVolume(volume, box)) ==
                        test::voxelsAsFloats(*cropVolume(whole, box)));
            }
        }
    }

    void smoothTurnsStepsBackIntoARamp() {
        const auto ramp = test::makeVolume({64, 64, 64}, VoxelType::Float32,
                                           [](int z, int y, int x) { return 0.5 * z + 0.25 * y + 0.75 * x; });
        const ParticleSet set = test::particlesOf({ramp});
        QVERIFY(set.particles->size() <= 512);
        const auto error = [&](ReconstructionMode mode) {
            const std::vector<float> found = voxelsOf(set, mode);
            const std::vector<float> wanted = test::voxelsAsFloats(*ramp);
            return std::transform_reduce(found.begin(), found.end(), wanted.begin(), 0.0, std::plus(),
                                         [](double a, double b) { return std::abs(a - b); });
        };
        QVERIFY(error(ReconstructionMode::Smooth) < 0.8 * error(ReconstructionMode::Constant));
    }

    void smoothKeepsTheFinestParticlesAndTheRange() {
        const ParticleSet set = blobs({33, 47, 61});
        const auto constant = voxelsOf(set, ReconstructionMode::Constant);
        const auto smooth = voxelsOf(set, ReconstructionMode::Smooth);
        const auto levels = voxelsOf(set, ReconstructionMode::Levels);
        QVERIFY(smooth != constant);
        QVERIFY(std::ranges::min(smooth) >= std::ranges::min(constant));
        QVERIFY(std::ranges::max(smooth) <= std::ranges::max(constant));
        for (std::size_t i = 0; i < smooth.size(); ++i) {
            QVERIFY(levels[i] < 6 || smooth[i] == constant[i]);
        }
    }

    void anyWrongIndexIsRefused() {
        const ParticleSet sound = blobs({18, 40, 45});
        std::mt19937 random(2);
        for (int round = 0; round < 400; ++round) {
            const bool inTree = round % 4 == 3;
            const auto cells = std::make_shared<PlainCells>(inTree ? *sound.tree : *sound.particles);
            if (round % 3 == 0) {
                cells->ends[1 + random() % (cells->ends.size() - 2)] ^= std::uint64_t{1} << random() % 64;
            } else {
                cells->columns[random() % cells->size()] ^= 1 << random() % 16;
            }
            ParticleSet damaged = sound;
            (inTree ? damaged.tree : damaged.particles) = cells;
            QVERIFY_THROWS_EXCEPTION(AprFileError, checkStructure(damaged, "a.apr", {}));
            if (!inTree) {
                QVERIFY_THROWS_EXCEPTION(AprFileError, voxelsOf(damaged, ReconstructionMode::Smooth));
                QVERIFY_THROWS_EXCEPTION(AprFileError,
                                         voxelsOf(withoutTree(damaged), ReconstructionMode::Constant));
            }
            if (!inTree && round % 3 == 0) {
                QVERIFY_THROWS_EXCEPTION(AprFileError, voxelsOf(damaged, ReconstructionMode::Constant));
            }
        }
    }
};

QTEST_GUILESS_MAIN(ReconstructionTest)
#include "reconstruction_test.moc"
