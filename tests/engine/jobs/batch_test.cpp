#include "engine/jobs/batch.h"
#include "engine/jobs/folder_watch.h"
#include "engine/jobs/job_json.h"
#include "engine/jobs/summary_csv.h"
#include "tests/support/job_support.h"

#include <QTest>

#include <fstream>

using namespace apr;
using namespace apr::test;
using namespace std::chrono_literals;

namespace {

/// What data/queue-1.json holds, with nothing at its default.
std::vector<JobStatus> savedJobs() {
    Job job;
    job.input = "/data/raw/embryo 7.ome.tif";
    job.source = {1, "TZCYX", {2.0, std::nullopt, 0.25}, true, false, {}};
    job.channels = {0, 2};
    job.times = {3, 4};
    job.region = {{1, 9}, {0, Job::toTheEnd}, {5, 500}};
    job.settings.preset = Preset::Bright;
    job.settings.method.relativeError = 0.2F;
    job.settings.channelThresholds[2].gradient = 4.5F;
    job.withTree = false;
    job.output = "/data/apr/胚 7.apr";
    job.singleFile = job.createFolder = job.overwrite = job.skipExisting = job.verify = true;
    job.backend = BackendChoice::Cuda;
    const auto shared = std::make_shared<const Job>(job);
    const JobOutcome done{{},
                          false,
                          "cuda",
                          "NVIDIA H100",
                          {job.output},
                          5000,
                          200,
                          20000,
                          900,
                          1.5,
                          1.25,
                          {{}, {10, 4.5F, 80, 1}},
                          {{0, {6.5, 40}}},
                          {Message("A note.")}};
    JobOutcome failed;
    failed.error = Message("=cause, \"quoted\"");
    return {{0, shared, JobState::Done, {}, done},
            {0, shared, JobState::Failed, {}, failed},
            {0, shared, JobState::Running, {}, {}}};
}

/// What data/queue-2.json holds: the same, and all that release 1.1 added.
std::vector<JobStatus> savedJobsOfRelease11() {
    std::vector<JobStatus> saved = savedJobs();
    Job job = *saved[0].job;
    job.input = "/data/raw/r\xe9gion";
    job.source.pattern = "{c}/img_t{t}_z{z}.tif";
    job.source.sparse = job.keepOtherData = true;
    job.maxLost = 20;
    job.settings.guard = 4.5F;
    for (JobStatus& status : saved) {
        status.job = std::make_shared<const Job>(job);
    }
    JobOutcome& done = saved[0].outcome;
    done.thresholds[1].guard = 4.5F;
    done.verdict = {{0, {6.5, 40, 30, 1.25, 0}}, {2, {3, 90, 25, 2, 17, -4.5}}};
    done.notes.emplace_back("It holds other series.", Remedy::ChooseSeries);
    done.notes.emplace_back("Its names leave a doubt.", Remedy::SetPattern).pattern = "img_{z}.tif";
    saved[1].outcome.error = {"too little memory", Remedy::RaiseMemoryLimit, "a.tif", 5'000'000'000};
    return saved;
}

/// The last job was running, and comes back as waiting.
void compareRestored(const std::filesystem::path& file, const std::vector<JobStatus>& saved) {
    const std::vector<JobStatus> restored = readQueue(file);
    QCOMPARE(restored.size(), saved.size());
    for (std::size_t i = 0; i < saved.size(); ++i) {
        QCOMPARE(*restored[i].job, *saved[i].job);
        QCOMPARE(restored[i].outcome, saved[i].outcome);
        QCOMPARE(restored[i].state, i == 2 ? JobState::Waiting : saved[i].state);
    }
}

} // namespace

class BatchTest : public QObject {
    Q_OBJECT

private slots:
    void aFolderTreeIsMirrored() {
        const JobFolder folder;
        folder.addStack("raw/day 1/s10.tif");
        folder.addStack("raw/day 1/s2.tif");
        folder.addStack("raw/day 2/s2.tif");
        const std::vector roots{folder / "raw", folder / "raw/day 2/s2.tif"};
        const auto jobs = planBatch({}, findBatchInputs(roots), {folder / "out", "{number:02}_{name}"});
        QCOMPARE(jobs.size(), 3U);
        QCOMPARE(jobs[1].output, folder / "out/day 1/02_s10.apr");
        QCOMPARE(runAlone(jobs[2]).outcome.outputs.at(0), folder / "out/day 2/03_s2.apr");
    }

    void clashesAreCaughtUpFront() {
        const std::vector<BatchInput> inputs{{"one/a.tif", {}}, {"two/b.tif", {}}, {"two/a.ome.tif", {}}};
        QCOMPARE(findClashes(planBatch({}, inputs, {"out"})),
                 (std::vector<std::optional<std::size_t>>{{}, {}, 0}));
        checkNoClashes(planBatch({}, inputs, {}));
        checkNoClashes(planBatch({}, inputs, {"out", "{folder}_{name}"}));
        for (const char* pattern : {"", "{nmae}", "{", "../{name}"}) {
            QVERIFY_THROWS_EXCEPTION(SettingsError, (void)planBatch({}, inputs, {"out", pattern}));
        }
    }

