#include "gui/models/task_worker.h"
#include "tests/gui/support/gui_support.h"

#include <QSignalSpy>
#include <QTest>

using namespace apr;
using namespace apr::gui;
using namespace std::chrono_literals;

class TaskWorkerTest : public QObject {
    Q_OBJECT

    /// Runs until `m_release` is set or it is stopped, then delivers `name`.
    TaskWorker::Task held(const QString& name) {
        return [this, name](const TaskContext& context) {
            ++m_starts;
            while (!m_release) {
                context.control.throwIfCancelled();
                std::this_thread::sleep_for(1ms);
            }
            quick(name)(context);
        };
    }

    TaskWorker::Task quick(const QString& name) {
        return [this, name](const TaskContext& context) {
            context.deliver([this, name] { m_results << name; });
        };
    }

    std::atomic<bool> m_release;
    std::atomic<int> m_starts;
    QStringList m_results;

private Q_SLOTS:
    void init() {
        m_release = false;
        m_starts = 0;
        m_results.clear();
    }

    void theNewestTaskOfARankWins() {
        TaskWorker worker;
        worker.submit(0, held("old"));
        QTRY_COMPARE(m_starts.load(), 1);
        worker.submit(0, held("skipped"));
        worker.submit(0, quick("new"));
        QTRY_VERIFY(worker.isIdle());
        QCOMPARE(m_results, QStringList{"new"});
    }

    void anInterruptedTaskRunsAgain() {
        TaskWorker worker;
        worker.submit(1, held("slow"));
        QTRY_COMPARE(m_starts.load(), 1);
        worker.submit(0, quick("urgent"));
        QTRY_COMPARE(m_starts.load(), 2);
        m_release = true;
        QTRY_VERIFY(worker.isIdle());
        QCOMPARE(m_results, (QStringList{"urgent", "slow"}));
    }

    void patienceLetsAnOlderTaskFinish() {
        TaskWorker worker;
        worker.submit(0, held("old"));
        QTRY_COMPARE(m_starts.load(), 1);
        worker.submit(0, quick("new"), 1h);
        m_release = true;
        QTRY_VERIFY(worker.isIdle());
        QCOMPARE(m_results, (QStringList{"old", "new"}));
    }

    void patienceRunsOut() {
        TaskWorker worker;
        worker.submit(0, held("old"));
        QTRY_COMPARE(m_starts.load(), 1);
        worker.submit(0, quick("new"), 5ms);
        QTRY_VERIFY(worker.isIdle());
        QCOMPARE(m_results, QStringList{"new"});
    }

    void cancellingDropsAResultOnItsWay() {
        TaskWorker worker;
        worker.submit(0, [this](const TaskContext& context) {
            quick("dropped")(context);
            m_release = true;
        });
        while (!m_release) {
            std::this_thread::yield();
        }
        worker.cancel(0);
        worker.submit(1, quick("kept"));
        QTRY_VERIFY(worker.isIdle());
        QCOMPARE(m_results, QStringList{"kept"});
    }

    void aFailureIsReportedAndTheRestGoOn() {
        TaskWorker worker;
        const QSignalSpy failures(&worker, &TaskWorker::failed);
        worker.submit(0, [](const TaskContext&) {
            throw InputError("µ.tif", "it is cut short", Remedy::AcceptPartial);
        });
        worker.submit(1, quick("next"));
        QTRY_VERIFY(worker.isIdle());
        QCOMPARE(failures.size(), 1);
        QCOMPARE(failures[0][0].value<Message>(), Message("it is cut short", Remedy::AcceptPartial, "µ.tif"));
        QCOMPARE(m_results, QStringList{"next"});
    }
};

QTEST_GUILESS_MAIN(TaskWorkerTest)
#include "task_worker_test.moc"
