#include "gui/models/qt_text.h"
#include "gui/widgets/controls/messages.h"
#include "gui/widgets/controls/number_box.h"
#include "tests/engine/formats/readers/examples.h"
#include "tests/gui/support/window_driver.h"

#include <QAbstractItemView>
#include <QComboBox>
#include <QDialogButtonBox>
#include <QDir>
#include <QInputDialog>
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
        QCOMPARE(user.text("Size"), "96 × 384 × 384");
        QCOMPARE_GT(user.workspace().preview.counts()->voxelsPerParticle, poorRatio);
        QVERIFY(user.text("Output").startsWith(QDir::homePath() + "/sample"));

        user.press("Ctrl+O");
        user.pickFile(folder.addStack("<b>zellkern ü 核.tif"));
        QCOMPARE(user.text("Size"), "8 × 48 × 64");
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
        user.click("Open the readable planes");
        const int planes = user.workspace().stack.description().shape.z;
        QVERIFY(planes > 10 && planes < 20);
        QCOMPARE(user.convert().outcome.voxels, planes * 64 * 64);
    }

    void aFileNameThatLooksLikeAnOptionIsOnlyAName() {
        const JobFolder folder;
        WindowDriver user;
        writeBytes(folder / "a (--accept-partial).tif", "no image");
        user.drop({folder / "a (--accept-partial).tif"});
        QVERIFY(user.notice("Error").contains("a (--accept-partial).tif"));
        QVERIFY(user.find<NoticeBar>("Error")->findChildren<QPushButton*>().empty());
    }

    void aFolderOfPlanesOpensAndSeveralStacksAreABatch() {
        const JobFolder folder;
        for (int plane = 1; plane <= 11; ++plane) {
            folder.addStack("planes/slice" + std::to_string(plane) + ".tif", {1, 32, 40}, plane);
        }
        WindowDriver user;
        user.drop({folder / "planes"});
        QCOMPARE(user.text("Size"), "11 × 32 × 40");

        user.drop({folder.addStack("a.tif"), folder.addStack("b.tif")});
        QTRY_VERIFY(user.window().findChild<QDialog*>() != nullptr);
        QCOMPARE(user.text("Size"), "11 × 32 × 40");
    }

    void thePlanesOfAFolderLeadToTheirStack() {
        const JobFolder folder;
        std::vector<std::filesystem::path> planes;
        for (const int plane : {10, 9, 8}) {
            planes.push_back(
                folder.addStack("planes/z" + std::to_string(plane) + ".tif", {1, 32, 40}, plane));
        }
        WindowDriver user;
        user.drop({planes[1]});
        QCOMPARE(user.text("Size"), "1 × 32 × 40");
        QVERIFY(user.notice("Folder").contains("one of 3 files"));
        user.click("Open them all");
        QCOMPARE(user.text("Size"), "3 × 32 × 40");
        QCOMPARE(user.notice("Folder"), "");

        user.press("Ctrl+W");
        user.drop(planes);
        QCOMPARE(user.text("Size"), "3 × 32 × 40");
    }

    void namesInDoubtLeadToThePatternEditor() {
        const JobFolder folder;
        for (int file = 0; file < 12; ++file) {
            folder.addStack("planes/embryot0" + std::to_string(file / 6) + "z" + std::to_string(file % 6) +
                                ".tif",
                            {1, 32, 40}, file);
        }
        WindowDriver user;
        user.drop({folder / "planes"});
        QVERIFY(user.notice("Error").contains("embryot{t}z{z}.tif"));
        user.click("Check the pattern…");
        auto* pattern = user.find<QLineEdit>("Pattern");
        QTRY_COMPARE(user.text("Shape"), "T 2 × C 1 × Z 6 × Y 32 × X 40");
        QCOMPARE(user.text("Planes"), "6: 0, 1, 2 … 5");
        pattern->selectAll();
        QTest::keyClicks(pattern, "*{z}.tif");
        QTRY_VERIFY(user.text("Problem").contains("have the same number"));
        QVERIFY(!user.find<QDialog>({})->findChild<QDialogButtonBox*>()->buttons().front()->isEnabled());
        pattern->selectAll();
        QTest::keyClicks(pattern, "*t{s}z{z}.tif");
        QTRY_COMPARE(user.text("Shape"), "T 1 × C 1 × Z 6 × Y 32 × X 40");
        QTest::keyClick(pattern, Qt::Key_Return);
        user.settle();
        QCOMPARE(user.text("Size"), "6 × 32 × 40");
        user.choose("Series", "1: t01");
        QCOMPARE(user.workspace().stack.description().seriesIndex, 1);
        QCOMPARE(user.convert().job->source.pattern, "*t{s}z{z}.tif");
    }

    void theFilesOfOneOmeTiffAreNoBatch() {
        const JobFolder folder;
        writeOmeSet(folder.path(), "c0.ome.tif");
        WindowDriver user;
        user.drop({folder / "c1.ome.tif", folder / "c0.ome.tif", folder / "c2.ome.tif"});
        QCOMPARE(user.text("Size"), "4 × 6 × 9, 3 channels, 2 time points");
    }

    void aZarrStoreIsPickedLikeAFile() {
        const JobFolder folder;
        std::filesystem::rename(writeZarr3(folder.path()), folder / "picked.ome.zarr");
        WindowDriver user;
        user.press("Ctrl+O");
        user.pickFile(folder / "picked.ome.zarr");
        QCOMPARE(user.text("Size"), "4 × 6 × 9, 3 channels, 2 time points");
        QVERIFY(QApplication::activeModalWidget() == nullptr);
    }

    void lostChunksAreTakenForEmptyOnlyOnRequest() {
        const JobFolder folder;
        const auto store =
            writeSparseZarr(folder.path(), {1, 1, 16, 32, 32}, {1, 1, 8, 16, 16}, 1, [](Place) { return 7; });
        std::filesystem::remove_all(store / "0/1");
        WindowDriver user;
        user.drop({store});
        QVERIFY(!user.workspace().stack.isOpen());
        QVERIFY(user.find<QWidget>("Open the readable planes")->isVisible());
        user.click("They are empty");
        QCOMPARE(user.convert().outcome.voxels, 16 * 32 * 32);
    }

    void theEstimateCountsTheMetadata() {
        const JobFolder folder;
        std::string description;
        for (unsigned line = 0; line < 20'000; ++line) {
            description += std::to_string(line * 2'654'435'761U) + '\n';
        }
        TiffBuilder tiff;
        tiff.addPage({}, {{270, textTag(description)}}, 64, 64);
        writeBytes(folder / "wordy.tif", QByteArray::fromStdString(tiff.bytes()));
        WindowDriver user;
        user.drop({folder / "wordy.tif"});
        const auto estimate = static_cast<double>(user.workspace().preview.cost()->fileBytes);
        QCOMPARE_LT(std::abs(estimate / static_cast<double>(user.convert().outcome.fileBytes) - 1), 0.15);
    }

    void eachSeriesCanBeChosenAndGetsItsOwnFile() {
        const JobFolder folder;
        TiffBuilder tiff;
        for (const int columns : {30, 30, 30, 20, 20}) {
            tiff.addPage({}, {}, 16, columns);
        }
        writeBytes(folder / "mixed.tif", QByteArray::fromStdString(tiff.bytes()));
        WindowDriver user;
        user.drop({folder / "mixed.tif"});
        QVERIFY2(!user.notice("Error").contains("--"), qPrintable(user.notice("Error")));
        user.click("Open the first pages");
        QCOMPARE(user.text("Size"), "3 × 16 × 30");
        const auto* list = user.find<QComboBox>("Series");
        QCOMPARE(list->count(), 2);
        QCOMPARE_GE(list->view()->minimumWidth(), list->view()->sizeHintForColumn(0));

        user.choose("Series", "1: ");
        QCOMPARE(user.text("Size"), "2 × 16 × 20");
        user.click("All series");
        const JobStatus done = user.convert();
        QCOMPARE(folder.names().filter(".apr"), QStringList{"mixed_s1.apr"});
        QCOMPARE(done.outcome.voxels, 20 * 16 * 2);
        user.choose("Series", "0: ");
        QVERIFY(user.workspace().result.fileAt(0).empty());
    }

    void doubtfulAxesAreAskedForUntilTheyFit() {
        const JobFolder folder;
        for (const char* name : {"stacks/a_z1.tif", "stacks/a_z2.tif"}) {
            folder.addStack(name, {3, 32, 40});
        }
        WindowDriver user;
        user.window().opener().open(toText(folder / "stacks"));
        user.settle();
        const auto answer = [&user](const QString& axes, QDialog::DialogCode choice) {
            user.click("Set the axes…");
            auto* prompt = user.window().findChildren<QInputDialog*>().constLast();
            prompt->setTextValue(axes);
            prompt->done(choice);
            user.settle();
        };
        answer("TZYX", QDialog::Rejected);
        QVERIFY2(user.notice("Error").contains("Say what its axes are,"), qPrintable(user.notice("Error")));
        answer("QZYX", QDialog::Accepted);
        QVERIFY(user.notice("Error").contains("QZYX"));
        answer(" tzyx", QDialog::Accepted);
        QCOMPARE(user.text("Size"), "3 × 32 × 40, 2 time points");
        QCOMPARE(user.notice("Error"), "");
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
        QCOMPARE(user.text("Size"), "1 × 40 × 50, 12 time points");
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
        user.click("Use them here");
        QCOMPARE(user.notice("Note"), "");
        QCOMPARE(settings.settings().thresholds.gradient, 40);
    }
};

int main(int argc, char** argv) {
    return runWindowTest<OpeningTest>(argc, argv);
}

#include "opening_test.moc"
