#include "engine/base/errors.h"
#include "engine/base/volume.h"
#include "engine/formats/specimen/specimen.h"
#include "engine/tuning/thresholds/li_threshold.h"
#include "engine/tuning/thresholds/ratio_search.h"
#include "tests/support/converted.h"
#include "tests/support/test_volumes.h"
#include "tests/support/watched_volume.h"

#include <QTemporaryDir>
#include <QTest>

#include <random>

using namespace apr;

namespace {

SeriesThresholds find(const ImageSeries& series, const Settings& settings,
                      std::size_t memoryBytes = Conversion::unlimitedMemory) {
    return findThresholds(*makeCpuBackend(), settings, series, memoryBytes);
}

Settings withTarget(float ratio) {
    Settings settings;
    settings.targetRatio = ratio;
    return settings;
}

std::shared_ptr<const Volume> specimen(VoxelType type = VoxelType::UInt16) {
    return makeSpecimen({{64, 200, 200}, SpecimenDensity::Medium, type});
}

} // namespace

class ThresholdsTest : public QObject {
    Q_OBJECT

private slots:
    void anExplicitThresholdReplacesOnlyItself() {
        ImageSeries series = seriesOf({specimen(), specimen()});
        series.channels[1].index = 4;
        Settings settings;
        settings.method.relativeError = 0.2F;
        settings.channelThresholds = {
            {4, {.intensity = 7, .gradient = 9, .scaleFloor = {}, .scaleCutoff = {}}}, {2, {}}};
        settings.steeringChannels = {4};
        const SeriesThresholds found = find(series, settings);
        const float noise = found.channels[0].estimate.noise;
        const Thresholds automatic{.gradient = 0.3F * noise, .scaleFloor = 2 * noise / 0.2F};
        const Thresholds& free = found.channels[0].thresholds;
        const Thresholds& set = found.channels[1].thresholds;
        QVERIFY(found.channels[1].automatic == automatic);
        QCOMPARE((std::array{free.gradient, free.scaleFloor}),
                 (std::array{automatic.gradient, automatic.scaleFloor}));
        QCOMPARE((std::array{set.intensity, set.gradient, set.scaleFloor}),
                 (std::array{7.0F, 9.0F, automatic.scaleFloor}));
        QVERIFY(free.gradientFollowsNoise && !set.gradientFollowsNoise && set.scaleFloorFollowsNoise);
        QVERIFY(set.guard == defaultGuard);
        QVERIFY(found.notes.size() == 1 && found.notes[0].find("channel 2") != std::string::npos);
        const Conversion conversion = conversionFor(settings, series, found, 0);
        QVERIFY(!conversion.channels[0].steers && conversion.channels[1].steers);
    }

    void settingsMustSuitTheSeries() {
        Settings settings;
        settings.steeringChannels = {1};
        QVERIFY_THROWS_EXCEPTION(SettingsError, find(seriesOf({specimen()}), settings));
        settings = Settings::defaultsOf(Preset::Compact);
        settings.guard = Settings::guardOff;
        QVERIFY_THROWS_EXCEPTION(SettingsError, find(seriesOf({specimen()}), settings));
    }

    void theGuardIsOffForLibAprsParameters() {
        const auto guardOf = [](const Settings& settings, std::size_t notes) {
            const SeriesThresholds found = find(seriesOf({specimen()}), settings);
            return found.notes.size() == notes ? found.channels[0].thresholds.guard.value_or(-1) : -2;
        };
        QCOMPARE(guardOf({}, 0), defaultGuard);
        QCOMPARE(guardOf(Settings::defaultsOf(Preset::Lossless), 0), 0.0F);
        QCOMPARE(guardOf(Settings::defaultsOf(Preset::Bright), 1), -1.0F);
        Settings settings;
        settings.thresholds.gradient = 3;
        QCOMPARE(guardOf(settings, 0), defaultGuard);
        settings.thresholds.scaleFloor = 100;
        QCOMPARE(guardOf(settings, 1), -1.0F);
        settings.guard = 4;
        QCOMPARE(guardOf(settings, 0), 4.0F);
        settings.guard = Settings::guardOff;
        QCOMPARE(guardOf(settings, 0), -1.0F);
    }

