#include "engine/formats/specimen/specimen.h"
#include "tests/engine/tuning/preview_checks.h"
#include "tests/support/test_volumes.h"
#include "tests/support/watched_volume.h"

using namespace apr;
using namespace apr::test;

namespace {

/// What the pixels of `image` must be, from every voxel in turn.
std::vector<float> maximaOf(const Volume& volume, const Cut& cut, const SliceImage& image) {
    const Shape shape = volume.shape();
    const std::vector<float> voxels = readAsFloats(volume, Box::whole(shape));
    std::vector<float> pixels(image.pixels.size(), NAN);
    for (int index = 0; index < std::ssize(voxels); ++index) {
        const int z = index / shape.x / shape.y;
        const int y = index / shape.x % shape.y;
        const int x = index % shape.x;
        const auto [plane, row, column] = cut.orientation == Orientation::XY   ? std::array{z, y, x}
                                          : cut.orientation == Orientation::XZ ? std::array{y, z, x}
                                                                               : std::array{x, z, y};
        const int i = (column - image.firstColumn) / image.columnStep;
        const int j = (row - image.firstRow) / image.rowStep;
        if (Range{cut.position, cut.position + cut.depth}.contains(plane) && column >= image.firstColumn &&
            row >= image.firstRow && i < image.width && j < image.height) {
            float& pixel = pixels[static_cast<std::size_t>(j) * image.width + i];
            pixel = std::fmax(pixel, voxels[index]);
        }
    }
    return pixels;
}

Cut projected(Orientation orientation, Range planes, int screenSide = maxAxisLength) {
    return {.orientation = orientation,
            .position = planes.begin,
            .screenWidth = screenSide,
            .screenHeight = screenSide,
            .depth = planes.size()};
}

} // namespace

class ProjectionTest : public QObject {
    Q_OBJECT

    std::shared_ptr<const Volume> m_stack = makeSpecimen({{77, 83, 301}});

private slots:
    void itIsTheMaximumOfTheOriginalAndOfTheFile() {
        const ImageSeries series = seriesOf({m_stack});
        const Converted file(series, {});
        Preview preview(series, ampleBytes);
        for (const Orientation orientation : {Orientation::XY, Orientation::XZ, Orientation::YZ}) {
            Cut zoomed = projected(orientation, {3, 5});
            zoomed.columns = {31, 70};
            zoomed.rows = {9, 50};
            for (const Cut& cut :
                 {projected(orientation, {0, maxAxisLength}), projected(orientation, {5, 75}, 17), zoomed}) {
                const SliceImage original = preview.slice(Layer::Original, 0, cut);
                QCOMPARE(countDifferences(original.pixels, maximaOf(*m_stack, cut, original)), 0);
                const SliceImage kept = preview.slice(Layer::Reconstruction, 0, cut);
                QCOMPARE(countDifferences(kept.pixels, maximaOf(*file.values(), cut, kept)), 0);
                QVERIFY(!kept.provisional && !kept.unfinished);
                QCOMPARE(preview.slice(Layer::Error, 0, cut).pixels[7], kept.pixels[7] - original.pixels[7]);
            }
        }
    }

    void itFollowsTheSettings() {
        const ImageSeries series = seriesOf({m_stack});
        Preview preview(series, ampleBytes);
        const Cut cut = projected(Orientation::XY, {0, 77});
        const SliceImage before = preview.slice(Layer::Reconstruction, 0, cut);
        Settings settings;
        settings.thresholds.scaleFloor = 3000;
        preview.setSettings(settings);
        const SliceImage after = preview.slice(Layer::Reconstruction, 0, cut);
        QVERIFY(after.pixels != before.pixels);
        QCOMPARE(countDifferences(after.pixels, maximaOf(*Converted(series, settings).values(), cut, after)),
                 0);
    }

    void zoomingInReadsNothing() {
        const auto watched = std::make_shared<WatchedVolume>(m_stack);
        Preview preview(seriesOf({watched}), ampleBytes);
        Cut cut = projected(Orientation::XY, {0, 77}, 20);
        QCOMPARE_GT(preview.slice(Layer::Original, 0, cut).columnStep, 1);
        cut.columns = {280, 300};
        cut.rows = {40, 60};
        const SliceImage image = preview.slice(Layer::Original, 0, cut);
        QCOMPARE(image.columnStep, 1);
        QCOMPARE(watched->voxelsRead.load(), m_stack->shape().count());
        QCOMPARE(countDifferences(image.pixels, maximaOf(*m_stack, cut, image)), 0);
    }

    void aSingleVoxelShowsInAVastPlaneThatFillsInFromItsMiddle() {
        constexpr Shape shape{6, 5000, 5000};
        const auto stack = std::make_shared<MemoryVolume>(shape, VoxelType::UInt8);
        std::ranges::fill(stack->voxels<std::uint8_t>(), 1);
        stack->voxels<std::uint8_t>().back() = 200;
        Preview preview(seriesOf({stack}), ampleBytes);
        const Cut cut = projected(Orientation::XY, {0, 6}, 400);
        const SliceImage first = preview.slice(Layer::Original, 0, cut, {}, 1);
        QVERIFY(first.unfinished && std::isnan(first.pixels.back()));
        QCOMPARE(first.pixels[first.pixels.size() / 2], 1.0F);
        const SliceImage image = preview.slice(Layer::Original, 0, cut);
        QCOMPARE(image.pixels.back(), 200.0F);
        QCOMPARE(std::ranges::count(image.pixels, 1.0F), std::ssize(image.pixels) - 1);
    }

    void aVoxelThatIsNoNumberHidesNothing() {
        const auto stack = makeVolume({5, 4, 4}, VoxelType::Float32, [](int z, int, int x) {
            return z % 2 == 0 || x == 0 ? NAN : static_cast<float>(-z);
        });
        const SliceImage image = Preview(seriesOf({stack}), ampleBytes)
                                     .slice(Layer::Original, 0, projected(Orientation::XY, {0, 5}));
        QVERIFY(std::isnan(image.pixels[0]));
        QCOMPARE(image.pixels[1], -1.0F);
    }
};

QTEST_GUILESS_MAIN(ProjectionTest)
#include "projection_test.moc"
