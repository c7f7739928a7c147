#include "engine/tuning/presets.h"
#include "engine/tuning/preview/preview.h"
#include "tests/support/converted.h"
#include "tests/support/test_volumes.h"

#include <QTest>

#include <numeric>
#include <random>

using namespace apr;
using namespace apr::test;

namespace {

using Field = std::function<double(int z, int y, int x)>;

constexpr Shape shape{48, 144, 144};
constexpr int pitch = 48;

/// One object in each cube of `pitch`, each lying differently on the grid of cells. Its peak is 1.
Field repeated(const std::function<double(double z, double y, double x)>& form, bool isFlat = false) {
    return [=](int z, int y, int x) {
        const int index = y / pitch * 3 + x / pitch;
        return form(isFlat ? 0 : z - 20 - index % 7 * 1.13, y % pitch - 20 - index % 8 * 0.87,
                    x % pitch - 21 - index % 5 * 1.31);
    };
}

double spot(double z, double y, double x) {
    return std::exp(-(z * z + y * y + x * x) / 2);
}

/// A camera with an offset of 100 and a read noise of 4. `light` is in units of the noise of `ground`.
std::shared_ptr<const Volume> photograph(Shape size, const Field& ground, const Field& light,
                                         unsigned seed = 1) {
    std::mt19937 random(seed);
    std::normal_distribution readNoise(0.0, 4.0);
    return makeVolume(size, VoxelType::UInt16, [&](int z, int y, int x) {
        const double photons = ground(z, y, x) + light(z, y, x) * std::sqrt(ground(z, y, x) + 16);
        return 100 + std::poisson_distribution(photons)(random) + readNoise(random);
    });
}

double sumWhere(const Volume& volume, const std::function<bool(int z, int y, int x)>& counts) {
    const Shape size = volume.shape();
    const std::vector<float> voxels = voxelsAsFloats(volume);
    double sum = 0;
    for (int index = 0; index < std::ssize(voxels); ++index) {
        sum += counts(index / size.x / size.y, index / size.x % size.y, index % size.x) ? voxels[index] : 0;
    }
    return sum;
}

/// Of the objects' brightness over the voxels above half their peak.
double shareKept(const Volume& original, const Volume& result, const Field& ground, const Field& form) {
    const auto isCore = [&](int z, int y, int x) { return form(z, y, x) >= 0.5; };
    const double base = sumWhere(*makeVolume(original.shape(), VoxelType::Float32,
                                             [&](int z, int y, int x) { return 100 + ground(z, y, x); }),
                                 isCore);
    return (sumWhere(result, isCore) - base) / (sumWhere(original, isCore) - base);
}

struct Scene {
    Field form;
    double peak;
    double leastRatio;
    Field ground = [](int, int, int) { return 20; };
    Shape size = shape;

    [[nodiscard]] std::shared_ptr<const Volume> stack() const {
        return photograph(size, ground, [this](int z, int y, int x) { return peak * form(z, y, x); });
    }
};

std::shared_ptr<const Volume> labels(VoxelType type, int count) {
    return makeVolume(shape, type, [count](int z, int y, int x) {
        return (z / 9 * 31 + (y + x / 3) / 11 * 17 + x / 13) % count;
    });
}

} // namespace

