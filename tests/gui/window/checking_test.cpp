#include "engine/formats/apr/apr_file.h"
#include "engine/formats/export/export.h"
#include "gui/models/qt_text.h"
#include "tests/gui/support/window_driver.h"
#include "tests/support/test_apr_files.h"

#include <QClipboard>
#include <QListWidget>

#include <numeric>

using namespace apr;
using namespace apr::gui;
using namespace apr::test;

/// Composites, projections and measures, with which people check a result.
class CheckingTest : public QObject {
    Q_OBJECT

    static QColor colourAt(WindowDriver& user, int pane, int column, int row) {
        const Picture& picture = *user.workspace().pictures.picture(pane);
        const QPointF point =
            picture.scene.geometry.toScreen({column + 0.5, row + 0.5}) - picture.pixels.topLeft();
        const std::size_t pixel = static_cast<std::size_t>(point.y()) * picture.pixels.width() +
                                  static_cast<std::size_t>(point.x());
        return {picture.rgb.at(3 * pixel), picture.rgb.at(3 * pixel + 1), picture.rgb.at(3 * pixel + 2)};
    }

    static qsizetype spotsIn(WindowDriver& user, int pane) {
        return std::ranges::count_if(
            spots, [&](const Voxel& spot) { return colourAt(user, pane, spot[2], spot[1]).green() > 200; });
    }

    static void setContrast(WindowDriver& user, int minimum, int maximum) {
        user.type("Minimum", QString::number(minimum));
        user.type("Maximum", QString::number(maximum));
    }

    static void draw(WindowDriver& user, QPoint from, QPoint to) {
        user.drag(user.pane(0), user.pointOf(0, from.x(), from.y()), user.pointOf(0, to.x(), to.y()));
    }

    static double sumOf(const std::filesystem::path& file, const Box& box) {
        const std::shared_ptr<const ImageSource> source =
            isAprFile(file) ? std::make_shared<AprFile>(file) : openSource(file);
        const std::vector<float> values = readAsFloats(*source->volume(0, 0), box);
        return std::accumulate(values.begin(), values.end(), 0.0);
    }

private Q_SLOTS:
    void aCompositeAddsTheChannelsInTheirOwnColours() {
        const JobFolder folder;
        WindowDriver user;
        DisplayModel& display = user.workspace().display;
        const auto show = [&] {
            user.workspace().view.setSlice(spots[0][0]);
            user.press("Ctrl+2");
            user.choose("Content of view 2", "Reconstruction");
            display.setOwnColour(0, 0x0000ff);
            display.setOwnColour(1, 0x00ff00);
            setContrast(user, 0, 100);
            user.press("C");
            setContrast(user, 600, 700);
        };
        const auto showsBoth = [&user](int pane) {
            return colourAt(user, pane, spots[0][2], spots[0][1]) == Qt::cyan &&
                   colourAt(user, pane, 3, 3) == Qt::blue;
        };
        user.drop({writeSpots(folder / "two.tif", 2)});
        user.press("O");
        QCOMPARE(display.compositeRamp(0).own,
                 user.workspace().stack.description().channels[0].colour.value());
        QCOMPARE_NE(display.compositeRamp(1).own, display.compositeRamp(0).own);
        show();
        QVERIFY(showsBoth(0) && showsBoth(1));
        user.press("P");
        QVERIFY(showsBoth(0) && showsBoth(1) && spotsIn(user, 1) == 3);

        auto* channels = user.find<QListWidget>("Channels of the composite");
        channels->item(1)->setCheckState(Qt::Unchecked);
        channels->item(0)->setCheckState(Qt::Unchecked);
        user.settle();
        QCOMPARE(colourAt(user, 1, spots[0][2], spots[0][1]), Qt::blue);
        QCOMPARE(channels->item(0)->checkState(), Qt::Checked);

        user.convert();
        user.drop({folder / "two.apr"});
        user.click("Compare with the original");
        show();
        QVERIFY(showsBoth(0) && showsBoth(1));
        user.click("Composite");
        QCOMPARE(colourAt(user, 1, 3, 3), Qt::black);
    }

