#include "engine/formats/apr/apr_file.h"
#include "gui/models/qt_text.h"
#include "gui/widgets/queue/batch_dialog.h"
#include "gui/widgets/results/export_dialog.h"
#include "gui/widgets/results/verify_set_dialog.h"
#include "tests/gui/support/window_driver.h"
#include "tests/support/plate.h"

#include <QCheckBox>
#include <QComboBox>
#include <QMimeData>
#include <QPointer>
#include <QPushButton>
#include <QTreeView>

using namespace apr;
using namespace apr::gui;
using namespace apr::test;
namespace fs = std::filesystem;

class ExperimentWindowTest : public QObject {
    Q_OBJECT

    static void finishQueue(WindowDriver& user, int jobs) {
        const QueueModel& queue = user.window().queue();
        waitUntil([&] { return queue.rowCount() == jobs && !queue.hasUnfinishedJobs(); });
        QCOMPARE(queue.summary(), QString("%1 done").arg(jobs));
    }

    static QString summaryOfVerification(WindowDriver& user) {
        waitUntil(
            [&] { return user.window().findChild<VerifySetDialog*>() && !user.text("Summary").isEmpty(); });
        const QString summary = user.text("Summary");
        delete user.window().findChild<VerifySetDialog*>();
        return summary;
    }

private Q_SLOTS:
    void aPlateGoesFromOneDropToAFileForEachPosition() {
        const JobFolder folder;
        WindowDriver user;
        user.drop({writePlate(folder / "plate.ome.tif", {4, 2, 20})});
        user.click("Convert");
        finishQueue(user, 4);
        QCOMPARE(folder.names().filter(".apr").size(), 80);

        user.drop({folder / "plate_s2_t0007.apr", folder / "plate_s0_t0001.apr"});
        QCOMPARE(user.workspace().stack.description().timePoints, 20);
        QCOMPARE(user.workspace().view.time(), 7);
        QCOMPARE(user.find<QComboBox>("Series")->currentText(), "2: plate_s2");
        user.choose("Series", "3: ");
        QCOMPARE(user.workspace().stack.stack().path, folder / "plate_s3_t0000.apr");

        user.click("Verify…");
        QVERIFY(summaryOfVerification(user).contains("(4 series, 2 channels, 20 time points, in 80 files)"));

        user.click("Export…");
        auto* dialog = user.window().findChild<ExportDialog*>();
        auto* all = dialog->findChild<QCheckBox*>("Export all series");
        QTRY_VERIFY(all->isVisible() && all->isEnabled());
        all->click();
        dialog->findChild<QPushButton*>("Export")->click();
        waitUntil([&] { return dialog->findChild<QLabel*>("Status")->text().startsWith("Wrote"); });
        QCOMPARE(folder.names().filter("export").size(), 4);
        QCOMPARE(openSource(folder / "plate_export_s1.ome.tif")->description().timePoints, 20);
    }

    void theResultsOfAllSeriesAreAtHandAfterConverting() {
        const JobFolder folder;
        WindowDriver user;
        user.drop({writePlate(folder / "plate.ome.tif", {3, 1, 1})});
        QVERIFY(!user.find<QPushButton>("Verify…")->isVisible());
        user.click("Convert");
        finishQueue(user, 3);
        user.choose("Series", "2: ");
        QVERIFY(user.text("File size caption").startsWith("file"));
        user.click("Verify…");
        QVERIFY(summaryOfVerification(user).contains("(3 series, 1 channel, 1 time point, in 3 files)"));
        user.click("Open the .apr");
        QCOMPARE(user.workspace().stack.stack().path, folder / "plate_s2.apr");

        user.click("Verify…");
        const QPointer report = user.window().findChild<VerifySetDialog*>();
        QVERIFY(report);
        user.drop({folder.addStack("other.tif")});
        QTRY_VERIFY(report.isNull());
        QVERIFY(!user.find<QPushButton>("Verify…")->isVisible());
    }

    void aFolderOpensWithItsGapsNamedAndOtherFilesAreVerified() {
        const JobFolder folder;
        Job job = folder.addJob("a", {4, 48, 64});
        job.source.axes = "TYX";
        job.output = folder / "out/a.apr";
        job.createFolder = true;
        runAlone(job);
        fs::remove(folder / "out/a_t0002.apr");
        WindowDriver user;
        user.drop({folder / "out"});
        QCOMPARE(user.workspace().stack.description().timePoints, 3);
        QVERIFY2(user.notice("Note").contains("time point 2 is missing"), qPrintable(user.notice("Note")));

        writeBytes(folder / "out/a_t0002.apr", "damaged");
        user.drop({folder / "out/a_t0001.apr"});
        QVERIFY(user.notice("Note").contains("without the rest"));

        user.drop({runAlone(folder.addJob("b")).job->output, folder / "out/a_t0000.apr"});
        QVERIFY(summaryOfVerification(user).startsWith("2 files checked and intact"));
        QVERIFY(!user.window().findChild<BatchDialog*>());
    }

    void allTimesInOneFileStaysAndReachesBatches() {
        const JobFolder folder;
        WindowDriver user;
        user.drop({writePlate(folder / "a.ome.tif", {2, 1, 3})});
        user.click("All times in one file");
        user.choose("Series", "1: ");
        QVERIFY(user.workspace().settings.selection().singleFile);

        user.drop({folder / "a.ome.tif", writePlate(folder / "b.ome.tif", {1, 1, 5})});
        auto* dialog = user.window().findChild<BatchDialog*>();
        const QAbstractItemModel* list = dialog->findChild<QTreeView*>()->model();
        QTRY_COMPARE(list->index(0, BatchDraft::Files).data().toString(), "2, of 2 series");
        dialog->findChild<QCheckBox*>("singleFile")->click();
        QTRY_COMPARE(list->index(0, BatchDraft::Files).data().toString(), "6, of 2 series");
        dialog->findChild<QCheckBox*>("singleFile")->click();
        QTRY_VERIFY(dialog->findChild<QPushButton*>("add")->isEnabled());
        dialog->accept();
        finishQueue(user, 3);
        QCOMPARE(folder.names().filter(".apr").join(' '), "a_s0.apr a_s1.apr b.apr");
    }

    void itDoesNotOfferToReplaceOtherData() {
        const JobFolder folder;
        runAlone(folder.addJob("a"));
        WindowDriver user;
        user.drop({folder.addStack("a.tif", {8, 48, 64}, 2)});
        user.click("Convert");
        QTRY_VERIFY(user.notice("Error").contains("other data"));
        QCOMPARE(user.window().queue().rowCount(), 0);
    }

    void aDroppedNameNeedNotBeUtf8() {
        const JobFolder folder;
        folder.addStack("d\xe9/caf\xe9.tif");
        WindowDriver user;
        QMimeData data;
        data.setData("text/uri-list",
                     QByteArray::fromStdString("file://" + folder.path().string() + "/d%E9/caf%E9.tif\r\n"));
        QDragEnterEvent enter(QPointF(400, 300), Qt::CopyAction, &data, Qt::LeftButton, {});
        QDropEvent release({400, 300}, Qt::CopyAction, &data, Qt::LeftButton, {});
        QApplication::sendEvent(&user.window(), &enter);
        QApplication::sendEvent(&user.window(), &release);
        user.settle();
        QCOMPARE(user.convert().state, JobState::Done);
        QVERIFY(fs::exists(folder / "d\xe9/caf\xe9.apr"));
    }
};

int main(int argc, char** argv) {
    return runWindowTest<ExperimentWindowTest>(argc, argv);
}

#include "experiment_window_test.moc"