class FidelityTest : public QObject {
    Q_OBJECT

private slots:
    void hiddenObjectsComeBack_data() {
        QTest::addColumn<Scene>("scene");
        QTest::newRow("spots of 5 sigma") << Scene{repeated(spot), 5, 100};
        QTest::newRow("spots of 7 sigma in one plane") << Scene{
            repeated([](double z, double y, double x) { return std::abs(z) <= 0.5 ? spot(0, y, x) : 0; }), 7,
            100};
        QTest::newRow("fibres of 3 sigma") << Scene{repeated([](double z, double y, double x) {
                                                        return std::abs(x) < 9 ? spot(z, y - 0.4 * x, 0) : 0;
                                                    }),
                                                    3, 55};
        QTest::newRow("dark balls") << Scene{
            repeated([](double z, double y, double x) { return std::erfc(std::hypot(z, y, x) - 4) / 2; }),
            -3.3, 50, [](int, int, int) { return 2000; }};
        QTest::newRow("spots in dark and bright tissue") << Scene{
            repeated(spot), 5, 7, [](int, int, int x) { return 220 + 200 * std::tanh((x - 48) / 4.0); }};
        QTest::newRow("spots of 8 sigma in 2D")
            << Scene{repeated(spot, true), 8, 15, [](int, int, int) { return 20; }, {1, 480, 480}};
        QTest::newRow("a line one voxel wide")
            << Scene{[](int z, int y, int) { return z == 21 && y == 70; }, 10, 100};
        QTest::newRow("one voxel") << Scene{[](int z, int y, int x) { return z == 21 && y == 71 && x == 71; },
                                            50, 1000};
        QTest::newRow("alternating planes") << Scene{[](int z, int, int) { return z % 2; }, 20, 1};
    }
    void hiddenObjectsComeBack() {
        QFETCH(Scene, scene);
        const auto stack = scene.stack();
        for (const auto& [preset, leastShare] : {std::pair{"faint", 0.9}, std::pair{"compact", 0.85}}) {
            const Converted file(seriesOf({stack}), loadPreset(preset));
            QCOMPARE_GE(shareKept(*stack, *file.values(), scene.ground, scene.form), leastShare);
            QCOMPARE_GE(file.ratio(), scene.leastRatio);
        }
    }

    void withoutTheGuardThePreviewCountsTheSpotsAsLost() {
        const Scene scene{repeated(spot), 6, 1};
        const auto stack = scene.stack();
        Preview preview(seriesOf({stack}), std::size_t{1} << 30);
        QCOMPARE(preview.lostPlaces(0).count, 0U);
        Settings settings;
        settings.guard = Settings::guardOff;
        preview.setSettings(settings);
        const LostPlaces lost = preview.lostPlaces(0);
        QVERIFY(lost.exact && lost.count >= 5 && lost.count == lost.worst.size());
        for (const LostPlace& place : lost.worst) {
            QVERIFY(place.excess < 0 && scene.form(place.z, place.y, place.x) > 1e-4);
        }
        QCOMPARE_LT(
            shareKept(*stack, *Converted(seriesOf({stack}), settings).values(), scene.ground, scene.form),
            0.8);
    }

    void thresholdsFollowTheShotNoiseOfBrightTissue() {
        const auto stack = photograph(
            shape, [](int, int y, int) { return 1520 + 1500 * std::tanh((y - 50) / 4.0); },
            [](int, int, int) { return 0; });
        const Converted followed(seriesOf({stack}), {});
        Settings constant;
        constant.guard = defaultGuard;
        constant.thresholds.gradient = followed.thresholds.channels[0].thresholds.gradient;
        constant.thresholds.scaleFloor = followed.thresholds.channels[0].thresholds.scaleFloor;
        QCOMPARE_GT(followed.ratio(), 2 * Converted(seriesOf({stack}), constant).ratio());
    }

    void photonsAreNotRoundedAway() {
        for (const double rate : {0.01, 0.4}) {
            std::mt19937 random(3);
            const auto isDim = [](int z, int y, int x) {
                return z >= 16 && z < 32 && y / 32 == 2 && x / 32 == 2;
            };
            const auto stack = makeVolume(shape, VoxelType::UInt16, [&](int z, int y, int x) {
                return std::poisson_distribution(rate + (isDim(z, y, x) ? 0.3 : 0))(random);
            });
            const auto anywhere = [](int, int, int) { return true; };
            for (const char* preset : {"faint", "compact"}) {
                const auto result = Converted(seriesOf({stack}), loadPreset(preset)).values();
                QCOMPARE_LT(std::abs(sumWhere(*result, anywhere) / sumWhere(*stack, anywhere) - 1), 0.01);
                QCOMPARE_LT(std::abs(sumWhere(*result, isDim) / sumWhere(*stack, isDim) - 1), 0.05);
            }
        }
    }