    void eachChannelStartsWithTheContrastInTheFile() {
        const JobFolder folder;
        BlobSource source({8, 40, 40}, VoxelType::UInt16, 3);
        source.facts.channels[0].displayRange = {{90, 700}};
        source.facts.channels[2].displayRange = {{60'000, 61'000}};
        writeApr(folder / "first.apr", source);
        ExportRequest request;
        request.output = folder / "cells.zarr";
        exportApr(AprFile(folder / "first.apr"), request);
        WindowDriver user;
        const auto shown = [&](int channel) {
            const ColourRamp ramp = user.workspace().display.compositeRamp(channel);
            return DisplayRange{ramp.low, ramp.high};
        };
        const auto automatic = [&] {
            const Histogram& histogram = user.workspace().display.histogram();
            return DisplayRange{histogram.lowPercentile, histogram.highPercentile};
        };
        user.drop({folder / "cells.zarr"});
        QCOMPARE(shown(0), (DisplayRange{90, 700}));
        user.click("Auto");
        QCOMPARE(shown(0), automatic());
        user.click("From file");
        QCOMPARE(shown(0), (DisplayRange{90, 700}));

        user.convert();
        user.drop({folder / "cells.apr"});
        QCOMPARE(shown(0), (DisplayRange{90, 700}));

        // The second channel has no range, and that of the third would show nothing.
        user.drop({folder / "first.apr"});
        for (const int channel : {1, 2}) {
            user.press("C");
            QCOMPARE(shown(channel), automatic());
            QCOMPARE(user.workspace().display.hasFileContrast(), channel == 2);
        }
    }

    void theBackgroundOfAnAprFileIsNotStretchedIntoBlocks() {
        const JobFolder folder;
        WindowDriver user;
        user.drop({writeSpots(folder / "spots.tif")});
        const ColourRamp ofSource = user.workspace().display.ramp();
        user.convert();
        user.click("Open the .apr");
        const ColourRamp ofFile = user.workspace().display.ramp();
        QVERIFY(user.workspace().stack.stack().apr);
        QCOMPARE_LT(std::abs(ofFile.low - ofSource.low), 10);
        QCOMPARE_LT(std::abs(ofFile.high - ofSource.high), 10);
    }

    void aProjectionShowsWhichSpotsAreMissing() {
        const JobFolder folder;
        WindowDriver user;
        user.drop({writeSpots(folder / "spots.tif")});
        setContrast(user, 550, 650);
        user.press("P");
        QVERIFY(spotsIn(user, 0) == 3 && spotsIn(user, 1) == 3);
        user.hover(user.pane(0), user.pointOf(0, spots[1][2], spots[1][1]));
        QVERIFY(user.text("Cursor").contains("maximum 800"));
        user.type("Projected planes", "5");
        QVERIFY(spotsIn(user, 0) == 1 && spotsIn(user, 1) == 1);
        user.press("Esc");
        user.press("Home");
        QCOMPARE(spotsIn(user, 0), 0);
        user.type("Projected planes", "");
        user.click("Guard");
        QVERIFY(spotsIn(user, 0) == 3 && spotsIn(user, 1) == 0);
        const std::vector<std::uint8_t> previewed = user.workspace().pictures.picture(1)->rgb;
        user.press("P");
        QCOMPARE(user.workspace().view.content(1), Content::Gradient);

        user.convert();
        user.press("Ctrl+J");
        user.drop({folder / "spots.apr"});
        user.click("Compare with the original");
        setContrast(user, 550, 650);
        user.press("P");
        QCOMPARE(spotsIn(user, 0), 3);
        QVERIFY(user.workspace().pictures.picture(1)->rgb == previewed);
    }

    void automaticContrastSuitsAProjectionOfNoise() {
        const JobFolder folder;
        WindowDriver user;
        const DisplayModel& display = user.workspace().display;
        user.drop({writeSpots(folder / "spots.tif")});
        const ColourRamp ofPlanes = display.ramp();
        user.press("P");
        QCOMPARE_GT(display.ramp().high, ofPlanes.high + 5);
        QVERIFY(spotsIn(user, 0) == 3 && colourAt(user, 0, 3, 3).green() < 230);
        QVERIFY(display.ramp().low > ofPlanes.low + 5 && colourAt(user, 1, 3, 3).green() > 0);
        user.press("P");
        QVERIFY(display.ramp() == ofPlanes);
    }

