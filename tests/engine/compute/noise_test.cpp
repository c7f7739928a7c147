#include "engine/compute/statistics/noise.h"
#include "engine/formats/specimen/specimen.h"
#include "tests/support/test_volumes.h"
#include "tests/support/watched_volume.h"

#include <QTest>

#include <cfloat>
#include <random>

using namespace apr;

namespace {

std::shared_ptr<const Volume> noisy(Shape shape, VoxelType type,
                                    const std::function<double(int, int, int)>& deviation) {
    std::mt19937 random(7);
    std::normal_distribution normal;
    return test::makeVolume(shape, type,
                            [&](int z, int y, int x) { return 100 + deviation(z, y, x) * normal(random); });
}

bool withinATenth(double estimate, double truth) {
    return std::abs(estimate / truth - 1) < 0.1;
}

} // namespace

class NoiseTest : public QObject {
    Q_OBJECT

private slots:
    void findsTheNoiseAlongAnyAxes() {
        for (const Shape shape : {Shape{30, 100, 130},
                                  {1, 300, 200},
                                  {300, 1, 200},
                                  {300, 200, 1},
                                  {1, 1, 30000},
                                  {30000, 1, 1},
                                  {200, 24, 40}}) {
            const NoiseEstimate estimate =
                estimateNoise(*noisy(shape, VoxelType::UInt16, [](int, int, int) { return 6; }));
            QVERIFY(estimate.measured && withinATenth(estimate.noise, 6));
            QVERIFY(std::abs(estimate.background - 100) < 1);
        }
    }

    void theCurveFollowsShotNoise() {
        std::mt19937 random(2);
        const auto photons = [](int y) { return std::array{20, 20, 100, 400, 1600}[y / 64]; };
        const auto volume = test::makeVolume({40, 320, 320}, VoxelType::UInt16, [&](int, int y, int) {
            return 100 + 3 * std::poisson_distribution(photons(y))(random);
        });
        const NoiseCurve curve = estimateNoise(*volume).curve;
        for (const int y : {0, 128, 192, 256}) {
            QVERIFY(withinATenth(curve.at(100 + 3 * photons(y)), 3 * std::sqrt(photons(y))));
        }
        QCOMPARE(curve.at(60000), curve.at(curve.top));
    }

    void textureDoesNotRaiseTheCurve() {
        std::mt19937 random(2);
        std::normal_distribution normal;
        // Bright with even noise, and brighter still with a texture as fine as noise.
        const auto volume = test::makeVolume({40, 320, 320}, VoxelType::UInt16, [&](int, int y, int) {
            return (y < 128 ? 100 : y < 224 ? 400 : 3000) + (y < 224 ? 5 : 200) * normal(random);
        });
        QVERIFY(withinATenth(estimateNoise(*volume).curve.at(3000), 5));
    }

    void smallLabelsAreNotNoise() {
        const auto labels = test::makeVolume({9, 200, 200}, VoxelType::UInt16, [](int z, int y, int x) {
            const int column = (x + y / 3) / 3;
            return (z * 977 + y / 3 * column * 7919 + column * column * 31) % 2000;
        });
        QCOMPARE(estimateNoise(*labels).curve.dark, 0.0F);
    }

    void theProfileSamplesTheSamePlacesInEveryPlane() {
        std::mt19937 random(2);
        std::normal_distribution normal;
        // Sampling other places would meet the dark stripes in some planes only.
        const auto volume = test::makeVolume({16, 640, 640}, VoxelType::UInt16, [&](int, int y, int) {
            return 1000 + (4 + 7 * (y / 32 % 5)) * normal(random);
        });
        const std::vector<PlaneNoise> profile = noiseProfile(*volume);
        for (const PlaneNoise& plane : profile) {
            QVERIFY(withinATenth(plane.estimate.noise, profile.front().estimate.noise));
        }
    }

    void aDarkFifthDecides() {
        for (int axis = 0; axis < 3; ++axis) {
            const auto volume = noisy({100, 320, 320}, VoxelType::Float32, [&](int z, int y, int x) {
                return std::array{z * 3.2, y * 1.0, x * 1.0}[axis] >= 256 ? 5 : 20;
            });
            QVERIFY(withinATenth(estimateNoise(*volume).noise, 5));
        }
    }

    void paddingAndMaskedVoxelsSayNothing() {
        const Shape shape{20, 200, 200};
        for (const double padding : {0.0, double{NAN}}) {
            const auto padded =
                noisy(shape, VoxelType::Float32, [&](int, int y, int x) { return x > y ? 6 : padding; });
            QVERIFY(withinATenth(estimateNoise(*padded).noise, 6));
        }
        const auto mask = test::makeVolume(shape, VoxelType::UInt8, [](int, int, int x) { return x < 100; });
        const auto quietOutside =
            noisy(shape, VoxelType::UInt16, [](int, int, int x) { return x < 100 ? 6 : 2; });
        QVERIFY(withinATenth(estimateNoise(*quietOutside, mask.get()).noise, 6));
    }

