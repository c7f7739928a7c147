#include "engine/base/errors.h"
#include "engine/cuda/cuda_gpus.h"
#include "engine/formats/apr/apr_writer.h"
#include "engine/formats/specimen/specimen.h"
#include "engine/tuning/preview/particle_cloud.h"
#include "tests/engine/tuning/preview_checks.h"
#include "tests/support/test_volumes.h"

#include <numeric>
#include <random>

using namespace apr;
using namespace apr::test;

namespace {

Settings randomSettings(std::mt19937& random) {
    Settings settings;
    settings.method.fields.smoothing = std::array{0.0F, 1.0F, 3.0F, 20.0F}[random() % 4];
    settings.method.fields.window = 1 + static_cast<int>(random() % 6);
    settings.method.fields.constantScale = random() % 5 == 0;
    settings.method.splitBoundary = random() % 3 == 0;
    settings.method.relativeError = random() % 2 == 0 ? 0.1F : 0.3F;
    settings.preset = std::array{Preset::Bright, Preset::Compact, Preset::Lossless, Preset::Faint,
                                 Preset::Faint}[random() % 5];
    settings.quantize = random() % 3 == 0 ? std::optional(1.0F) : std::nullopt;
    settings.targetRatio = random() % 4 == 0 ? std::optional(12.0F) : std::nullopt;
    settings.steeringChannels = random() % 2 == 0 ? std::vector{1} : std::vector<int>{};
    return settings;
}

void compareWithConversion(Preview& preview, const ImageSeries& series, const Settings& settings,
                           int time = 0) {
    const Converted file(series, settings, time);
    preview.setSettings(settings);
    preview.setTime(time);
    QVERIFY(preview.thresholds().channels == file.thresholds.channels);
    const ParticleCounts counts = preview.counts();
    QVERIFY(counts.exact);
    QCOMPARE(counts.total, file.particles.particles->size());
    QCOMPARE(preview.cost(0).fileBytes, estimateAprBytes(file.particles, {}));
    const Shape shape = series.shape();
    for (const Cut& cut : cutsThrough(shape.z / 2, shape.y - 1, shape.x / 3)) {
        const auto compare = [&](Layer layer, int channel, const Volume& expected) {
            const SliceImage image = preview.slice(layer, channel, cut);
            QVERIFY(!image.provisional);
            QCOMPARE(countDifferences(image.pixels, shownBy(image, cut, expected)), 0);
        };
        compare(Layer::Levels, 0, *file.levels());
        for (int channel = 0; channel < std::ssize(series.channels); ++channel) {
            compare(Layer::Original, channel, *series.channels[channel].timePoints[time]);
            compare(Layer::Reconstruction, channel, *file.values(channel));
        }
    }
}

std::shared_ptr<const Volume> specimen() {
    static const auto volume = makeSpecimen({{64, 150, 200}, SpecimenDensity::Dense});
    return volume;
}

} // namespace

class PreviewTest : public QObject {
    Q_OBJECT

private slots:
    void equalsTheConversion_data() {
        QTest::addColumn<bool>("onCard");
        QTest::newRow("cpu") << false;
        QTest::newRow("cuda") << true;
    }

    void equalsTheConversion() {
        QFETCH(bool, onCard);
        if (onCard && cudaGpus().count() == 0) {
            QSKIP("no CUDA card");
        }
        std::mt19937 random(5);
        for (const Shape shape : {Shape{70, 45, 99},
                                  {1, 130, 77},
                                  {1, 1, 500},
                                  {5, 3, 2},
                                  {1, 1, 1},
                                  {2, 1, 2},
                                  {33, 64, 1},
                                  {9, 7, 8},
                                  {101, 33, 35}}) {
            const auto type = static_cast<VoxelType>(random() % 3);
            const ImageSeries series =
                seriesOf({makeBlobs(shape, type, random()), makeBlobs(shape, type, random())});
            Preview preview(series, ampleBytes);
            if (onCard) {
                preview.setBackend(cudaGpus().open(0));
            }
            for (int change = 0; change < 4; ++change) {
                compareWithConversion(preview, series, randomSettings(random));
            }
        }
    }