    void noSpotFallsBetweenThePixelsOfAProjection() {
        const JobFolder folder;
        WindowDriver user;
        user.drop({writeSpots(folder / "spots.tif")});
        setContrast(user, 550, 650);
        user.press("P");
        for (const int side : {13, 23, 37, 50}) {
            PaneScene scene = user.workspace().pictures.picture(0)->scene;
            scene.geometry.screen = {side, side};
            scene.geometry.pixelsPerColumn = scene.geometry.pixelsPerRow = side / 72.0;
            Preview preview(selectSeries(*user.workspace().stack.stack().source), 1 << 28);
            Cut cut = scene.geometry.visibleCut(0);
            cut.depth = 24;
            scene.image =
                fetchSlice(preview, Layer::Original, 0, scene.image->region, {Layer::Original, cut}, {});
            QCOMPARE_GE(std::ranges::count(paintPane(scene).rgb, 255), 3 * std::ssize(spots));
        }
    }

    void aProfilePlotsBothAndFollowsTheSettings() {
        const JobFolder folder;
        WindowDriver user;
        const MeasureModel& measures = user.workspace().measures;
        const auto [z, y, x] = spots[0];
        user.drop({writeSpots(folder / "spots.tif")});
        user.workspace().view.setSlice(z);
        user.press("L");
        draw(user, {x - 10, y - 5}, {x + 10, y + 5});
        QCOMPARE(measures.result()->original->profile.size(), 21U);
        QCOMPARE(measures.result()->original->profile[10], 900);
        QCOMPARE(measures.result()->reconstruction.profile[10], 900);
        const QImage plot = user.picture(user.find<QWidget>("Profile"));
        user.click("Copy");
        const QStringList lines = QGuiApplication::clipboard()->text().split('\n');
        QCOMPARE(lines[0], "Distance (µm)\tOriginal\tReconstruction");
        QVERIFY(lines[11].startsWith("3.5355") && lines[11].endsWith("\t900\t900"));

        user.click("Guard");
        QCOMPARE_LT(measures.result()->reconstruction.peak, 520);
        QVERIFY(user.picture(user.find<QWidget>("Profile")) != plot);
        user.workspace().view.setSlice(0);
        user.settle();
        QCOMPARE_LT(measures.result()->original->peak, 560);
        user.press("P");
        QCOMPARE(measures.result()->original->profile[10], 900);
        user.click("Stop measuring");
        QVERIFY(!measures.result() && !user.find<QWidget>("Measures")->isVisible());
    }

    void aBoxGivesTheFiguresOfTheSourceAndOfTheFile() {
        const JobFolder folder;
        WindowDriver user;
        const MeasureModel& measures = user.workspace().measures;
        const std::filesystem::path stack = folder.addStack("cells.tif", {24, 96, 128});
        const std::filesystem::path file = folder / "cells.apr";
        const auto drawBox = [&user] {
            user.press("R");
            draw(user, {70, 61}, {21, 30});
        };
        const auto holds = [&](const Box& box) {
            return measures.result()->original->sum == sumOf(stack, box) &&
                   measures.result()->reconstruction.sum == sumOf(file, box);
        };
        const Box plane{{12, 13}, {30, 62}, {21, 71}};
        const Box deep{{0, 24}, plane.y, plane.x};
        user.drop({stack});
        user.convert();
        drawBox();
        QVERIFY(holds(plane));
        QCOMPARE(user.text("Original: Mean"), numberText(sumOf(stack, plane) / (32 * 50), 5));
        QCOMPARE(user.text("Reconstruction: Sum"), countText(std::llround(sumOf(file, plane))));
        user.press("P");
        QVERIFY(holds(deep) && user.text("What is measured").contains("24 × 32 × 50"));
        user.type("First x", "40");
        QCOMPARE(measures.result()->original->sum, sumOf(stack, {deep.z, deep.y, {40, 71}}));
        QVERIFY(user.text("Note on the measures").contains("left out"));

        user.drop({file});
        drawBox();
        QCOMPARE(measures.result()->reconstruction.sum, sumOf(file, plane));
        QCOMPARE(user.text("Original: Sum"), "–");
        user.click("Compare with the original");
        drawBox();
        QVERIFY(holds(plane));
    }
};

int main(int argc, char** argv) {
    return runWindowTest<CheckingTest>(argc, argv);
}

#include "checking_test.moc"