    void aTargetScalesTheGuardWithTheThresholds() {
        const ChannelThresholds found = find(seriesOf({specimen()}), withTarget(200)).channels[0];
        const float factor = found.thresholds.scaleFloor / found.automatic.scaleFloor;
        QVERIFY(factor > 2);
        QCOMPARE(*found.thresholds.guard, defaultGuard * factor);
    }

    void theQuietestTimePointServesTheSeries() {
        std::mt19937 random(1);
        ImageSeries series = seriesOf({specimen()});
        series.channels[0].timePoints.clear();
        for (const double noise : {0, 9, 8, 6, 4}) {
            series.channels[0].timePoints.push_back(
                test::makeVolume({8, 99, 99}, VoxelType::UInt16, [&](int, int, int) {
                    return 100 + noise * std::normal_distribution()(random);
                }));
        }
        QVERIFY(std::abs(find(series, {}).channels[0].estimate.noise - 4) < 0.3);
    }

    void aMaskMayFitTheSourceTheRegionOrAPlane() {
        const QTemporaryDir folder;
        const std::filesystem::path file = folder.filePath("mask.tif").toStdString();
        const ImageSeries series{{}, {6, 20, 30}, {{2, 5}, {4, 20}, {10, 25}}};
        const auto firstVoxelOfLastPlane = [&](Shape shape, int z, int y, int x) {
            writeSpecimen(file, {shape});
            const auto mask = openMask(file, series);
            QCOMPARE(mask->shape(), series.shape());
            QCOMPARE(test::voxelsAsFloats(*mask)[2 * 16 * 15],
                     readAsFloats(*makeSpecimen({shape}), {{z, z + 1}, {y, y + 1}, {x, x + 1}})[0]);
        };
        firstVoxelOfLastPlane({6, 20, 30}, 4, 4, 10);
        firstVoxelOfLastPlane({3, 16, 15}, 2, 0, 0);
        firstVoxelOfLastPlane({1, 20, 30}, 0, 4, 10);
        writeSpecimen(file, {{2, 20, 30}});
        QVERIFY_THROWS_EXCEPTION(InputError, static_cast<void>(openMask(file, series)));
    }

    void lisThresholdIsTheLogarithmicMeanOfTwoClasses() {
        FloatHistogram histogram;
        QCOMPARE(histogram.liThreshold(), 0.0F);
        for (int i = 0; i < 1000; ++i) {
            histogram.add(i % 10 == 0 ? 300.0F : 3.0F);
        }
        QVERIFY(std::abs(histogram.liThreshold() / (297 / std::log(100.0)) - 1) < 0.004);
    }

    void thresholdsDoNotDependOnMemory() {
        const ImageSeries series = seriesOf({makeSpecimen({{70, 600, 300}})});
        Settings settings = withTarget(70);
        settings.preset = Preset::Bright;
        const SeriesThresholds unlimited = find(series, settings);
        const std::size_t least =
            leastMemoryBytes(*makeCpuBackend(), conversionFor(settings, series, unlimited, 0));
        QVERIFY(find(series, settings, least).channels == unlimited.channels);
    }

    void theSearchEndsAlikeFromAnyGuess() {
        const auto curve = [](double factor) {
            return 1 + 30 * std::pow(factor, 4) / (1 + std::pow(factor, 3.5));
        };
        const auto ratios = [&](std::span<const double> factors) {
            std::vector<double> values(factors.size());
            std::ranges::transform(factors, values.begin(), curve);
            return values;
        };
        for (const double target : {1.5, 8.0, 200.0}) {
            const double factor = RatioSearch{target, 1.05, ratios}.run().factor;
            QVERIFY(std::abs(curve(factor) / target - 1) < 0.005);
            QCOMPARE((RatioSearch{target, 1.05, ratios, 1e-9, 8}.run().factor), factor);
            QCOMPARE((RatioSearch{target, 1.05, ratios, 5000, 3}.run().factor), factor);
        }
    }