    void followsTheTimePointWithOneSetOfThresholds() {
        ImageSeries series = seriesOf({makeBlobs({20, 60, 70}, VoxelType::UInt16, 1)});
        for (unsigned seed = 2; seed < 6; ++seed) {
            series.channels[0].timePoints.push_back(makeBlobs(series.shape(), VoxelType::UInt16, seed));
        }
        Preview preview(series, ampleBytes);
        Settings settings;
        compareWithConversion(preview, series, settings, 3);
        settings.targetRatio = 10;
        compareWithConversion(preview, series, settings, 1);
    }

    void aTargetRatioIsForTheConvertedTimePoints() {
        const auto blobs = [](unsigned seed) { return makeBlobs({20, 60, 70}, VoxelType::UInt16, seed); };
        ImageSeries chosen = seriesOf({blobs(2)});
        chosen.channels[0].timePoints.push_back(blobs(3));
        ImageSeries all = chosen;
        all.channels[0].timePoints.insert(all.channels[0].timePoints.begin(),
                                          makeSpecimen({all.shape(), SpecimenDensity::Dense}));
        Settings settings;
        settings.targetRatio = 10;
        const std::vector<ChannelThresholds> expected = Converted(chosen, settings).thresholds.channels;
        for (const int timeInView : {0, 2}) {
            Preview preview(all, ampleBytes);
            preview.setSettings(settings);
            preview.setTime(timeInView);
            QVERIFY(preview.thresholds().channels != expected);
            preview.setConvertedTimes({1, 3});
            QVERIFY(preview.thresholds().channels == expected);
        }
    }

    void showsNonFiniteVoxelsAsTheFileDoes() {
        const std::vector<float> blobs = voxelsAsFloats(*makeBlobs({24, 40, 50}, VoxelType::Float32, 3));
        const ImageSeries series =
            seriesOf({makeVolume({24, 40, 50}, VoxelType::Float32, [&](int z, int y, int x) {
                return x < 20 && y > 10 ? NAN : blobs[(z * 40 + y) * 50 + x];
            })});
        Preview preview(series, ampleBytes);
        compareWithConversion(preview, series, {});
        QVERIFY(std::isfinite(preview.cost(0).rmsError));
    }

    void aZoomedViewHasAboutScreenResolution() {
        const ImageSeries series = seriesOf({specimen()});
        Preview preview(series, ampleBytes);
        const Cut cut{Orientation::XY, 9, {-20, 171}, {13, 999}, 40, 60};
        const SliceImage image = preview.slice(Layer::Original, 0, cut);
        QCOMPARE((std::array{image.width, image.columnStep, image.height, image.rowStep, image.firstRow}),
                 (std::array{43, 4, 69, 2, 12}));
        QCOMPARE(image.pixels, shownBy(image, cut, *specimen()));
        QCOMPARE(preview.slice(Layer::Levels, 0, cut).pixels,
                 shownBy(image, cut, *Converted(series, {}).levels()));
        QVERIFY(preview.slice(Layer::Levels, 0, {Orientation::XY, 9, {300, 400}}).pixels.empty());
    }

    void theProbeAgreesWithTheLayers() {
        Preview preview(seriesOf({specimen()}), ampleBytes);
        const Probe probe = preview.probe(0, 31, 77, 130);
        const auto at = [&](Layer layer) {
            return preview.slice(layer, 0, {Orientation::YZ, 130}).pixels[31 * 150 + 77];
        };
        QCOMPARE(
            (std::array{probe.value, probe.reconstructed, static_cast<float>(probe.level), probe.gradient,
                        probe.intensity, probe.scale, probe.reconstructed - probe.value}),
            (std::array{at(Layer::Original), at(Layer::Reconstruction), at(Layer::Levels),
                        at(Layer::Gradient), at(Layer::Intensity), at(Layer::Scale), at(Layer::Error)}));
    }

    void fieldsAndTintsOfARamp() {
        const auto ramp =
            makeVolume({8, 8, 200}, VoxelType::Float32, [](int, int, int x) { return 3.0 * x; });
        Preview preview(seriesOf({ramp}), ampleBytes);
        Settings settings;
        settings.thresholds = {.intensity = 300, .gradient = 2, .scaleFloor = 50, .scaleCutoff = {}};
        preview.setSettings(settings);
        const auto at = [&](Layer layer, int x) {
            return preview.slice(layer, 0, {Orientation::XY, 4}).pixels[x];
        };
        QVERIFY(std::abs(at(Layer::Gradient, 80) - 3) < 1e-3);
        QVERIFY(std::abs(at(Layer::Intensity, 80) - 241.5) < 1e-2);
        QVERIFY(std::abs(at(Layer::Smoothed, 80) - 240) < 1e-2);
        QCOMPARE(at(Layer::Suppressed, 80), ByIntensityThreshold | ByScaleFloor);
        QCOMPARE(at(Layer::Suppressed, 120), ByScaleFloor);
        settings.thresholds = {.intensity = {}, .gradient = 4, .scaleFloor = 50, .scaleCutoff = 10};
        preview.setSettings(settings);
        QCOMPARE(at(Layer::Suppressed, 80), ByGradientThreshold | ByScaleFloor | ByScaleCutoff);
    }

