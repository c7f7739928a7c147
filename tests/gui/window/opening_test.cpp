#include "gui/controls/number_box.h"
#include "gui/models/qt_text.h"
#include "tests/gui/support/window_driver.h"

#include <QDialog>
#include <QDir>
#include <QLineEdit>
#include <QPushButton>
#include <QSlider>
#include <QTreeWidget>

using namespace apr;
using namespace apr::gui;
using namespace apr::test;

class OpeningTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void theEmptyWindowOffersOpenTheSampleAndRecentFiles() {
        const JobFolder folder;
        WindowDriver user;
        user.click("Try the sample");
        QCOMPARE(user.text("Size"), "384 × 384 × 96");
        QCOMPARE_GT(user.workspace().preview.counts()->voxelsPerParticle, poorRatio);
        QVERIFY(user.text("Output").startsWith(QDir::homePath() + "/sample"));

        user.press("Ctrl+O");
        user.pickFile(folder.addStack("<b>zellkern ü 核.tif"));
        QCOMPARE(user.text("Size"), "64 × 48 × 8");
        user.press("Ctrl+W");
        QVERIFY(user.find<QWidget>("Welcome")->isVisible());
        user.click("<b>zellkern ü 核.tif");
        QVERIFY(user.window().windowTitle().startsWith("<b>zellkern ü 核.tif"));
        QVERIFY(user.pane(0)->isVisible());
    }

    void aBadFileIsNamedAndTheOpenStackStays() {
        const JobFolder folder;
        WindowDriver user;
        user.drop({folder.addStack("good.tif")});
        for (const char* name : {"bad.tif", "bad.apr"}) {
            writeBytes(folder / name, "no image");
            user.drop({folder / name});
            QVERIFY(user.notice("Error").contains(name));
            QCOMPARE(user.workspace().stack.stack().path, folder / "good.tif");
        }
        user.drop({folder / "good.tif"});
        QCOMPARE(user.notice("Error"), "");
    }

    void anotherFileOpensInTheMiddleOfAPreview() {
        const JobFolder folder;
        const auto small = folder.addStack("small.tif");
        WindowDriver user;
        user.drop({small});
        const QImage levels = user.picture(user.pane(3));
        const QString particles = user.text("Particles");

        user.window().opener().open(toText(folder.addStack("large.tif", {128, 384, 384})));
        waitUntil([&] { return user.workspace().stack.description().shape.z == 128; });
        user.workspace().settings.set(ParameterId::Smoothing, 20.0F);
        user.workspace().settings.undo();
        QVERIFY(!user.workspace().preview.countsAreCurrent());
        user.drop({small});
        QCOMPARE(user.text("Particles"), particles);
        QVERIFY(user.picture(user.pane(3)) == levels);
    }

    void anInterruptedAcquisitionOpensOnlyOnRequest() {
        const JobFolder folder;
        const auto file = folder.addStack("cut.tif", {20, 64, 64});
        writeBytes(file, bytesOf(file).chopped(64 * 64 * 2 * 5));
        WindowDriver user;
        user.drop({file});
        QVERIFY2(user.notice("Error").contains("of 20 planes are readable"),
                 qPrintable(user.notice("Error")));
        QVERIFY(!user.workspace().stack.isOpen());
        user.find<QWidget>("Error")->findChild<QPushButton*>()->click();
        user.settle();
        const int planes = user.workspace().stack.description().shape.z;
        QVERIFY(planes > 10 && planes < 20);
        QCOMPARE(user.convert().outcome.voxels, planes * 64 * 64);
    }

    void aFolderOfPlanesOpensAndSeveralStacksAreABatch() {
        const JobFolder folder;
        for (int plane = 1; plane <= 11; ++plane) {
            folder.addStack("planes/slice" + std::to_string(plane) + ".tif", {1, 32, 40}, plane);
        }
        WindowDriver user;
        user.drop({folder / "planes"});
        QCOMPARE(user.text("Size"), "40 × 32 × 11");

        user.drop({folder.addStack("a.tif"), folder.addStack("b.tif")});
        QTRY_VERIFY(user.window().findChild<QDialog*>() != nullptr);
        QCOMPARE(user.text("Size"), "40 × 32 × 11");
    }

    void axesAndVoxelSizeCanBeCorrected() {
        const JobFolder folder;
        WindowDriver user;
        user.drop({writeBlobs(folder / "blobs.tif", {12, 40, 50})});
        QCOMPARE(user.find<NumberBox>("Voxel size y")->value(), 0.5);
        QVERIFY(!user.find<QSlider>("Time")->isVisible());
        QVERIFY(!user.find<QWidget>("Channel")->isVisible());

        user.type("Weakest edge", "9");
        user.type("Voxel size z", "0.75");
        QCOMPARE(user.workspace().view.aspect(0), 3);
        QCOMPARE(user.workspace().settings.settings().thresholds.gradient, 9);
        QCOMPARE(user.convert().job->source.voxelSizeUm[0], 0.75);

        auto* axes = user.find<QLineEdit>("Axes");
        const auto correct = [&](const QString& text) {
            axes->selectAll();
            QTest::keyClicks(axes, text);
            QTest::keyClick(axes, Qt::Key_Return);
            user.settle();
        };
        correct("tyx");
        QCOMPARE(user.text("Size"), "50 × 40 × 1, 12 time points");
        QVERIFY(user.find<QSlider>("Time")->isVisible());
        correct("QYX");
        QVERIFY(user.notice("Error").contains("QYX"));
        QCOMPARE(axes->text(), "TYX");
    }

    void theMetadataIsShown() {
        const JobFolder folder;
        WindowDriver user;
        user.drop({writeBlobs(folder / "blobs.tif", {4, 20, 20}, 2)});
        user.press("Ctrl+I");
        const auto* facts = user.find<QDialog>("Metadata")->findChild<QTreeWidget*>();
        QVERIFY(!facts->findItems("OME-TIFF", Qt::MatchContains, 1).empty());
        QVERIFY(!facts->findItems("dye <1> & µ", Qt::MatchContains, 1).empty());
    }

    void thresholdsSetByHandDoNotCarryOverUnasked() {
        const JobFolder folder;
        WindowDriver user;
        user.drop({folder.addStack("a.tif")});
        user.type("Smoothing", "5");
        user.type("Weakest edge", "40");
        user.drop({folder.addStack("b.tif")});
        const SettingsModel& settings = user.workspace().settings;
        QCOMPARE(settings.settings().method.fields.smoothing, 5);
        QVERIFY(!settings.settings().thresholds.gradient);
        user.find<QWidget>("Note")->findChild<QPushButton*>()->click();
        QCOMPARE(settings.settings().thresholds.gradient, 40);
    }
};

int main(int argc, char** argv) {
    return runWindowTest<OpeningTest>(argc, argv);
}

#include "opening_test.moc"