    void reachesTheTargetRatio() {
        for (const VoxelType type : {VoxelType::UInt8, VoxelType::UInt16, VoxelType::Float32}) {
            for (const float target : {3.0F, 10.0F, 50.0F, 400.0F}) {
                const test::Converted file(seriesOf({specimen(type)}), withTarget(target));
                QVERIFY2(std::abs(file.ratio() / target - 1) < 0.05, QByteArray::number(file.ratio()));
                QVERIFY(file.thresholds.notes.empty());
            }
        }
    }

    void theTargetHoldsForAllTimePointsTogether() {
        for (const int timeCount : {5, 13}) {
            const Shape shape{32, 128, 128};
            ImageSeries series = seriesOf({makeSpecimen({shape, SpecimenDensity::Sparse})});
            auto& timePoints = series.channels[0].timePoints;
            timePoints.resize(timeCount, timePoints[0]);
            timePoints[1] = timePoints[3] = makeSpecimen({shape, SpecimenDensity::Dense});
            const Settings settings = withTarget(50);
            const SeriesThresholds thresholds = find(series, settings);
            double particles = 0;
            for (int time = 0; time < timeCount; ++time) {
                const Conversion conversion = conversionFor(settings, series, thresholds, time);
                particles +=
                    static_cast<double>(convert(*makeCpuBackend(), conversion).particles.particles->size());
            }
            const double ratio = static_cast<double>(shape.count()) * timeCount / particles;
            QVERIFY2(std::abs(ratio / 50 - 1) < 0.05, QByteArray::number(ratio));
        }
    }

    void aTargetLeavesAnExplicitThresholdAlone() {
        Settings settings = withTarget(100);
        settings.thresholds.gradient = 2;
        const test::Converted file(seriesOf({specimen()}), settings);
        QCOMPARE(file.thresholds.channels[0].thresholds.gradient, 2.0F);
        QVERIFY(std::abs(file.ratio() / 100 - 1) < 0.05);
        settings.thresholds.scaleFloor = 50;
        const test::Converted scaled(seriesOf({specimen()}), settings);
        QVERIFY(std::abs(scaled.ratio() / 100 - 1) < 0.05);
        QVERIFY(scaled.thresholds.notes.at(0).starts_with("The thresholds that were set are scaled"));
    }

    void saysWhenTheTargetIsOutOfReach() {
        const auto constant =
            test::makeVolume({30, 30, 30}, VoxelType::UInt8, [](int, int, int) { return 5; });
        for (const float target : {2.0F, 90000.0F}) {
            QVERIFY(
                find(seriesOf({constant}), withTarget(target)).notes.at(0).starts_with("No thresholds give"));
        }
    }

    void reachesTheTargetOnAStackTooLargeToHold_data() {
        QTest::addColumn<bool>("guarded");
        QTest::addColumn<int>("mebibytes");
        QTest::newRow("no guard") << false << 256;
        // Each factor of a pass has a guard of its own.
        QTest::newRow("guard") << true << 900;
    }
    void reachesTheTargetOnAStackTooLargeToHold() {
        QFETCH(bool, guarded);
        QFETCH(int, mebibytes);
        const auto watched =
            std::make_shared<test::WatchedVolume>(makeSpecimen({{300, 700, 700}, SpecimenDensity::Sparse}));
        const ImageSeries series = seriesOf({watched});
        Settings settings = withTarget(500);
        settings.guard = guarded ? std::nullopt : std::optional(Settings::guardOff);
        const SeriesThresholds found = find(series, settings, std::size_t{1} * mebibytes << 20);
        QCOMPARE_LT(watched->voxelsRead.load(), series.shape().count() * 3 / 2);
        const auto particles =
            convert(*makeCpuBackend(), conversionFor(settings, series, found, 0)).particles.particles;
        QVERIFY(std::abs(series.shape().count() / 500.0 / particles->size() - 1) < 0.05);
    }
};

QTEST_GUILESS_MAIN(ThresholdsTest)
#include "thresholds_test.moc"