    void extremeValuesDoNotRaiseIt() {
        std::mt19937 random(5);
        std::normal_distribution normal;
        const std::vector<std::function<double(int y, int x, double value)>> spoilers{
            [](int y, int x, double value) { return y % 50 == 7 && x % 50 == 9 ? 1e9 : value; },
            [](int, int x, double value) { return x < 5 ? -FLT_MAX : value; },
            [](int, int x, double value) { return x < 130 ? FLT_MAX : value; },
            [](int, int x, double value) { return x == 70 ? 0x1p32 : value; },
            // Flat-field division by a dead corner, which is noise around zero.
            [&](int y, int x, double value) {
                return y < 90 && x < 90 ? 100 * value / normal(random) : value;
            }};
        for (const auto& spoil : spoilers) {
            const auto volume = test::makeVolume({20, 200, 200}, VoxelType::Float32, [&](int, int y, int x) {
                return spoil(y, x, 10'000 + 50 * normal(random));
            });
            const float noise = estimateNoise(*volume).noise;
            QVERIFY2(noise > 45 && noise < 60, QByteArray::number(noise));
        }
        const auto labels = test::makeVolume({20, 200, 200}, VoxelType::Float32, [](int, int y, int x) {
            return x < 40 ? -FLT_MAX : std::floor(static_cast<float>(y) / 20);
        });
        QCOMPARE_LT(estimateNoise(*labels).noise, 1e-4F);
    }

    void aLargeOffsetDoesNotRaiseIt() {
        std::mt19937 random(5);
        std::normal_distribution normal(4e6, 6.0);
        const auto volume = test::makeVolume({20, 200, 200}, VoxelType::Float32,
                                             [&](int, int, int) { return normal(random); });
        QVERIFY(withinATenth(estimateNoise(*volume).noise, 6));
    }

    void rarePhotonsAreNotPadding() {
        std::mt19937 random(3);
        const auto volume = test::makeVolume({20, 200, 200}, VoxelType::UInt16, [&](int, int, int x) {
            return std::poisson_distribution(x < 100 ? 0.01 : 200)(random);
        });
        QCOMPARE(estimateNoise(*volume).noise, 0.29F);
    }

    void fineDrawingsAreNotNoise() {
        const auto dots = test::makeVolume({5, 24, 18}, VoxelType::UInt8, [](int, int y, int x) {
            return y % 4 == 0 && x % 4 == 0 ? 255 : 0;
        });
        QCOMPARE(estimateNoise(*dots).noise, 0.29F);
    }

    void hasAFloorWhereNothingVaries() {
        const auto constant = [](Shape shape, VoxelType type, double value) {
            return estimateNoise(*test::makeVolume(shape, type, [=](int, int, int) { return value; }));
        };
        QVERIFY(constant({5, 70, 70}, VoxelType::UInt8, 9) == (NoiseEstimate{0.29F, 9, false, {0, 9, 0, 9}}));
        QVERIFY(constant({1, 1, 1}, VoxelType::UInt16, 9) == (NoiseEstimate{0.29F, 9, false, {0, 9, 0, 9}}));
        QCOMPARE(constant({2, 3, 3}, VoxelType::Float32, -0x1p20).noise, 4.0F);
        QVERIFY(constant({2, 3, 3}, VoxelType::Float32, 0).noise > 0);
        QVERIFY(constant({2, 3, 3}, VoxelType::Float32, NAN).noise > 0);
    }

    void readsATwentiethOfALargeStackAtMost() {
        for (const Shape shape :
             {Shape{256, 512, 512}, {1, 8192, 8192}, {20, 2048, 2048}, {3000, 2048, 2048}}) {
            const test::WatchedVolume volume(makeSpecimen({shape}));
            QVERIFY(withinATenth(estimateNoise(volume).noise, 6));
            QVERIFY(volume.voxelsRead <= shape.count() / 20);
        }
        const test::WatchedVolume blank(
            test::makeVolume({256, 256, 256}, VoxelType::UInt8, [](int, int, int) { return 0; }));
        QVERIFY(!estimateNoise(blank).measured);
        QVERIFY(blank.voxelsRead <= blank.shape().count() / 20);
    }

    void theProfileFollowsThePlanes() {
        const auto volume =
            noisy({12, 130, 260}, VoxelType::UInt16, [](int z, int, int) { return z == 5 ? 0 : 4 + z; });
        const std::vector<PlaneNoise> profile = noiseProfile(*volume);
        QCOMPARE(profile.size(), 12U);
        for (const auto& [plane, estimate] : profile) {
            QVERIFY(plane == 5 ? !estimate.measured : withinATenth(estimate.noise, 4 + plane));
        }
        QCOMPARE(noiseProfile(*volume, nullptr, 4).back().plane, 10);
    }
};

QTEST_GUILESS_MAIN(NoiseTest)
#include "noise_test.moc"
