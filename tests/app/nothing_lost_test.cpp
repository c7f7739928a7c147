#include "tests/app/apr_process.h"

#include <QTest>

#include <csignal>
#include <sys/wait.h>

using namespace apr;
using namespace apr::test;
namespace fs = std::filesystem;

/// Each test replaces out/a.apr, which an earlier conversion made, or fails to.
class NothingLostTest : public QObject {
    Q_OBJECT

    JobFolder m_folder;
    const QStringList m_convert{"convert", "a.tif", "-o", "out/a.apr", "--overwrite"};
    QByteArray m_older;
    Checksums m_newer;

    [[nodiscard]] bool olderIsIntact() const { return bytesOf(m_folder / "out/a.apr") == m_older; }
    [[nodiscard]] bool newerIsComplete() const { return particlesIn(m_folder / "out/a.apr") == m_newer; }
    [[nodiscard]] bool nothingElseIsThere() const { return m_folder.names("out") == QStringList{"a.apr"}; }

    /// Returns once apr stands frozen at `step` (see freeze_at_call.cpp), or null if it ended before that.
    [[nodiscard]] std::unique_ptr<AprProcess> freezeAt(const QString& step,
                                                       const QStringList& arguments) const {
        const QStringList preload{"ASAN_OPTIONS=verify_asan_link_order=0", "LD_PRELOAD=" FREEZE_AT_CALL,
                                  "FREEZE_AT=" + step, APR_PROGRAM};
        auto process = std::make_unique<AprProcess>(m_folder, preload + arguments, "env");
        siginfo_t change{};
        while (waitid(P_PID, process->processId(), &change, WSTOPPED | WEXITED | WNOWAIT | __WALL) != 0 &&
               errno == EINTR) {
        }
        if (change.si_code != CLD_STOPPED) {
            process->finish();
            return nullptr;
        }
        return process;
    }

    /// False if it ended before that step.
    [[nodiscard]] bool killAt(const QString& step) const {
        const std::unique_ptr<AprProcess> process = freezeAt(step, m_convert);
        if (process) {
            process->kill();
            process->finish();
        }
        return process != nullptr;
    }

private slots:
    void initTestCase() {
        m_folder.addStack("a.tif", {96, 512, 512});
        m_folder.addStack("older.tif");
        QCOMPARE(runApr(m_folder, {"convert", "older.tif"}).status, 0);
        m_older = bytesOf(m_folder / "older.apr");
        QCOMPARE(runApr(m_folder, {"convert", "a.tif"}).status, 0);
        m_newer = particlesIn(m_folder / "a.apr");
    }

    void init() {
        fs::remove_all(m_folder / "out");
        fs::create_directory(m_folder / "out");
        writeBytes(m_folder / "out/a.apr", m_older);
    }

    void killedAtEachStep() {
        for (const char* step : {"create 1", "create 2", "fsync 1"}) {
            QVERIFY2(killAt(step) && olderIsIntact() && !nothingElseIsThere(), step);
        }
        // The second sync is that of the folder, after the rename.
        QVERIFY(killAt("fsync 2") && newerIsComplete());

        writeBytes(m_folder / "out/a.apr", m_older);
        int writes = 1;
        for (; killAt(QString("write %1").arg(writes)); writes *= 2) {
            QVERIFY(olderIsIntact() && !nothingElseIsThere());
        }
        QCOMPARE_GT(writes, 4);
        QVERIFY(newerIsComplete() && nothingElseIsThere());
    }

    void interrupted() {
        const auto process = freezeAt("create 2", m_convert);
        QVERIFY(process);
        const auto id = static_cast<pid_t>(process->processId());
        QVERIFY(id > 0 && kill(id, SIGINT) == 0 && kill(id, SIGCONT) == 0);
        const Finished run = process->finish();
        QCOMPARE(run.errors, "1 cancelled\n");
        QCOMPARE(run.status, 1);
        QVERIFY(olderIsIntact() && nothingElseIsThere());
    }

    void theDiskIsFull_data() {
        QTest::addColumn<QString>("options");
        QTest::newRow("while writing") << "";
        QTest::newRow("while spilling particles") << "--memory 100M --smoothing 0";
    }
    void theDiskIsFull() {
        QFETCH(QString, options);
        const QString onSmallDisk =
            R"(unshare --map-root-user --mount bash -c 'mount -t tmpfs -o size=300k none out && %1' "$apr")";
        if (runShell(m_folder, onSmallDisk.arg("true")).status != 0) {
            QSKIP("this user may not mount a small file system");
        }
        const Finished run =
            runShell(m_folder, onSmallDisk.arg(QString(R"(cp older.apr out/a.apr
            "$0" %1 %2; echo $?; cmp older.apr out/a.apr; ls -A out)")
                                                   .arg(m_convert.join(' '), sanitized ? "" : options)));
        QVERIFY2(run.errors.contains("out") && run.errors.contains("No space left"), qPrintable(run.errors));
        QCOMPARE(run.errors.count('\n'), 1);
        QCOMPARE(run.out, "1\na.apr\n");
    }

    void aQuotaIsReached() {
        const Finished run = runShell(m_folder, "ulimit -f 100; exec \"$apr\" " + m_convert.join(' '));
        QVERIFY2(run.errors.contains("out/a.apr: it cannot be written"), qPrintable(run.errors));
        QCOMPARE(run.status, 1);
        QVERIFY(olderIsIntact() && nothingElseIsThere());
    }

    void anotherProcessWritesTheSameOutput_data() {
        QTest::addColumn<bool>("overwrite");
        QTest::newRow("the first to finish keeps it") << false;
        QTest::newRow("the last to finish replaces it") << true;
    }
    void anotherProcessWritesTheSameOutput() {
        QFETCH(bool, overwrite);
        const auto slow = freezeAt("fsync 1", QStringList{"convert", "a.tif", "-o", "out/b.apr"} +
                                                  m_convert.last(overwrite ? 1 : 0));
        QVERIFY(slow);
        const int fastStatus = runApr(m_folder, {"convert", "older.tif", "-o", "out/b.apr"}).status;
        const auto id = static_cast<pid_t>(slow->processId());
        QVERIFY(id > 0 && kill(id, SIGCONT) == 0);
        QCOMPARE(fastStatus, 0);
        QCOMPARE(slow->finish().status, overwrite ? 0 : 1);
        QCOMPARE(particlesIn(m_folder / "out/b.apr"),
                 overwrite ? m_newer : particlesIn(m_folder / "older.apr"));
        QCOMPARE(m_folder.names("out"), (QStringList{"a.apr", "b.apr"}));
    }

    void syncsBeforeRenamingAndNeedsNoLocks() {
        const QString convert = "ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD='" PLAIN_FILE_SYSTEM
                                "' \"$apr\" convert a.tif -o out/b.apr --verify --skip-existing";
        const Finished run = runShell(m_folder, convert);
        QCOMPARE(run.errors, "sync rename sync ");
        QCOMPARE(particlesIn(m_folder / "out/b.apr"), m_newer);
        QVERIFY(runShell(m_folder, convert).out.contains("skipped"));
    }
};

QTEST_GUILESS_MAIN(NothingLostTest)
#include "nothing_lost_test.moc"
