#include "engine/formats/apr/apr_file.h"
#include "gui/models/qt_text.h"
#include "gui/models/queue/queue_model.h"
#include "gui/widgets/queue/batch_dialog.h"
#include "gui/widgets/queue/queue_panel.h"
#include "tests/support/fake_cards.h"
#include "tests/support/job_support.h"

#include <QAbstractItemModelTester>
#include <QAction>
#include <QApplication>
#include <QCheckBox>
#include <QClipboard>
#include <QComboBox>
#include <QDoubleSpinBox>
#include <QFileDialog>
#include <QInputDialog>
#include <QLabel>
#include <QLineEdit>
#include <QMimeData>
#include <QPushButton>
#include <QSettings>
#include <QSignalSpy>
#include <QTest>
#include <QTreeView>

using namespace apr;
using namespace apr::gui;
using namespace apr::test;
namespace fs = std::filesystem;

namespace {

/// The panel as a user has it.
struct Bench {
    JobFolder folder;
    FakeCards cards;
    CurrentSettings current;
    QueueModel model{cards.gpus()};
    QAbstractItemModelTester tester{&model};
    QueuePanel panel{model, [this] { return current; }};

    Bench() {
        panel.resize(950, 200);
        panel.show();
    }

    void press(const char* action) const { panel.findChild<QAction*>(action)->trigger(); }
    void select(int row) const { panel.findChild<QTreeView*>()->setCurrentIndex(model.index(row, 0)); }

    [[nodiscard]] QStringList column(QueueModel::Column column) const {
        QStringList cells;
        for (int row = 0; row < model.rowCount(); ++row) {
            cells << model.index(row, column).data().toString().section('/', -1);
        }
        return cells;
    }

    BatchDialog* drop(const fs::path& path) {
        QMimeData data;
        data.setUrls({QUrl::fromLocalFile(toText(path))});
        QDragEnterEvent enter(QPointF(9, 9), Qt::CopyAction, &data, Qt::LeftButton, {});
        QDropEvent release({9, 9}, Qt::CopyAction, &data, Qt::LeftButton, {});
        QApplication::sendEvent(&panel, &enter);
        QApplication::sendEvent(&panel, &release);
        return panel.findChildren<BatchDialog*>().value(0);
    }

    void saveAs(const fs::path& file) const {
        auto* dialog = panel.findChildren<QFileDialog*>().constLast();
        dialog->findChild<QLineEdit*>("fileNameEdit")->setText(toText(file));
        static_cast<QDialog*>(dialog)->accept();
        QTRY_VERIFY(fs::exists(file));
    }
};

} // namespace

class QueuePanelTest : public QObject {
    Q_OBJECT