    void theSmoothedLayerFollowsLambda() {
        Preview preview(seriesOf({specimen()}), ampleBytes);
        Settings settings;
        double lastRoughness = INFINITY;
        for (const float smoothing : {0.0F, 3.0F, 50.0F}) {
            settings.method.fields.smoothing = smoothing;
            preview.setSettings(settings);
            const std::vector<float> pixels = preview.slice(Layer::Smoothed, 0, {Orientation::XZ, 70}).pixels;
            QCOMPARE(pixels == preview.slice(Layer::Original, 0, {Orientation::XZ, 70}).pixels,
                     smoothing == 0);
            const double roughness =
                std::transform_reduce(pixels.begin() + 1, pixels.end(), pixels.begin(), 0.0, std::plus(),
                                      [](float a, float b) { return std::abs(a - b); });
            QVERIFY(roughness < std::exchange(lastRoughness, roughness));
        }
    }

    void showsTheEffectOfQuantizing() {
        const ImageSeries series = seriesOf({specimen()});
        Settings settings;
        settings.quantize = 2;
        const Converted file(series, settings);
        Preview preview(series, ampleBytes);
        const CostEstimate lossless = preview.cost(0);
        preview.setSettings(settings);
        const Cut cut{Orientation::XY, 20};
        const SliceImage image = preview.slice(Layer::Reconstruction, 0, cut);
        QCOMPARE(image.pixels, shownBy(image, cut, *file.values()));
        QVERIFY(preview.cost(0).fileBytes < lossless.fileBytes);
        QVERIFY(preview.cost(0).rmsError > lossless.rmsError);
    }

    void theCostIsThatOfTheConversion() {
        const ImageSeries series = seriesOf({specimen()});
        const Converted file(series, {});
        const CostEstimate cost = Preview(series, ampleBytes).cost(0);
        QCOMPARE(cost.fileBytes, estimateAprBytes(file.particles, {}));
        QCOMPARE(cost.rawBytes, 2ULL * 64 * 150 * 200);
        const std::vector<float> original = voxelsAsFloats(*specimen());
        const std::vector<float> values = voxelsAsFloats(*file.values());
        const double squares =
            std::transform_reduce(original.begin(), original.end(), values.begin(), 0.0, std::plus(),
                                  [](double a, double b) { return (a - b) * (a - b); });
        QVERIFY(std::abs(cost.rmsError / std::sqrt(squares / original.size()) - 1) < 0.05);
    }

    void aPointOfTheCurveGivesWhatItPromises() {
        Preview preview(seriesOf({specimen()}), ampleBytes);
        const std::vector<TradeOff> curve = preview.tradeOffs(0);
        QVERIFY(curve.size() >= 8);
        QVERIFY(std::ranges::is_sorted(curve, {}, &TradeOff::voxelsPerParticle));
        QVERIFY(curve.front().cost.fileBytes > 10 * curve.back().cost.fileBytes);
        QVERIFY(curve.front().cost.rmsError < curve.back().cost.rmsError);
        const auto isGap = [](const TradeOff& a, const TradeOff& b) {
            return a.cost.fileBytes > 3 * b.cost.fileBytes;
        };
        QVERIFY(std::ranges::adjacent_find(curve, isGap) == curve.end());
        preview.setSettings(curve[6].settings);
        QCOMPARE(preview.counts().voxelsPerParticle, curve[6].voxelsPerParticle);
        QCOMPARE(preview.cost(0).fileBytes, curve[6].cost.fileBytes);
    }