    void aTimeSeriesClashesWithItsNamesake() {
        const JobFolder folder;
        std::vector jobs{folder.addJob("a"), folder.addJob("a_t0001")};
        checkNoClashes(jobs);
        jobs[0].source.axes = "T2ZYX";
        QVERIFY_THROWS_EXCEPTION(SettingsError, checkNoClashes(jobs));
    }

    void heldThresholdsServeAnotherStack() {
        const JobFolder folder;
        const Job first = folder.addJob("a", {8, 96, 96}, 1);
        Job second = folder.addJob("b", {8, 96, 96}, 2);
        // Each stack keeps its own noise, which the guard needs.
        const auto heldIn = [](const Job& job) {
            const Thresholds used = runAlone(job).outcome.thresholds.front();
            return std::tuple(used.gradient, used.scaleFloor, used.guard);
        };
        const auto thresholds = heldIn(first);
        QVERIFY(heldIn(second) != thresholds);
        second.settings = withHeldThresholds(first);
        second.overwrite = true;
        QCOMPARE(heldIn(second), thresholds);
    }

    void aSavedQueueComesBackWhole() {
        const JobFolder folder;
        const std::vector<JobStatus> saved = savedJobs();
        writeBytes(folder / "now.json", QByteArray::fromStdString(queueToText(saved)));
        compareRestored(folder / "now.json", saved);
        compareRestored(QFINDTESTDATA("data/queue-1.json").toStdString(), saved);
    }

    /// Never write queue-2.json anew: it stands for the queues that users of release 1.1 have.
    void aSavedQueueKeepsWhatRelease11Added() {
        const JobFolder folder;
        const std::vector<JobStatus> saved = savedJobsOfRelease11();
        writeBytes(folder / "now.json", QByteArray::fromStdString(queueToText(saved)));
        compareRestored(folder / "now.json", saved);
        compareRestored(QFINDTESTDATA("data/queue-2.json").toStdString(), saved);
    }

    void aNewerOrDamagedQueueIsRefused() {
        const JobFolder folder;
        for (const auto& [text, cause] : {std::pair{R"({"format_version": 3})", "newer version"},
                                          std::pair{R"({"format_version": 1, "jobs": [{)", "parse error"}}) {
            writeBytes(folder / "queue.json", text);
            try {
                (void)readQueue(folder / "queue.json");
                QFAIL(text);
            } catch (const InputError& error) {
                QVERIFY2(QString(error.what()).contains(cause), error.what());
            }
        }
    }

    void namesStayTextInASpreadsheet() {
        std::vector<JobStatus> jobs = savedJobs();
        Job formula;
        formula.input = "=1+1.tif";
        formula.output = "007";
        jobs[2].job = std::make_shared<const Job>(formula);
        const QStringList rows = QString::fromStdString(summaryCsv(jobs)).split("\r\n");
        QCOMPARE(rows[1], "\"/data/raw/embryo 7.ome.tif\",\"/data/apr/胚 "
                          "7.apr\",done,1,\"cuda\",5000,200,25.00,20000,900,1.500,6.5,40,\"\",\"A "
                          "note.\",0,,\"lost places were not counted\"");
        QVERIFY(rows[2].endsWith("failed,0,\"\",,,,,,,,,\"'=cause, \"\"quoted\"\"\",\"\",,,"));
        QVERIFY(rows[3].startsWith(QString("\"%1/=1+1.tif\",\"%1/007\",").arg(QDir::currentPath())));
    }

    void aWatchWaitsUntilAStackIsFinished() {
        const JobFolder elsewhere;
        const QByteArray stack = bytesOf(elsewhere.addStack("a.tif"));
        const JobFolder folder;
        FolderWatch watch(folder.path(), {}, 10s);
        FolderWatch::Clock::time_point now;
        const auto after = [&](std::chrono::seconds wait) { return watch.poll(now += wait); };

        writeBytes(folder / "a.tif", stack.left(stack.size() / 2));
        QVERIFY(after(0s).ready.empty());
        const FolderWatch::News stalled = after(60s);
        QVERIFY(stalled.ready.empty());
        QCOMPARE(stalled.problems.size(), 1U);
        QVERIFY(after(60s).problems.empty());

        std::ofstream writer(folder / "a.tif", std::ios::binary);
        writer.write(stack.data(), stack.size()).flush();
        QVERIFY(after(1s).ready.empty());
        QVERIFY(after(60s).ready.empty());
        writer.close();
        QVERIFY(after(9s).ready.empty());
        QCOMPARE(after(1s).ready.at(0).path, folder / "a.tif");
        QVERIFY(after(60s).ready.empty());

        folder.addStack("a.tif", {9, 48, 64});
        QCOMPARE(after(1s).changed.size(), 1U);
        QCOMPARE(after(10s).ready.size(), 1U);
    }

    void aWatchWaitsForAFolderOfPlanes() {
        const JobFolder folder;
        FolderWatch watch(folder.path(), {}, 10s);
        FolderWatch::Clock::time_point now;
        for (int plane = 0; plane < 5; ++plane) {
            folder.addStack("scan/z" + std::to_string(plane) + ".tif", {1, 48, 64});
            QVERIFY(watch.poll(now += 6s).ready.empty());
        }
        const auto ready = watch.poll(now + 10s).ready;
        QCOMPARE(ready.size(), 1U);
        QCOMPARE(ready[0].path, folder / "scan");
    }
};

QTEST_GUILESS_MAIN(BatchTest)
#include "batch_test.moc"
