#include "engine/jobs/command_text.h"
#include "tests/app/apr_process.h"
#include "tests/support/plate.h"

#include <QTest>

using namespace apr;
using namespace apr::test;
namespace fs = std::filesystem;

class SlurmTest : public QObject {
    Q_OBJECT

    const QStringList m_names{"plain", "with space", "it's \"quoted\"", "$(touch hacked) `touch hacked` %a",
                              "two\n#SBATCH lines"};

    static bool hasSlurm() { return qEnvironmentVariableIsSet("APR_TEST_SLURM"); }

    /// Until the cluster has no job left.
    static void waitForSlurm(const JobFolder& folder) {
        QCOMPARE(
            runShell(folder, "while jobs=$(squeue --noheader) || exit; [ -n \"$jobs\" ]; do sleep 0.2; done")
                .status,
            0);
    }

    [[nodiscard]] std::vector<Job> addJobs(const JobFolder& folder) const {
        std::vector<Job> jobs;
        for (const QString& name : m_names) {
            jobs.push_back(folder.addJob(name.toStdString()));
        }
        return jobs;
    }

private slots:
    void submitsAnArrayAndRedoesOnlyWhatIsMissing() {
        if (!hasSlurm()) {
            QSKIP("run this through tests/app/with_slurm.sh");
        }
        const JobFolder folder;
        const std::vector<Job> jobs = addJobs(folder);
        const QString submit =
            R"("$apr" convert *.tif -o "o u t" --slurm --sbatch-options "--time=5 --job-name='my batch' --output='log %a'")";
        const Finished first = runShell(folder, submit);
        QVERIFY2(first.out.startsWith("Submitted batch job"), qPrintable(first.errors));
        waitForSlurm(folder);
        QCOMPARE(folder.names().filter("log ").size(), m_names.size());
        for (const Job& job : jobs) {
            runAlone(job);
            QCOMPARE(particlesIn(folder / "o u t" / job.output.filename()), particlesIn(job.output));
        }

        fs::remove(folder / "o u t/with space.apr");
        QCOMPARE(runShell(folder, submit).status, 0);
        waitForSlurm(folder);
        QCOMPARE(runShell(folder, "cat log*").out.count("skipped"), m_names.size() - 1);
        QCOMPARE(folder.names("o u t").size(), m_names.size());
        QVERIFY(!fs::exists(folder / "hacked"));
        QCOMPARE(
            runShell(folder, R"("$apr" convert plain.tif --slurm --sbatch-options=--partition=none)").status,
            1);
    }

    void aPlateSpreadsOverTheTasksAndComesBack_data() {
        QTest::addColumn<int>("tasks");
        QTest::newRow("--time=5") << 80;
        QTest::newRow("--array=0-1%1") << 2;
    }
    void aPlateSpreadsOverTheTasksAndComesBack() {
        if (!hasSlurm()) {
            QSKIP("run this through tests/app/with_slurm.sh");
        }
        const JobFolder folder;
        writePlate(folder / "plate.ome.tif", {4, 2, 20});
        const QString submit = R"("$apr" convert plate.ome.tif -o out --verify --slurm --sbatch-options=)";
        QCOMPARE(runShell(folder, submit + QTest::currentDataTag()).status, 0);
        waitForSlurm(folder);
        QTEST(static_cast<int>(runShell(folder, "grep -l verified *.log").out.count('\n')), "tasks");
        const Finished verified = runApr(folder, {"verify", "out", "--source", "plate.ome.tif"});
        QVERIFY2(verified.out.contains("(4 series, 2 channels, 20 time points, in 80 files)"),
                 qPrintable(verified.errors));
        QCOMPARE(runApr(folder, {"reconstruct", "out", "-o", "back.ome.tif"}).status, 0);
        QCOMPARE(folder.names().filter("back").size(), 4);
        QCOMPARE(openSource(folder / "back_s3.ome.tif")->description().timePoints, 20);
    }

    void aTaskKeepsToItsMemory() {
        if (!hasSlurm() || sanitized) {
            QSKIP("run this through tests/app/with_slurm.sh, without sanitizers");
        }
        const JobFolder folder;
        folder.addStack("a.tif");
        QCOMPARE(runShell(folder, R"("$apr" convert a.tif --slurm --sbatch-options=--mem=8M)").status, 0);
        waitForSlurm(folder);
        QVERIFY(runShell(folder, "cat *.log").out.contains("too little memory"));
    }

    void theSavedScriptRuns_data() {
        QTest::addColumn<bool>("needsSlurm");
        QTest::newRow("bash") << false;
        QTest::newRow("sbatch --wait") << true;
    }
    void theSavedScriptRuns() {
        QFETCH(bool, needsSlurm);
        if (needsSlurm && !hasSlurm()) {
            QSKIP("run this through tests/app/with_slurm.sh");
        }
        const JobFolder folder;
        const std::vector<Job> jobs = addJobs(folder);
        writeBytes(folder / "convert.sh",
                   QByteArray::fromStdString(slurmScript(jobs, {APR_PROGRAM, "", {}})));
        QCOMPARE(runShell(folder, QString(QTest::currentDataTag()) + " convert.sh").status, 0);
        for (const Job& job : jobs) {
            QCOMPARE(particlesIn(job.output), particlesIn(jobs.front().output));
        }
        QVERIFY(!fs::exists(folder / "hacked"));
    }

    void saysWhenThereIsNoSbatch() {
        const JobFolder folder;
        const Finished run = runShell(folder, R"(PATH=. "$apr" convert a.tif --slurm)");
        QCOMPARE(run.status, 1);
        QVERIFY(run.errors.contains("sbatch failed"));
    }
};

QTEST_GUILESS_MAIN(SlurmTest)
#include "slurm_test.moc"