    void histogramsSpanTheirValues() {
        for (const auto& volume : std::vector<std::shared_ptr<const Volume>>{
                 specimen(), makeVolume({1, 1, 1}, VoxelType::UInt8, [](int, int, int) { return 0; }),
                 makeVolume({3, 9, 9}, VoxelType::Float32, [](int, int, int) { return 3e38; }),
                 makeVolume({3, 9, 9}, VoxelType::Float32, [](int, int, int) { return NAN; })}) {
            Preview preview(seriesOf({volume}), ampleBytes);
            for (const Layer layer : {Layer::Original, Layer::Gradient, Layer::Intensity, Layer::Scale}) {
                const Histogram histogram = preview.histogram(layer, 0);
                QVERIFY(histogram.lowest < histogram.highest && std::isfinite(histogram.highest));
                QVERIFY(histogram.lowPercentile < histogram.highPercentile);
                QCOMPARE(histogram.logarithmic, layer == Layer::Gradient || layer == Layer::Scale);
            }
        }
        const Histogram voxels = Preview(seriesOf({specimen()}), ampleBytes).histogram(Layer::Original, 0);
        const double width = (voxels.highest - voxels.lowest) / static_cast<double>(voxels.counts.size());
        const auto mode =
            static_cast<double>(std::ranges::max_element(voxels.counts) - voxels.counts.begin());
        QVERIFY(std::abs(voxels.lowest + (mode + 0.5) * width - 120) <= width);
    }

    void reducedVolumesHoldThePeaks() {
        const ImageSeries series = seriesOf({specimen()});
        Preview preview(series, ampleBytes);
        for (const Layer layer : {Layer::Original, Layer::Reconstruction}) {
            const ReducedVolume reduced = preview.reducedVolume(layer, 0, 70'000, 256);
            QCOMPARE(reduced.step, (Shape{2, 4, 4}));
            const auto full =
                voxelsAsFloats(layer == Layer::Original ? *specimen() : *Converted(series, {}).values());
            std::vector<float> peaks(reduced.shape.count());
            for (int i = 0; i < std::ssize(full); ++i) {
                float& peak = peaks[(i / 30000 / 2 * reduced.shape.y + i / 200 % 150 / 4) * 50 + i % 200 / 4];
                peak = std::max(peak, full[i]);
            }
            QCOMPARE(reduced.values, peaks);
        }
    }

    void theCloudHoldsTheFilesParticles() {
        const ImageSeries series = seriesOf({specimen()});
        const Converted file(series, {});
        const auto levels = voxelsAsFloats(*file.levels());
        const auto values = voxelsAsFloats(*file.values());
        for (const ParticleCloud& cloud :
             {Preview(series, ampleBytes).particleCloud(0, 5000), particleCloud(file.particles, 0, 5000)}) {
            QCOMPARE(cloud.total, file.particles.particles->size());
            QCOMPARE(cloud.points.size(), 5000U);
            for (const ParticlePoint& point : cloud.points) {
                const int voxel = (static_cast<int>(point.z) * 150 + static_cast<int>(point.y)) * 200 +
                                  static_cast<int>(point.x);
                QCOMPARE(point.level, levels[voxel]);
                QCOMPARE(point.value, values[voxel]);
            }
        }
    }

    void resumesAfterEveryStop() {
        const ImageSeries series = seriesOf({makeSpecimen({{260, 64, 96}})});
        Preview preview(series, ampleBytes);
        int stops = 0;
        for (bool done = false; !done && stops < 100;) {
            std::stop_source source;
            int calls = 0;
            try {
                static_cast<void>(preview.counts({source.get_token(), [&](double) {
                                                      if (++calls == 2) {
                                                          source.request_stop();
                                                      }
                                                  }}));
                done = true;
            } catch (const Cancelled&) {
                ++stops;
            }
        }
        QVERIFY(stops > 1 && stops < 100);
        compareWithConversion(preview, series, {});
    }

    void badSettingsLeaveTheOldOnes() {
        Preview preview(seriesOf({specimen()}), ampleBytes);
        const std::uint64_t before = preview.counts().total;
        Settings settings;
        settings.method.relativeError = NAN;
        QVERIFY_THROWS_EXCEPTION(SettingsError, preview.setSettings(settings));
        QCOMPARE(preview.counts().total, before);
        settings = {};
        settings.mask = "no such mask.tif";
        preview.setSettings(settings);
        QVERIFY_THROWS_EXCEPTION(InputError, static_cast<void>(preview.counts()));
        preview.setSettings({});
        QCOMPARE(preview.counts().total, before);
    }
};

QTEST_GUILESS_MAIN(PreviewTest)
#include "preview_test.moc"