    void labelsAndMasksComeBackExactly() {
        for (const auto& stack :
             {labels(VoxelType::UInt8, 2), labels(VoxelType::UInt16, 900), labels(VoxelType::Float32, 60)}) {
            for (const char* preset : {"faint", "compact"}) {
                const Converted file(seriesOf({stack}), loadPreset(preset));
                QCOMPARE(file.particles.type, stack->type());
                QVERIFY(voxelsAsFloats(*file.values()) == voxelsAsFloats(*stack));
            }
        }
    }

    void losslessKeepsEveryVoxel() {
        for (const VoxelType type : {VoxelType::UInt8, VoxelType::UInt16, VoxelType::Float32}) {
            const auto stack = makeBlobs({21, 70, 53}, type, 4);
            QVERIFY(voxelsAsFloats(*Converted(seriesOf({stack}), loadPreset("lossless")).values()) ==
                    voxelsAsFloats(*stack));
        }
    }

    void aDimTimePointIsGuardedByItsOwnNoise() {
        const Field cube = [](int z, int y, int x) { return z / 3 == 7 && y / 3 == 20 && x / 3 == 31; };
        const Field dim = [](int, int, int) { return 2; };
        ImageSeries series = seriesOf({photograph(shape, [](int, int, int) { return 20000; }, cube)});
        auto& timePoints = series.channels[0].timePoints;
        timePoints.resize(5, timePoints[0]);
        timePoints[1] = photograph(shape, dim, [&](int z, int y, int x) { return 9 * cube(z, y, x); });
        QCOMPARE_GT(shareKept(*timePoints[1], *Converted(series, {}, 1).values(), dim, cube), 0.95);
    }

    void voxelsThatAreNotFiniteComeBackWhereTheyWere() {
        const auto stack = makeBlobs({30, 70, 90}, VoxelType::Float32, 2);
        const std::span<float> voxels = stack->voxels<float>();
        std::fill_n(voxels.begin(), voxels.size() / 3, NAN);
        voxels[100] = INFINITY;
        voxels[150'001] = -INFINITY;
        voxels[170'003] = NAN;
        for (const char* preset : {"faint", "compact"}) {
            const std::vector<float> result =
                voxelsAsFloats(*Converted(seriesOf({stack}), loadPreset(preset)).values());
            QVERIFY(std::ranges::equal(voxels, result, [](float source, float stored) {
                return std::isfinite(source) ? std::isfinite(stored)
                                             : source == stored || (std::isnan(source) && std::isnan(stored));
            }));
        }
    }

    void quantizingRoundsToStepsOfTheNoise() {
        for (const VoxelType type : {VoxelType::UInt8, VoxelType::UInt16, VoxelType::Float32}) {
            std::mt19937 random(8);
            std::normal_distribution noise(100.0, 7.0);
            const auto stack = makeVolume({8, 96, 96}, type, [&](int, int, int) { return noise(random); });
            Settings settings = loadPreset("lossless");
            settings.quantize = 1;
            const std::vector<float> source = voxelsAsFloats(*stack);
            const std::vector<float> stored =
                voxelsAsFloats(*Converted(seriesOf({stack}), settings).values());
            // 8 is the largest power of two within 1.41 times the noise.
            QVERIFY(std::ranges::equal(source, stored, [](float exact, float rounded) {
                return std::fmod(rounded, 8.0F) == 0 && std::abs(rounded - exact) <= 4;
            }));
            const double shift = std::reduce(stored.begin(), stored.end(), 0.0) -
                                 std::reduce(source.begin(), source.end(), 0.0);
            QCOMPARE_LT(std::abs(shift) / static_cast<double>(source.size()), 0.05);
        }
    }
};

QTEST_GUILESS_MAIN(FidelityTest)
#include "fidelity_test.moc"
