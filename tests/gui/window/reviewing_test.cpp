#include "engine/formats/apr/apr_file.h"
#include "gui/models/qt_text.h"
#include "gui/widgets/controls/number_box.h"
#include "gui/widgets/results/export_dialog.h"
#include "gui/widgets/results/verify_dialog.h"
#include "gui/window/convert_bar.h"
#include "tests/gui/support/window_driver.h"

#include <QPointer>
#include <QPushButton>
#include <QTreeWidget>

using namespace apr;
using namespace apr::gui;
using namespace apr::test;

/// Looking at finished files.
class ReviewingTest : public QObject {
    Q_OBJECT

    static constexpr Shape shape{24, 96, 128};

    static VerifyDialog* verify(WindowDriver& user) {
        user.press("Ctrl+K");
        waitUntil([&user] { return user.text("Verdict") != "Verifying…"; });
        user.settle();
        return user.window().findChild<VerifyDialog*>();
    }

private Q_SLOTS:
    void verifyingJumpsToTheLargestError() {
        const JobFolder folder;
        WindowDriver user;
        user.drop({folder.addStack("cells.tif", shape)});
        user.type("First x", "30");
        user.convert();
        VerifyDialog* dialog = verify(user);
        QVERIFY(user.text("Verdict").contains("a part of its source") && !user.text("Problem").isEmpty());
        Q_EMIT dialog->placeChosen(0, 0, 5, 6, 7);
        user.settle();
        QCOMPARE(user.workspace().view.position(), (Voxel{5, 6, 37}));
        QVERIFY(user.showsClearly(0, {5, 6, 37}));

        // With other settings the preview no longer shows that file, so the file itself is opened.
        user.type("Allowed error", "0.5");
        Q_EMIT dialog->placeChosen(0, 0, 8, 9, 10);
        user.settle();
        QVERIFY(user.workspace().stack.stack().apr);
        QCOMPARE(user.workspace().view.position(), (Voxel{8, 9, 10}));
        QVERIFY(user.showsClearly(0, {8, 9, 10}));
        QVERIFY(dialog->isVisible());
    }

    void everyResultSaysWhatWasLost() {
        const JobFolder folder;
        WindowDriver user;
        user.window().setGeometry(0, 0, 1366, 768);
        const QueueModel& queue = user.window().queue();
        const auto cell = [&queue](QueueModel::Column column) {
            return queue.index(queue.rowCount() - 1, column).data().toString();
        };
        user.drop({writeSpots(folder / "spots.tif")});
        user.convert();
        QCOMPARE(user.text("Lost places"), "Nothing above the noise was lost");
        QVERIFY(cell(QueueModel::Result).startsWith("spots.apr: nothing above the noise was lost"));
        VerifyDialog* first = verify(user);
        QCOMPARE(user.text("Verdict"), "Nothing above the noise was lost");
        first->close();

        user.click("Guard");
        user.window().convertBar().setOutput(folder / "lossy.apr");
        user.convert();
        QCOMPARE(cell(QueueModel::Status), "Done, detail lost");
        QVERIFY(cell(QueueModel::Result).contains("lost in 3 places"));
        user.drop({folder / "lossy.apr"});
        QVERIFY(user.text("Lost places").startsWith("3 lost places"));

        const QPointer<VerifyDialog> report = verify(user);
        QVERIFY(user.text("Verdict").startsWith("Detail was lost in 3 places"));
        auto* places = user.find<QTreeWidget>("Places");
        QCOMPARE_GE(places->viewport()->visibleRegion().boundingRect().height(),
                    6 * places->sizeHintForRow(0));
        QVERIFY(user.window().geometry().contains(report->geometry()));
        QTest::mouseClick(places->viewport(), Qt::LeftButton, {},
                          places->visualItemRect(places->topLevelItem(1)).center());
        user.settle();
        QVERIFY(user.showsClearly(0, spots[1]));

        user.drop({folder.addStack("other.tif")});
        QVERIFY(report.isNull());

        user.drop({folder / "spots.tif"});
        user.window().queue().setPreferences(
            {.verify = false, .backend = {}, .memoryBytes = {}, .maxLost = 2});
        user.window().convertBar().setOutput(folder / "refused.apr");
        QCOMPARE(user.convert().state, JobState::Failed);
    }

    void anAprFileMarksItsLostPlaces() {
        const JobFolder folder;
        WindowDriver user;
        const ViewModel& view = user.workspace().view;
        user.drop({writeSpots(folder / "spots.tif")});
        user.click("Guard");
        user.convert();
        user.drop({folder / "spots.apr"});
        user.workspace().view.setSlice(spots[1][0]);
        user.settle();
        const QImage marked = user.picture(user.pane(0));
        user.press("M");
        QVERIFY(user.picture(user.pane(0)) != marked);
        user.press("N");
        QVERIFY(user.text("Lost place in view").startsWith("In view: 1 of 3"));

        std::filesystem::rename(folder / "spots.tif", folder / "moved.tif");
        user.drop({folder / "spots.apr"});
        QCOMPARE(user.text("Lost place in view"), "Compare with the original to mark them.");
        user.click("Compare with the original");
        user.pickFile(folder / "moved.tif");
        QCOMPARE(view.content(0), Content::Original);
        user.press("N");
        QVERIFY(user.showsClearly(0, spots[0]));
    }

