#include "gui/models/qt_text.h"
#include "tests/gui/support/window_driver.h"
#include "tests/support/test_volumes.h"

#include <QSet>

using namespace apr;
using namespace apr::gui;
using namespace apr::test;

namespace {

constexpr Shape shape{20, 48, 64};

/// Each voxel tells where it is.
int valueAt(int z, int y, int x) {
    return 100 * z + 20 * y + 3 * x;
}

qsizetype colourCount(const QImage& image) {
    QSet<QRgb> colours;
    for (int y = 0; y < image.height(); y += 2) {
        for (int x = 0; x < image.width(); x += 2) {
            colours << image.pixel(x, y);
        }
    }
    return colours.size();
}

} // namespace

class ViewsTest : public QObject {
    Q_OBJECT

    JobFolder m_folder;
    std::filesystem::path m_ramp = m_folder / "ramp.tif";
    std::filesystem::path m_cells = m_folder.addStack("cells.tif", {32, 96, 96});

    static QColor colourAt(WindowDriver& user, int pane, int column, int row) {
        const QImage image = user.picture(user.pane(pane));
        const QPointF pixel = user.pointOf(pane, column, row) * image.devicePixelRatio();
        return image.pixelColor(static_cast<int>(pixel.x()), static_cast<int>(pixel.y()));
    }

    static bool showsGrey(WindowDriver& user, int column, int row, int value) {
        const ColourRamp ramp = user.workspace().display.ramp();
        return std::abs(colourAt(user, 0, column, row).green() -
                        255 * (value - ramp.low) / (ramp.high - ramp.low)) <= 0.51;
    }

private Q_SLOTS:
    void initTestCase() { writeVolume(m_ramp, makeVolume(shape, VoxelType::UInt16, valueAt)); }

    void eachPlaneShowsTheRightVoxelsInTrueProportions() {
        WindowDriver user;
        user.drop({m_ramp});
        QVERIFY(showsGrey(user, 50, 7, valueAt(10, 7, 50)));
        QVERIFY(showsGrey(user, 3, 30, valueAt(10, 30, 3)));
        const auto proportions = [&] {
            const QPointF voxel = user.pointOf(0, 1, 1) - user.pointOf(0, 0, 0);
            return voxel.y() / voxel.x();
        };
        QCOMPARE(proportions(), 2.0);
        user.press("Y");
        QVERIFY(showsGrey(user, 50, 4, valueAt(4, 24, 50)));
        QCOMPARE(proportions(), 8.0);
        user.press("X");
        QVERIFY(showsGrey(user, 40, 13, valueAt(13, 40, 32)));
        QCOMPARE(proportions(), 4.0);
    }

    void slicesStepByKeyWheelAndSlider() {
        WindowDriver user;
        user.drop({m_ramp});
        QCOMPARE(user.text("Slice number"), "11 / 20");
        user.press("Right");
        QVERIFY(showsGrey(user, 5, 5, valueAt(11, 5, 5)));
        user.press("Home");
        user.press("Left");
        QCOMPARE(user.text("Slice number"), "1 / 20");
        user.turnWheel(user.pane(1), {50, 50}, 3, Qt::ControlModifier);
        QCOMPARE(user.text("Slice number"), "4 / 20");
        user.press("End");
        QCOMPARE(user.text("Slice number"), "20 / 20");
        user.dragSlider("Slice", 1, 0);
        QCOMPARE(user.workspace().pictures.picture(3)->scene.layer->frame.position, 0);
    }

    void zoomAndPanAreShared() {
        WindowDriver user;
        user.drop({m_ramp});
        const ViewModel& view = user.workspace().view;
        const double fitted = view.zoom();
        const QPointF anchor = user.pointOf(1, 20, 30);
        user.turnWheel(user.pane(1), anchor, 4);
        QCOMPARE_GT(view.zoom(), 2 * fitted);
        QCOMPARE_LT((user.pointOf(0, 20, 30) - anchor).manhattanLength(), 4);
        const QPointF before = user.pointOf(0, 20, 30);
        user.drag(user.pane(2), {100, 100}, {136, 76});
        QCOMPARE(user.pointOf(0, 20, 30), before + QPointF(36, -24));
        QVERIFY(showsGrey(user, 22, 28, valueAt(10, 28, 22)));
        user.press("Ctrl+0");
        QCOMPARE(view.zoom(), 1.0);
        user.press("+");
        QCOMPARE_GT(view.zoom(), 1.0);
        user.press("F");
        QCOMPARE(view.zoom(), fitted);
    }

    void theCursorReadsEveryLayer() {
        WindowDriver user;
        user.drop({m_ramp});
        user.press("Ctrl+1");
        user.hover(user.pane(0), user.pointOf(0, 12, 34));
        const QString readout = user.text("Cursor");
        QVERIFY2(readout.startsWith("z 10  y 34  x 12  (z 20, y 17, x 3 µm)"), qPrintable(readout));
        QVERIFY(readout.contains(QString("value %1 ").arg(valueAt(10, 34, 12))));
        for (const char* layer : {"reconstructed", "level", "gradient", "local contrast"}) {
            QVERIFY2(readout.contains(layer), layer);
        }
    }

    void aClickMovesTheOrthogonalPlanes() {
        WindowDriver user;
        user.drop({m_ramp});
        user.press("Ctrl+Shift+H");
        user.drag(user.pane(2), user.pointOf(2, 9, 3), user.pointOf(2, 9, 3));
        QCOMPARE(user.workspace().view.position(), (Voxel{3, 24, 9}));
        QVERIFY(showsGrey(user, 50, 7, valueAt(3, 7, 50)));
        QCOMPARE(user.text("Slice number"), "25 / 48");
    }

