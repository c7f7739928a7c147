#include "engine/compute/statistics/moments.h"
#include "engine/tuning/presets.h"
#include "tests/support/converted.h"
#include "tests/support/test_volumes.h"

#include <QTest>

#include <random>

using namespace apr;

namespace {

/// 72 balls of radius 4 with a blurred rim, one to a cube. This pitch gives about 24 voxels per particle.
constexpr int pitch = 46;
constexpr Shape shape{2 * pitch, 6 * pitch, 6 * pitch};
constexpr double radius = 4;
/// In units of the noise of the dark background.
constexpr std::array contrasts{3.3, 6.7, 13.0, 33.0, 170.0, 700.0};

int ballAt(int z, int y, int x) {
    return (z / pitch * 6 + y / pitch) * 6 + x / pitch;
}

/// Each ball lies differently on the grid of cells.
double distanceFromCentre(int z, int y, int x) {
    const int ball = ballAt(z, y, x);
    const std::array offset{z % pitch - 20 - ball * 5 % 7, y % pitch - 20 - ball * 3 % 8,
                            x % pitch - 20 - ball % 5};
    return std::sqrt(offset[0] * offset[0] + offset[1] * offset[1] + offset[2] * offset[2]);
}

double signalAt(int z, int y, int x) {
    const int ball = ballAt(z, y, x);
    const double contrast = contrasts[(ball + ball / 6) % contrasts.size()];
    const double outside = distanceFromCentre(z, y, x) - radius;
    return outside > 6 ? 0 : contrast * std::erfc(outside / std::sqrt(2.0)) / 2;
}

struct Scene {
    VoxelType type = VoxelType::UInt16;
    double noise = 6;
    double background = 120;
    /// With shot noise, the background is in photons and `noise` its square root.
    bool countsPhotons = false;
    double gain = 1;
    /// From this column on the background is 400 photons brighter.
    int brightFrom = shape.x;
    /// From this column on all voxels have the value `filler`.
    int filledFrom = shape.x;
    double filler = 0;
    double saturation = INFINITY;
    double leastRatio = 1;
};

std::shared_ptr<const Volume> photograph(const Scene& scene) {
    std::mt19937 random(11);
    std::normal_distribution normal;
    return test::makeVolume(shape, scene.type, [&](int z, int y, int x) {
        const double mean =
            scene.background + (x >= scene.brightFrom ? 400 : 0) + scene.noise * signalAt(z, y, x);
        const double value = scene.countsPhotons ? std::poisson_distribution(mean)(random)
                                                 : mean + scene.noise * normal(random);
        return x >= scene.filledFrom ? scene.filler : scene.gain * std::min(value, scene.saturation);
    });
}

/// For each ball on the dark background, the mean of its core less that of a shell around it.
std::vector<double> contrastsIn(const Volume& volume, const Scene& scene) {
    const std::vector<float> voxels = test::voxelsAsFloats(volume);
    const int darkColumns = std::min(scene.brightFrom, scene.filledFrom) / pitch * pitch;
    std::map<int, std::array<Moments, 2>> sums;
    for (int row = 0; row < shape.z * shape.y; ++row) {
        for (int x = 0; x < darkColumns; ++x) {
            const double distance = distanceFromCentre(row / shape.y, row % shape.y, x);
            if (distance <= radius / 2 || std::abs(distance - 3 * radius) <= 1) {
                Moments& sum = sums[ballAt(row / shape.y, row % shape.y, x)][distance > radius ? 1 : 0];
                sum = merge(sum, {1, voxels[row * shape.x + x], 0});
            }
        }
    }
    std::vector<double> measured;
    for (const auto& [ball, sum] : sums) {
        measured.push_back(sum[0].mean() - sum[1].mean());
    }
    return measured;
}

double worstContrastKept(const Scene& scene, const Volume& original, const Volume& reconstruction) {
    std::vector<double> kept = contrastsIn(reconstruction, scene);
    std::ranges::transform(kept, contrastsIn(original, scene), kept.begin(), std::divides());
    return std::ranges::min(kept);
}

} // namespace

class FaintPresetTest : public QObject {
    Q_OBJECT

private slots:
    void keepsEveryBall_data() {
        QTest::addColumn<Scene>("scene");
        QTest::newRow("camera") << Scene{.leastRatio = 18};
        QTest::newRow("half zero padding") << Scene{.filledFrom = shape.x / 2, .leastRatio = 18};
        QTest::newRow("saturated balls") << Scene{.saturation = 1000, .leastRatio = 18};
        // The wall is a sharp edge across the whole stack, and takes more particles than all the balls.
        QTest::newRow("a third saturated")
            << Scene{.filledFrom = shape.x * 2 / 3, .filler = 1000, .saturation = 1000, .leastRatio = 15};
        QTest::newRow("floats from 0 to 1")
            << Scene{.type = VoxelType::Float32, .gain = 1.0 / 4400, .leastRatio = 18};
        QTest::newRow("half bright") << Scene{
            .background = 36, .countsPhotons = true, .brightFrom = shape.x / 2};
        QTest::newRow("four fifths bright")
            << Scene{.background = 36, .countsPhotons = true, .brightFrom = shape.x / 5};
        QTest::newRow("uint8") << Scene{.type = VoxelType::UInt8, .noise = 2, .background = 15};
        QTest::newRow("4 photons") << Scene{.noise = 2, .background = 4, .countsPhotons = true};
        QTest::newRow("1 photon") << Scene{.noise = 1, .background = 1, .countsPhotons = true};
        QTest::newRow("a quarter photon") << Scene{.noise = 0.5, .background = 0.25, .countsPhotons = true};
    }

    void keepsEveryBall() {
        QFETCH(Scene, scene);
        const auto volume = photograph(scene);
        const test::Converted file(seriesOf({volume}), {});
        const double kept = worstContrastKept(scene, *volume, *file.values());
        const double noiseShare = file.thresholds.channels[0].estimate.noise / (scene.gain * scene.noise);
        qInfo("%.0f%% of the contrast, %.1f voxels per particle, %.3f of the true noise", 100 * kept,
              file.ratio(), noiseShare);
        QVERIFY(kept >= 0.85);
        QVERIFY(file.ratio() >= scene.leastRatio);
        QVERIFY(std::abs(noiseShare - 1) <= 0.1);
    }

    void theSpecimenPresetsKeepEveryBallToo() {
        const auto volume = photograph({});
        for (const char* name : {"nuclei", "neurites", "spots"}) {
            const test::Converted file(seriesOf({volume}), loadPreset(name));
            const double kept = worstContrastKept({}, *volume, *file.values());
            qInfo("%s: %.0f%% of the contrast, %.1f voxels per particle", name, 100 * kept, file.ratio());
            QVERIFY(kept >= 0.85);
        }
    }

    void brightCompressesMoreAndErasesTheFaintest() {
        const auto volume = photograph({});
        Settings settings;
        settings.preset = Preset::Bright;
        const test::Converted file(seriesOf({volume}), settings);
        QVERIFY(file.ratio() > 2 * test::Converted(seriesOf({volume}), {}).ratio());
        QVERIFY(worstContrastKept({}, *volume, *file.values()) < 0.5);
    }
};

QTEST_GUILESS_MAIN(FaintPresetTest)
#include "faint_preset_test.moc"
