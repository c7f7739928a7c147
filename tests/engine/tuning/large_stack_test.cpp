#include "engine/compute/steps/step.h"
#include "engine/formats/apr/apr_writer.h"
#include "engine/formats/specimen/specimen.h"
#include "engine/tuning/cache/stack_sample.h"
#include "tests/engine/tuning/preview_checks.h"
#include "tests/support/forwarding_backend.h"
#include "tests/support/watched_volume.h"

#include <QTemporaryDir>

using namespace apr;
using namespace apr::test;

namespace {

constexpr Shape shape{301, 410, 523};
/// A fifth of what the stack would need.
constexpr std::size_t tightBytes = std::size_t{56} << 20;

/// The finest three levels and their values must be the file's, and no other voxel may claim one of them.
void compareFineLevels(Preview& preview, const Converted& file, const Cut& cut) {
    const SliceImage levels = preview.slice(Layer::Levels, 0, cut);
    const SliceImage values = preview.slice(Layer::Reconstruction, 0, cut);
    QVERIFY(levels.provisional && values.provisional);
    const std::vector<float> trueLevels = shownBy(levels, cut, *file.levels());
    const std::vector<float> trueValues = shownBy(values, cut, *file.values());
    const auto coarsestExact = static_cast<float>(Levels(file.particles.shape).finest() - 2);
    int fine = 0;
    for (std::size_t i = 0; i < trueLevels.size(); ++i) {
        if (std::max(trueLevels[i], levels.pixels[i]) >= coarsestExact) {
            QCOMPARE(levels.pixels[i], trueLevels[i]);
            QCOMPARE(values.pixels[i], trueValues[i]);
            ++fine;
        }
    }
    QVERIFY(fine > 0);
}

/// A vast stack of copies of a small one, which is far quicker to read than a specimen is to generate.
class RepeatedVolume final : public Volume {
public:
    RepeatedVolume(std::shared_ptr<const Volume> unit, Shape vast) : m_unit(std::move(unit)), m_shape(vast) {}

    [[nodiscard]] Shape shape() const override { return m_shape; }
    [[nodiscard]] VoxelType type() const override { return m_unit->type(); }
    void read(const Box& box, std::byte* out, std::size_t planeStrideBytes) const override {
        const Shape unit = m_unit->shape();
        const std::size_t bytes = bytesPerVoxel(type());
        const std::vector<Range> runs = cutAtMultiples(box.x, unit.x);
        for (int z = box.z.begin; z < box.z.end; ++z) {
            std::byte* next = out + (z - box.z.begin) * planeStrideBytes;
            for (int y = box.y.begin; y < box.y.end; ++y) {
                const std::int64_t row = (std::int64_t{z % unit.z} * unit.y + y % unit.y) * unit.x;
                for (const Range run : runs) {
                    next = std::copy_n(m_unit->memory() + (row + run.begin % unit.x) * bytes,
                                       run.size() * bytes, next);
                }
            }
        }
    }

private:
    std::shared_ptr<const Volume> m_unit;
    Shape m_shape;
};

std::int64_t inWholeSegments(Shape voxels) {
    return Shape{roundUp(voxels.z, segmentLength), roundUp(voxels.y, segmentLength),
                 roundUp(voxels.x, segmentLength)}
        .count();
}

/// In voxels.
struct Work {
    std::int64_t smoothed = 0;
    std::int64_t guarded = 0;
};

class CountingBackend final : public ForwardingBackend {
public:
    CountingBackend(Backend& real, Work& work) : ForwardingBackend(real), m_work(work) {}

    void run(const Step& step) override {
        ForwardingBackend::run(step);
        if (const auto* smoothing = std::get_if<SmoothAndHalve<std::uint16_t>>(&step)) {
            const SmoothingRegion& region = smoothing->region;
            m_work.smoothed += inWholeSegments({region.planes.size(), region.rows.size(),
                                                region.columns.clippedTo({0, region.x.length}).size()});
        } else if (const auto* guard = std::get_if<TestCells>(&step)) {
            m_work.guarded += 8 * guard->items.shape().count();
        }
    }

private:
    Work& m_work;
};

} // namespace

class LargeStackTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() {
        const auto stack = std::make_shared<MemoryVolume>(shape, VoxelType::UInt16);
        readInParallel(*makeSpecimen({shape}), Box::whole(shape), stack->voxels<std::byte>().data());
        m_series = seriesOf({stack});
    }

    void theFinestLevelsAreExact_data() {
        QTest::addColumn<float>("smoothing");
        QTest::addColumn<int>("window");
        QTest::newRow("default") << 3.0F << 2;
        QTest::newRow("longest reach") << 100.0F << 6;
    }

    void theFinestLevelsAreExact() {
        QFETCH(float, smoothing);
        QFETCH(int, window);
        Settings settings;
        settings.method.fields = {smoothing, window};
        settings.method.splitBoundary = window == 6;
        const Converted file(m_series, settings);
        Preview preview(m_series, tightBytes);
        preview.setSettings(settings);
        for (const Cut& cut : cutsThrough(159, 409, 256)) {
            compareFineLevels(preview, file, cut);
        }
        compareFineLevels(preview, file, {Orientation::XY, 300, {250, 523}, {100, 300}, 100, 100});
        const Probe probe = preview.probe(0, 300, 200, 400);
        QVERIFY(probe.provisional);
        QCOMPARE(probe.value,
                 readAsFloats(*m_series.channelsAt(0)[0], {{300, 301}, {200, 201}, {400, 401}})[0]);
    }

    void tilesShowTheFieldsAndMaskOfTheWholeStack() {
        const QTemporaryDir folder;
        Settings settings;
        settings.mask = folder.filePath("mask.tif").toStdString();
        writeSpecimen(settings.mask, {{1, shape.y, shape.x}});
        Preview whole(m_series, ampleBytes);
        Preview tiled(m_series, tightBytes);
        whole.setSettings(settings);
        tiled.setSettings(settings);
        QVERIFY(whole.counts().exact);
        const Cut cut{Orientation::XY, 130, {260, 500}, {140, 250}};
        for (const Layer layer :
             {Layer::Smoothed, Layer::Gradient, Layer::Intensity, Layer::Scale, Layer::Suppressed}) {
            QCOMPARE(countDifferences(tiled.slice(layer, 0, cut).pixels, whole.slice(layer, 0, cut).pixels),
                     0);
        }
        compareFineLevels(tiled, Converted(m_series, settings), cut);
    }

    void aStackThatFitsIsProvisionalUntilCounted() {
        const Converted file(m_series, {});
        Preview preview(m_series, ampleBytes);
        const Cut cut{Orientation::XY, 77, {0, 200}, {0, 200}};
        compareFineLevels(preview, file, cut);
        QCOMPARE(preview.counts().total, file.particles.particles->size());
        const SliceImage image = preview.slice(Layer::Reconstruction, 0, cut);
        QVERIFY(!image.provisional);
        QCOMPARE(countDifferences(image.pixels, shownBy(image, cut, *file.values())), 0);
        Settings smoother;
        smoother.method.fields.smoothing = 9;
        preview.setSettings(smoother);
        const Converted smootherFile(m_series, smoother);
        for (Cut later : cutsThrough(77, 200, 10)) {
            later.columns = later.rows = {0, 200};
            compareFineLevels(preview, smootherFile, later);
        }
    }

    void aLargeShareOfAStackThatFitsIsNotComputedTwice() {
        const auto watched = std::make_shared<WatchedVolume>(m_series.channelsAt(0)[0]);
        Preview preview(seriesOf({watched}), ampleBytes);
        static_cast<void>(preview.thresholds());
        const std::int64_t sampled = watched->voxelsRead;
        const SliceImage image = preview.slice(Layer::Levels, 0, {Orientation::XY, 150}, {}, 1);
        QVERIFY(!image.provisional && !image.unfinished);
        QVERIFY(preview.counts().exact);
        QCOMPARE_LT(watched->voxelsRead - sampled, shape.count() * 5 / 4);
    }

    void aNewSmoothingSmoothsEachPlaceOnce_data() {
        QTest::addColumn<int>("width");
        QTest::addColumn<float>("smoothing");
        QTest::addColumn<bool>("stops");
        QTest::newRow("tiles of the full width") << 395 << 9.0F << false;
        QTest::newRow("narrower tiles") << 901 << 100.0F << false;
        QTest::newRow("the first tile is stopped halfway") << 901 << 0.5F << true;
    }

    void aNewSmoothingSmoothsEachPlaceOnce() {
        QFETCH(int, width);
        QFETCH(float, smoothing);
        QFETCH(bool, stops);
        const ImageSeries series = seriesOf({repeated({301, 590, width})});
        const auto cpu = makeCpuBackend();
        Work work;
        Preview preview(series, 2 * ampleBytes);
        preview.setBackend(std::make_unique<CountingBackend>(*cpu, work));
        QVERIFY(preview.counts().exact);
        Settings settings;
        settings.method.fields.smoothing = smoothing;
        preview.setSettings(settings);
        work = {};

        const int x = width / 2;
        if (stops) {
            std::stop_source stop;
            const RunControl control{stop.get_token(), [&](double) {
                                         if (work.smoothed > 0) {
                                             stop.request_stop();
                                         }
                                     }};
            QVERIFY_THROWS_EXCEPTION(
                Cancelled, static_cast<void>(preview.slice(
                               Layer::Levels, 0, {Orientation::XY, 200, {x, x + 50}, {20, 90}}, control)));
        }
        const Converted file(series, settings);
        compareFineLevels(preview, file, {Orientation::XY, 150, {x, x + 50}, {270, 390}});
        QCOMPARE_LT(work.smoothed, series.shape().count() / 3);
        compareFineLevels(preview, file, {Orientation::XZ, 300, {x, x + 50}, {100, 200}});
        QCOMPARE(preview.counts().total, file.particles.particles->size());
        QCOMPARE(work.smoothed, inWholeSegments(series.shape()));

        Preview untiled(series, 2 * ampleBytes);
        untiled.setSettings(settings);
        QVERIFY(untiled.counts().exact);
        for (const Cut& cut : cutsThrough(150, 300, x)) {
            const SliceImage image = preview.slice(Layer::Reconstruction, 0, cut);
            QCOMPARE(countDifferences(image.pixels, shownBy(image, cut, *file.values())), 0);
            for (const Layer layer : {Layer::Gradient, Layer::Intensity, Layer::Scale}) {
                QCOMPARE(countDifferences(preview.slice(layer, 0, cut).pixels,
                                          untiled.slice(layer, 0, cut).pixels),
                         0);
            }
        }
    }

    void theTilesOfAVastStackSmoothEachPlaceOnce() {
        const auto cpu = makeCpuBackend();
        Work work;
        Preview preview(seriesOf({repeated({30000, 1100, 1500})}), 2 * ampleBytes);
        preview.setBackend(std::make_unique<CountingBackend>(*cpu, work));
        // A tile is one segment thick, and needs one more on either side.
        const Cut cut{Orientation::XY, 1000};
        QVERIFY(preview.slice(Layer::Gradient, 0, cut, {}, 1).unfinished);
        QVERIFY(!preview.slice(Layer::Gradient, 0, cut).unfinished);
        QCOMPARE(work.smoothed, inWholeSegments({3 * segmentLength, 1100, 1500}));
        QVERIFY(!preview.slice(Layer::Gradient, 0, {Orientation::XY, 1000 + segmentLength}).unfinished);
        QCOMPARE(work.smoothed, inWholeSegments({4 * segmentLength, 1100, 1500}));
    }

    void tilesGetWhatTheSampleLeavesOfTheMemory() {
        const auto cpu = makeCpuBackend();
        StackInput input(*cpu, {repeated({300, 4096, 4096})}, 4 * ampleBytes);
        const StackSample sample(input);
        QVERIFY(sample.whole() == nullptr);
        QCOMPARE_GT(sample.spareBytes(), input.budgetBytes() / 3 * 2);
    }

    void everyChannelCountsTowardsASlowView() {
        const auto channel = repeated({90, 1000, 1000});
        QVERIFY(Preview(seriesOf({channel, channel}), 2 * ampleBytes)
                    .slice(Layer::Gradient, 0, {Orientation::XY, 45}, {}, 1)
                    .unfinished);
    }

    void aWideViewFillsInFromItsMiddle_data() {
        QTest::addColumn<int>("megabytes");
        QTest::newRow("the tiles are kept") << 1200;
        QTest::newRow("they do not fit together") << 200;
    }

    void aWideViewFillsInFromItsMiddle() {
        QFETCH(int, megabytes);
        const ImageSeries series = seriesOf({repeated({3000, 700, 2500})});
        Preview preview(series, static_cast<std::size_t>(megabytes) << 20);
        const Cut cut{Orientation::XY, 0, {0, 2500}, {0, 700}, 1250, 350};
        const SliceImage first = preview.slice(Layer::Gradient, 0, cut, {}, 1);
        const std::size_t middle = static_cast<std::size_t>(first.height / 2) * first.width + first.width / 2;
        QVERIFY(first.unfinished && std::isnan(first.pixels.front()) && !std::isnan(first.pixels[middle]));
        SliceImage image = first;
        for (int parts = 2; image.unfinished; ++parts) {
            image = preview.slice(Layer::Gradient, 0, cut, {}, parts);
            QVERIFY(parts < 100);
        }
        for (std::size_t i = 0; i < image.pixels.size(); ++i) {
            QVERIFY(!std::isnan(image.pixels[i]) &&
                    (std::isnan(first.pixels[i]) || first.pixels[i] == image.pixels[i]));
        }
        QVERIFY(!preview.slice(Layer::Scale, 0, cut, {}, 1).unfinished);
    }

    void aFirstEstimateReadsLittleAndComesNear() {
        const auto watched = std::make_shared<WatchedVolume>(repeated({4000, 2048, 2048}));
        Preview preview(seriesOf({watched}), std::size_t{300} << 20);
        const FirstEstimate first = preview.firstEstimate(0).value();
        QCOMPARE_LT(watched->voxelsRead.load(), std::int64_t{1} << 27);
        QCOMPARE_LT(std::abs(first.counts.voxelsPerParticle / preview.counts().voxelsPerParticle - 1), 0.25);
        QVERIFY(!Preview(m_series, ampleBytes).firstEstimate(0));
    }

    void estimatesAreWithinATenth_data() {
        QTest::addColumn<int>("density");
        QTest::addColumn<int>("chunkRows");
        QTest::newRow("sparse") << 0 << 1;
        QTest::newRow("medium, compressed planes") << 1 << 256;
        QTest::newRow("dense") << 2 << 1;
    }

    void estimatesAreWithinATenth() {
        QFETCH(int, density);
        QFETCH(int, chunkRows);
        // In wider planes the sample's objects repeat, which compresses as no real stack does.
        const ImageSeries series = seriesOf({std::make_shared<WatchedVolume>(
            makeSpecimen({{3300, 256, 256}, static_cast<SpecimenDensity>(density)}),
            Shape{1, chunkRows, 256})});
        const Converted file(series, {});
        Preview preview(series, std::size_t{300} << 20);
        const ParticleCounts counts = preview.counts();
        QVERIFY(!counts.exact);
        const double countShare = static_cast<double>(counts.total) / file.particles.particles->size();
        const double sizeShare =
            static_cast<double>(preview.cost(0).fileBytes) / estimateAprBytes(file.particles, {});
        qInfo("estimated share of the particles %.3f, of the file %.3f", countShare, sizeShare);
        QVERIFY(std::abs(countShare - 1) < 0.1);
        QVERIFY(std::abs(sizeShare - 1) < 0.15);
        QVERIFY(preview.particleCloud(0, 1000).provisional);
    }

    void theCountOfWidePlanesIsWithinATenthToo() {
        const ImageSeries series = seriesOf({makeSpecimen({{200, 1100, 1000}})});
        const auto particles = static_cast<double>(Converted(series, {}).particles.particles->size());
        const ParticleCounts counts = Preview(series, std::size_t{300} << 20).counts();
        QVERIFY(!counts.exact);
        QVERIFY(std::abs(static_cast<double>(counts.total) / particles - 1) < 0.1);
    }

    void aThresholdChangeReadsNothing() {
        const auto watched = std::make_shared<WatchedVolume>(makeSpecimen({{4000, 2048, 2048}}));
        Preview preview(seriesOf({watched}), ampleBytes);
        const Cut cut{Orientation::XY, 3000, {600, 1000}, {600, 1000}};
        const std::vector<float> before = preview.slice(Layer::Levels, 0, cut).pixels;
        const std::uint64_t count = preview.counts().total;
        const std::int64_t read = watched->voxelsRead;
        QVERIFY(read < watched->shape().count() / 20);
        Settings settings;
        settings.thresholds.scaleFloor = 3000;
        preview.setSettings(settings);
        QVERIFY(preview.slice(Layer::Levels, 0, cut).pixels != before);
        QVERIFY(preview.counts().total < count);
        QCOMPARE(watched->voxelsRead.load(), read);
    }

    void aTargetRatioGivesTheJobsThresholds() {
        Settings settings;
        settings.targetRatio = 60;
        Preview preview(m_series, tightBytes);
        preview.setSettings(settings);
        QVERIFY(preview.thresholds().channels ==
                findThresholds(*makeCpuBackend(), settings, m_series).channels);
    }

    void thresholdsAreTriedOnASampleOfALargeStack() {
        const ImageSeries series = seriesOf({repeated({301, 820, 1046})});
        const auto cpu = makeCpuBackend();
        Work work;
        Preview preview(series, 2 * ampleBytes);
        preview.setBackend(std::make_unique<CountingBackend>(*cpu, work));
        QVERIFY(preview.counts().exact);
        const auto fileBytes = static_cast<double>(preview.cost(0).fileBytes);

        work = {};
        const std::vector<TradeOff> curve = preview.tradeOffs(0);
        QCOMPARE_LT(work.guarded, std::ssize(curve) * series.shape().count() / 3);
        const TradeOff near = std::ranges::min(curve, {}, [&](const TradeOff& point) {
            return std::abs(std::log(static_cast<double>(point.cost.fileBytes) / (fileBytes / 3)));
        });
        preview.setSettings(near.settings);
        QCOMPARE_LT(std::abs(near.voxelsPerParticle / preview.counts().voxelsPerParticle - 1), 0.15);
        QCOMPARE_LT(std::abs(static_cast<double>(near.cost.fileBytes) / preview.cost(0).fileBytes - 1), 0.15);

        Settings settings;
        settings.targetRatio = 100;
        preview.setSettings(settings);
        work = {};
        const SeriesThresholds found = preview.thresholds();
        QCOMPARE_LT(work.guarded, 4 * series.shape().count());
        QVERIFY(found.channels == findThresholds(*cpu, settings, series).channels);
    }

    void theReducedReconstructionCoversTheStack() {
        const ReducedVolume exact =
            Preview(m_series, ampleBytes).reducedVolume(Layer::Reconstruction, 0, 1 << 20, 256);
        const ReducedVolume tiled =
            Preview(m_series, 3 * tightBytes).reducedVolume(Layer::Reconstruction, 0, 1 << 20, 256);
        QVERIFY(tiled.provisional && !exact.provisional);
        QVERIFY(std::ranges::equal(exact.values, tiled.values,
                                   [](float a, float b) { return std::abs(a - b) < 6; }));
    }

private:
    [[nodiscard]] std::shared_ptr<const Volume> repeated(Shape vast) const {
        return std::make_shared<RepeatedVolume>(m_series.channelsAt(0)[0], vast);
    }

    ImageSeries m_series;
};

QTEST_GUILESS_MAIN(LargeStackTest)
#include "large_stack_test.moc"