    void contrastAndColoursChangeOnlyTheDisplay() {
        WindowDriver user;
        user.drop({m_ramp});
        const ColourRamp automatic = user.workspace().display.ramp();
        user.type("Minimum", "1000");
        user.type("Maximum", "1255");
        QCOMPARE(colourAt(user, 0, 10, 5), QColor(130, 130, 130));
        user.choose("Colour map", "Magenta");
        user.click("Invert");
        QCOMPARE(colourAt(user, 0, 10, 5), QColor(125, 0, 125));
        user.click("Reset");
        QCOMPARE_LT(user.workspace().display.ramp().low, automatic.low);
        user.drag(user.find<QWidget>("Contrast histogram"), {20, 30}, {60, 30});
        QCOMPARE_GT(user.workspace().display.ramp().low, automatic.low);
        user.click("Auto");
        QCOMPARE(user.workspace().display.ramp().low, automatic.low);
        QVERIFY(!user.workspace().settings.canUndo());
    }

    void everyContentDrawsSomethingOfItsOwn() {
        WindowDriver user;
        user.drop({m_cells});
        user.press("Ctrl+1");
        QList<QImage> seen;
        for (const ContentInfo& info : contentTable()) {
            user.choose("Content of view 1", info.title);
            const QImage image = user.picture(user.pane(0));
            QVERIFY2(!seen.contains(image), info.title);
            seen << image;
        }
        user.press("T");
        QVERIFY(!seen.contains(user.picture(user.pane(0))));
    }

    void theDividerAndShiftShowTheOriginal() {
        WindowDriver user;
        user.drop({m_cells});
        user.press("Ctrl+1");
        const auto pixels = [&] { return user.workspace().pictures.picture(0)->rgb; };
        user.trigger("Reconstruction");
        const auto reconstruction = pixels();
        user.trigger("Original");
        const auto original = pixels();
        user.press("1");
        QVERIFY(pixels() == reconstruction);
        QTest::keyPress(user.window().windowHandle(), Qt::Key_Shift);
        user.settle();
        QVERIFY(pixels() == original);
        QTest::keyRelease(user.window().windowHandle(), Qt::Key_Shift);
        user.press("2");
        QVERIFY(pixels() != original && pixels() != reconstruction);
        const double width = user.pane(0)->width();
        user.drag(user.pane(0), {width / 2, 90}, {width / 4, 90});
        QCOMPARE_LT(std::abs(user.workspace().view.divider() - 0.25), 0.01);
        user.press("3");
        QVERIFY(pixels() == original);
    }

    void the3DViewDrawsVolumesAndParticles() {
        WindowDriver user;
        user.drop({m_cells});
        user.press("Ctrl+Y");
        QWidget* canvas = user.find<QWidget>("3D view");
        const QImage projection = user.picture(canvas);
        QCOMPARE_GT(colourCount(projection), 100);
        user.drag(canvas, {200, 200}, {300, 240});
        QVERIFY(user.picture(canvas) != projection);
        user.press("Ctrl+R");
        QVERIFY(user.picture(canvas) == projection);
        user.choose("3D style", "Volume rendering");
        QList<QImage> seen{projection};
        for (const char* content :
             {"Original", "Reconstruction", "Particles by level", "Particles by value"}) {
            user.choose("3D content", content);
            QVERIFY2(!seen.contains(user.picture(canvas)), content);
            seen << user.picture(canvas);
            QCOMPARE_GT(colourCount(seen.back()), 4);
        }
        user.workspace().volume.setLimits({50'000, 64, 1000});
        user.settle();
        QVERIFY(user.text("3D note").startsWith("Reduced to"));
        user.choose("3D content", "Original");
        QVERIFY(user.text("3D note").startsWith("Reduced"));
        QCOMPARE_LE(user.workspace().volume.scene()->volume.shape.count(), 50'000);
        user.press("Ctrl+Y");
        QVERIFY(user.pane(0)->isVisible());
    }

    void anOutlierLeavesThe3DViewItsColours() {
        writeVolume(m_folder / "hot.tif", makeVolume(shape, VoxelType::Float32, [](int z, int y, int x) {
                        return z == 1 && y == 2 && x == 3 ? 1e12 : valueAt(z, y, x);
                    }));
        WindowDriver user;
        user.drop({m_folder / "hot.tif"});
        user.press("Ctrl+Y");
        QCOMPARE_GT(colourCount(user.picture(user.find<QWidget>("3D view"))), 100);
        user.type("Maximum", "1e12");
        QCOMPARE(std::ranges::max(user.workspace().volume.scene()->volume.values), 1e12F);
    }

    void aViewIsSavedAsPng() {
        WindowDriver user;
        user.drop({m_cells});
        user.press("Ctrl+P");
        user.pickFile(m_folder / "view.png");
        QTRY_VERIFY(std::filesystem::exists(m_folder / "view.png"));
        const QImage saved(toText(m_folder / "view.png"));
        const QImage shown = user.picture(user.pane(0));
        QCOMPARE(saved.width(), shown.width());
        QCOMPARE(saved.pixel(150, saved.height() - 100), shown.pixel(150, shown.height() - 100));
        QCOMPARE_GT(colourCount(saved), 100);
    }
};

int main(int argc, char** argv) {
    return runWindowTest<ViewsTest>(argc, argv);
}

#include "views_test.moc"