    void theErrorOfEachChannelIsMeasuredOnceVerified() {
        const JobFolder folder;
        WindowDriver user;
        user.drop({writeBlobs(folder / "two.tif", {8, 40, 40}, 2)});
        QVERIFY(user.text("Reconstruction error").startsWith("≈"));
        const JobStatus done = user.convert();
        for (const int channel : {0, 1}) {
            QCOMPARE(user.text("Reconstruction error"),
                     numberText(done.outcome.verdict.at(channel).error.rmse));
            user.press("C");
        }
    }

    void anAprFileShowsWhatItsPreviewShowed() {
        const JobFolder folder;
        WindowDriver user;
        user.drop({folder.addStack("cells.tif", shape)});
        user.convert();
        user.press("Ctrl+2");
        const QImage levels = user.picture(user.pane(1));
        const QString particles = user.text("Particles");

        user.drop({folder / "cells.apr"});
        QVERIFY(user.picture(user.pane(1)) == levels);
        QCOMPARE(user.text("Particles"), particles);
        QVERIFY(!user.find<QAction>("Convert")->isEnabled());
        user.click("Export…");
        QVERIFY(user.window().findChild<ExportDialog*>() != nullptr);
        user.press("Ctrl+Y");
        user.choose("3D content", "Particles by level");
        QCOMPARE(countText(std::ssize(user.workspace().volume.scene()->pointValues)), particles);
    }

    void theCropBoxOfAnAprFileIsExported() {
        const JobFolder folder;
        WindowDriver user;
        user.drop({folder.addStack("cells.tif", shape)});
        user.convert();
        user.drop({folder / "cells.apr"});
        user.click("Crop");
        const Box first = user.workspace().settings.region();
        const QPointF toCorner = (user.pointOf(0, 0, 0) - user.pointOf(0, 1, 1)) * 0.3;
        user.drag(user.pane(0), user.pointOf(0, first.x.begin, first.y.begin),
                  user.pointOf(0, 20, 10) + toCorner);
        Box region = user.workspace().settings.region();
        QCOMPARE(region.y.begin, 10);
        QCOMPARE(region.x.begin, 20);
        user.click("Export…");
        auto* dialog = user.window().findChild<ExportDialog*>();
        auto* start = dialog->findChild<QPushButton*>("Export");
        QTRY_VERIFY(start->isEnabled());

        // The box may still change, in the window or in the dialog.
        region.z.begin = 2;
        user.workspace().settings.setRegion(region);
        auto* lastPlane = dialog->findChild<NumberBox*>("Last z");
        QCOMPARE(dialog->findChild<NumberBox*>("First z")->value(), 2);
        QTest::keyClick(lastPlane, Qt::Key_Down);
        --region.z.end;
        QVERIFY(user.workspace().settings.region() == region);

        user.drop({folder / "cells.tif"});
        start->click();
        QTRY_VERIFY(std::filesystem::exists(folder / "cells_export.ome.tif"));
        QVERIFY(readAsFloats(*openSource(folder / "cells_export.ome.tif")->volume(0, 0),
                             Box::whole(region.shape())) ==
                readAsFloats(*AprFile(folder / "cells.apr").volume(0, 0), region));
    }

    void aPlaceInOneFileOfATimeSeriesIsFoundInTheStack() {
        const JobFolder folder;
        WindowDriver user;
        user.drop({writeBlobs(folder / "series.tif", {8, 40, 40}, 1, 4)});
        user.type("First t", "1");
        user.convert();
        user.workspace().view.setTime(2);
        VerifyDialog* dialog = verify(user);
        QVERIFY(dialog->windowTitle().endsWith("series_t0002.apr"));
        user.workspace().view.setTime(0);
        Q_EMIT dialog->placeChosen(0, 0, 5, 6, 7);
        user.settle();
        QVERIFY(user.workspace().stack.isTunable());
        QCOMPARE(user.workspace().view.time(), 2);
    }

    void aVerifiedFileIsShownBesideItsSource() {
        const JobFolder folder;
        WindowDriver user;
        user.drop({writeBlobs(folder / "series.tif", {8, 40, 40}, 2, 3)});
        user.click("All times in one file");
        user.type("First t", "1");
        user.convert();
        const ViewModel& view = user.workspace().view;
        const auto picturesOfLastVolume = [&user] {
            user.workspace().view.setChannel(1);
            user.workspace().view.setTime(2);
            user.workspace().view.setPosition({3, 0, 0});
            user.workspace().view.setDivider(0.5);
            user.press("F");
            user.type("Minimum", "0");
            user.type("Maximum", "900");
            std::vector<std::vector<std::uint8_t>> pictures;
            for (const char* content : {"Original", "Before and after", "Error"}) {
                user.choose("Content of view 1", content);
                pictures.push_back(user.workspace().pictures.picture(0)->rgb);
            }
            return pictures;
        };
        const auto previewed = picturesOfLastVolume();
        const QString particles = user.text("Particles");

        user.drop({folder / "series.apr"});
        QVERIFY(!view.canShow(Content::Original));
        QCOMPARE_NE(user.text("Particles"), particles);
        Q_EMIT verify(user)->placeChosen(0, 0, 5, 6, 7);
        user.settle();
        QVERIFY(picturesOfLastVolume() == previewed);
        QCOMPARE(user.text("Particles"), particles);

        user.drop({folder / "series.apr"});
        QCOMPARE(view.content(0), Content::Reconstruction);
    }
};

int main(int argc, char** argv) {
    return runWindowTest<ReviewingTest>(argc, argv);
}

#include "reviewing_test.moc"
