#include "tests/app/apr_process.h"

#include <QElapsedTimer>
#include <QTest>

#include <csignal>
#include <random>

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
    qint64 m_milliseconds = 0;

    [[nodiscard]] bool olderIsIntact() const { return bytesOf(m_folder / "out/a.apr") == m_older; }
    [[nodiscard]] bool newerIsComplete() const { return particlesIn(m_folder / "out/a.apr") == m_newer; }
    [[nodiscard]] bool nothingElseIsThere() const { return m_folder.names("out") == QStringList{"a.apr"}; }

    /// Freezes it once it has its temporary file.
    void freezeMidway(AprProcess& process) const {
        while (nothingElseIsThere() && !process.waitForFinished(0)) {
        }
        QVERIFY(process.processId() > 0);
        kill(static_cast<pid_t>(process.processId()), SIGSTOP);
    }

private slots:
    void initTestCase() {
        m_folder.addStack("a.tif", {96, 512, 512});
        m_folder.addStack("older.tif");
        QCOMPARE(runApr(m_folder, {"convert", "older.tif"}).status, 0);
        m_older = bytesOf(m_folder / "older.apr");
        QElapsedTimer timer;
        timer.start();
        QCOMPARE(runApr(m_folder, {"convert", "a.tif"}).status, 0);
        m_milliseconds = timer.elapsed();
        m_newer = particlesIn(m_folder / "a.apr");
    }

    void init() {
        fs::remove_all(m_folder / "out");
        fs::create_directory(m_folder / "out");
        writeBytes(m_folder / "out/a.apr", m_older);
    }

    void killedAtRandomMoments() {
        std::mt19937 random(7);
        int leftovers = 0;
        for (int round = 0; round < 20; ++round) {
            writeBytes(m_folder / "out/a.apr", m_older);
            AprProcess process(m_folder, m_convert);
            process.waitForFinished(static_cast<int>(random() % (m_milliseconds + 1)));
            process.kill();
            process.finish();
            QVERIFY(olderIsIntact() || newerIsComplete());
            leftovers += nothingElseIsThere() ? 0 : 1;
        }
        QVERIFY(leftovers > 0);
        QCOMPARE(runApr(m_folder, m_convert).status, 0);
        QVERIFY(newerIsComplete() && nothingElseIsThere());
    }

    void interrupted() {
        AprProcess process(m_folder, m_convert);
        freezeMidway(process);
        const auto id = static_cast<pid_t>(process.processId());
        QVERIFY(id > 0 && kill(id, SIGINT) == 0 && kill(id, SIGCONT) == 0);
        const Finished run = process.finish();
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
        AprProcess slow(m_folder, QStringList{"convert", "a.tif", "-o", "out/b.apr"} +
                                      m_convert.last(overwrite ? 1 : 0));
        freezeMidway(slow);
        const int fastStatus = runApr(m_folder, {"convert", "older.tif", "-o", "out/b.apr"}).status;
        const auto id = static_cast<pid_t>(slow.processId());
        QVERIFY(id > 0 && kill(id, SIGCONT) == 0);
        QCOMPARE(fastStatus, 0);
        QCOMPARE(slow.finish().status, overwrite ? 0 : 1);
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