    JobFolder m_settingsFolder;

private slots:
    void initTestCase() {
        QApplication::setAttribute(Qt::AA_DontUseNativeDialogs);
        QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, toText(m_settingsFolder.path()));
    }

    void aDroppedTreeIsConvertedOnceNoNamesClash() {
        Bench bench;
        bench.folder.addStack("raw/one/a.tif", {8, 96, 96}, 1);
        bench.folder.addStack("raw/one/b.tif", {8, 96, 96}, 2);
        bench.folder.addStack("raw/two/a.tif", {8, 96, 96}, 3);
        bench.current.settings.method.relativeError = 0.2F;
        const BatchDialog* dialog = bench.drop(bench.folder / "raw");
        QVERIFY(dialog);
        auto* add = dialog->findChild<QPushButton*>("add");
        const QAbstractItemModel* list = dialog->findChild<QTreeView*>()->model();
        dialog->findChild<QLineEdit*>("folder")->setText(toText(bench.folder / "out"));
        dialog->findChild<QLineEdit*>("pattern")->setText("{folder}");
        QTRY_VERIFY(list->index(1, BatchDraft::Remark).data().toString().startsWith("Clashes"));
        QVERIFY(!add->isEnabled());

        dialog->findChild<QLineEdit*>("pattern")->setText("{name}_small");
        dialog->findChild<QComboBox*>("thresholds")->setCurrentIndex(1);
        QTRY_VERIFY(add->isEnabled());
        const QSignalSpy finished(&bench.model, &QueueModel::jobFinished);
        add->click();
        QTRY_COMPARE_WITH_TIMEOUT(bench.column(QueueModel::Status), QStringList(3, "Done, verified"), 60000);
        QCOMPARE(finished.size(), 3);
        const AprFile first(bench.folder / "out/one/a_small.apr");
        const AprFile last(bench.folder / "out/two/a_small.apr");
        QCOMPARE(last.facts().method.relativeError, 0.2F);
        // The guard goes by each stack's own noise, so only the noise differs.
        const Thresholds& held = last.facts().channels[0].thresholds;
        QCOMPARE(held.gradient, first.facts().channels[0].thresholds.gradient);
        QCOMPARE(held.scaleFloor, first.facts().channels[0].thresholds.scaleFloor);
        QCOMPARE(held.guard, defaultGuard);

        const QSignalSpy opened(&bench.panel, &QueuePanel::openRequested);
        bench.select(2);
        bench.press("openResult");
        QCOMPARE(opened.at(0).at(0).toString(), toText(bench.folder / "out/two/a_small.apr"));
        bench.press("clearFinished");
        QCOMPARE(bench.model.rowCount(), 0);
    }

    void reordersAndRemoves() {
        Bench bench;
        bench.model.setPaused(true);
        bench.model.add({bench.folder.addJob("a"), bench.folder.addJob("b"), bench.folder.addJob("c")});
        QVERIFY(bench.model.willWrite(bench.folder / "./b.apr"));
        bench.select(2);
        bench.press("moveToTop");
        QCOMPARE(bench.column(QueueModel::Stack), (QStringList{"c.tif", "a.tif", "b.tif"}));
        bench.press("moveDown");
        bench.press("moveDown");
        bench.press("moveUp");
        QCOMPARE(bench.column(QueueModel::Stack), (QStringList{"a.tif", "c.tif", "b.tif"}));
        bench.press("remove");
        bench.press("pause");
        QTRY_VERIFY_WITH_TIMEOUT(!bench.model.hasUnfinishedJobs(), 60000);
        QCOMPARE(bench.folder.names().filter(".apr"), (QStringList{"a.apr", "b.apr"}));
    }

    void draggedRowsRunInTheirNewOrder() {
        Bench bench;
        bench.model.setPaused(true);
        for (const char* name : {"a", "b", "c", "d"}) {
            bench.model.add(bench.folder.addJob(name));
        }
        const auto dragBefore = [&model = bench.model](const QModelIndexList& cells, int row) {
            const std::unique_ptr<QMimeData> data(model.mimeData(cells));
            return model.canDropMimeData(data.get(), Qt::MoveAction, row, 0, {}) &&
                   model.dropMimeData(data.get(), Qt::MoveAction, row, 0, {});
        };
        QVERIFY(dragBefore({bench.model.index(3, 0), bench.model.index(2, 0), bench.model.index(2, 1)}, 0));
        QCOMPARE(bench.column(QueueModel::Stack), (QStringList{"c.tif", "d.tif", "a.tif", "b.tif"}));
        QVERIFY(dragBefore({bench.model.index(0, 0)}, -1));
        QCOMPARE(bench.column(QueueModel::Stack), (QStringList{"d.tif", "a.tif", "b.tif", "c.tif"}));
    }

    void aBatchCanTakeTheOpenStacksCorrections() {
        Bench bench;
        bench.current.source = {{}, "TYX", {std::nullopt, 0.5, 0.25}, true, false, {}};
        bench.model.setPaused(true);
        const BatchDialog* dialog = bench.drop(bench.folder.addStack("a.tif"));
        auto* correct = dialog->findChild<QCheckBox*>("correct");
        QVERIFY(correct->text().endsWith("axes TYX, x 0.25 µm, y 0.5 µm") && !correct->isChecked());
        correct->click();
        auto* add = dialog->findChild<QPushButton*>("add");
        QTRY_VERIFY(add->isEnabled());
        add->click();
        bench.current.source.acceptPartial = false;
        QVERIFY(bench.model.jobs().at(0).job->source == bench.current.source);
    }

    void notesAndErrorsAreInPlainSight() {
        Bench bench;
        Job noisy = bench.folder.addJob("a");
        noisy.settings.method.relativeError = 0.01F;
        noisy.settings.method.fields.smoothing = 0;
        noisy.settings.thresholds.gradient = 0;
        noisy.settings.thresholds.scaleFloor = 0.01F;
        const Job blocked = bench.folder.addJob("b");
        writeBytes(blocked.output, "older");
        bench.model.add({noisy, blocked});
        QTRY_COMPARE(bench.column(QueueModel::Status), (QStringList{"Verified, see note", "Failed"}));
        const auto* remarks = bench.panel.findChild<QLabel*>("Remarks");
        bench.select(0);
        QVERIFY(remarks->isVisible() && remarks->text().contains("every voxel"));
        bench.select(1);
        QVERIFY2(
            remarks->text().contains(QRegularExpression("b.apr.* already exists. Choose another name, or")),
            qPrintable(remarks->text()));
        QVERIFY(!remarks->text().contains("--"));
        QVERIFY(bench.model.index(1, QueueModel::Result).data().toString().startsWith("b.apr"));
    }

    void cancelsAndRetries() {
        Bench bench;
        bench.cards.hold = true;
        bench.model.setPreferences({true, BackendChoice::Cuda, {}});
        Job missing = bench.folder.addJob("<b>b");
        fs::remove(missing.input);
        bench.model.add({bench.folder.addJob("a"), missing});
        QTRY_COMPARE(bench.column(QueueModel::Status), (QStringList{"Converting", "Failed"}));
        QVERIFY(bench.model.index(0, 0).data(QueueModel::shareRole).isValid());
        QVERIFY(bench.model.index(1, 0).data(Qt::ToolTipRole).toString().contains("&lt;b&gt;b.tif"));
        bench.press("cancel");
        QTRY_COMPARE(bench.model.summary(), "1 failed, 1 cancelled");
        QCOMPARE(bench.folder.names(), QStringList{"a.tif"});

        bench.cards.hold = false;
        bench.folder.addStack("<b>b.tif");
        bench.press("retry");
        QTRY_COMPARE_WITH_TIMEOUT(bench.model.summary(), "2 done", 60000);
    }

    void exportsTheBatch() {
        Bench bench;
        bench.model.setPaused(true);
        bench.model.add({bench.folder.addJob("a b"), bench.folder.addJob("c")});
        bench.press("queueSettings");
        auto* preferences = bench.panel.findChild<QDialog*>("queuePreferences");
        preferences->findChild<QDoubleSpinBox*>()->setValue(1.5);
        preferences->accept();

        bench.select(0);
        bench.press("copyCommand");
        QCOMPARE(QApplication::clipboard()->text(),
                 QString("apr convert '%1/a b.tif' -o '%1/a b.apr' --verify --memory 1536M")
                     .arg(toText(bench.folder.path())));
        bench.press("saveSummary");
        bench.saveAs(bench.folder / "summary.csv");
        QCOMPARE(bytesOf(bench.folder / "summary.csv").count(",waiting,"), 2);
        bench.press("saveScript");
        bench.panel.findChild<QInputDialog*>()->setTextValue("--time=9");
        bench.panel.findChild<QInputDialog*>()->accept();
        bench.saveAs(bench.folder / "convert.sh");
        const QByteArray script = bytesOf(bench.folder / "convert.sh");
        QVERIFY(script.contains("#SBATCH --time=9\n") && script.contains("--array=0-1\n"));
    }

    void comesBackAfterAQuitOrACrash() {
        const JobFolder folder;
        const fs::path state = folder / "state/queue.json";
        {
            FakeCards cards;
            QueueModel model(cards.gpus(), state);
            model.add(folder.addJob("a"));
            QTRY_COMPARE_WITH_TIMEOUT(model.summary(), "1 done", 60000);
            const auto preview = model.giveWay();
            model.add(folder.addJob("b"));
            QTRY_COMPARE(model.summary(), "1 running, 1 done");
            QTRY_VERIFY(bytesOf(state).contains("b.tif"));
            writeBytes(folder / "crashed.json", bytesOf(state));
            QCOMPARE(QueueModel({}, state).rowCount(), 0);
            // The preview ends before the model does, and the job must not finish in between.
            model.setPaused(true);
        }
        QVERIFY(!fs::exists(folder / "b.apr"));
        for (const auto& [file, end] :
             {std::pair{state, "2 done"}, std::pair{folder / "crashed.json", "1 done, 1 skipped"}}) {
            QueueModel model({}, file);
            QCOMPARE(model.summary(), "Paused: 1 waiting, 1 done");
            model.setPaused(false);
            QTRY_COMPARE_WITH_TIMEOUT(model.summary(), end, 60000);
        }
    }

    void aLockFromAnotherMachineHoldsOnlyWhileItIsRenewed() {
        const JobFolder folder;
        const fs::path lock = folder / "queue.json.lock";
        writeBytes(lock, "4242\napr-studio\nanother-machine\n");
        QVERIFY(QueueModel({}, folder / "queue.json").notice().contains("Another window"));
        fs::last_write_time(lock, fs::last_write_time(lock) - std::chrono::minutes(3));
        QCOMPARE(QueueModel({}, folder / "queue.json").notice(), "");
        QVERIFY(fs::exists(folder / "queue.json"));
    }

    void anUnreadableQueueIsKept() {
        const JobFolder folder;
        writeBytes(folder / "queue.json", R"({"format_version": 99})");
        QVERIFY(QueueModel({}, folder / "queue.json").notice().contains("newer version"));
        QVERIFY(bytesOf(folder / "queue.json.unread").contains("99"));
    }
};

QTEST_MAIN(QueuePanelTest)
#include "queue_panel_test.moc"
