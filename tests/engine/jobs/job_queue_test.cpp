#include "engine/base/platform/system_memory.h"
#include "engine/jobs/machine.h"
#include "tests/support/fake_cards.h"
#include "tests/support/job_support.h"

#include <QTest>

#include <thread>

using namespace apr;
using namespace apr::test;

#ifdef __SANITIZE_THREAD__
#include <tbb/global_control.h>

// The sanitizer cannot see the locks of a oneTBB that was built without it, and would take every task that
// changes threads for a race. So each job keeps to its own thread, while jobs still run side by side.
// Qt Test's watchdog thread is hidden from it in the same way.
const tbb::global_control noTaskThreads(tbb::global_control::max_allowed_parallelism, 1);
extern "C" const char* __tsan_default_suppressions() {
    return "called_from_lib:libtbb.so\nrace:QTest::WatchDog::run\n";
}
#endif

namespace {

Job onCard(Job job) {
    job.backend = BackendChoice::Cuda;
    return job;
}

Job copyTo(Job job, int number) {
    job.output.replace_filename(std::to_string(number) + ".apr");
    return job;
}

constexpr int seriesLength = 12;

Job seriesJob(const JobFolder& folder, const std::string& name) {
    Job job = folder.addJob(name, {8 * seriesLength, 48, 64});
    job.source.axes = "T12ZYX";
    job.verify = true;
    return job;
}

std::ptrdiff_t countIn(const JobQueue& queue, JobState state) {
    return std::ranges::count(queue.jobs(), state, &JobStatus::state);
}

} // namespace

class JobQueueTest : public QObject {
    Q_OBJECT

private slots:
    void oneFailureDoesNotStopTheRest() {
        const JobFolder folder;
        Job missing = folder.addJob("b");
        std::filesystem::remove(missing.input);
        JobQueue queue;
        queue.add(folder.addJob("a"));
        const JobId failing = queue.add(missing);
        queue.add(folder.addJob("c"));
        const auto jobs = finishAll(queue);
        QCOMPARE(jobs[1].state, JobState::Failed);
        QVERIFY(jobs[1].outcome.error.text().find("b.tif") != std::string::npos);
        QCOMPARE(countIn(queue, JobState::Done), 2);

        folder.addStack("b.tif");
        queue.retry(failing);
        QCOMPARE(finishAll(queue)[1].state, JobState::Done);
        QCOMPARE(particlesIn(folder / "b.apr"), particlesIn(folder / "a.apr"));
    }

    void runsInTheOrderThatTheUserSets() {
        const JobFolder folder;
        Job first = folder.addJob("first", {8, 48, 64}, 1);
        Job second = folder.addJob("second", {8, 48, 64}, 2);
        first.output = second.output;
        JobQueue queue({}, {{}, 1, {}});
        queue.setPaused(true);
        const JobId firstId = queue.add(first);
        const JobId secondId = queue.add(second);
        queue.moveBefore(secondId, firstId);
        QCOMPARE(countIn(queue, JobState::Waiting), 2);
        queue.setPaused(false);
        const auto jobs = finishAll(queue);
        QCOMPARE(jobs[0].id, secondId);
        QCOMPARE(jobs[0].state, JobState::Done);
        QVERIFY(jobs[1].outcome.error.text().find("already exists") != std::string::npos);
    }

    void cancelLeavesNothingBehind() {
        const JobFolder folder;
        FakeCards cards;
        cards.hold = true;
        JobQueue queue(cards.gpus());
        const JobId id = queue.add(onCard(folder.addJob("a")));
        QTRY_COMPARE(cards.heldJobs.load(), 1);
        QVERIFY(!queue.remove(id));
        queue.cancel(id);
        QCOMPARE(finishAll(queue)[0].state, JobState::Cancelled);
        QCOMPARE(folder.names(), QStringList{"a.tif"});
    }

    void standsStillForPausesAndPreviews() {
        const JobFolder folder;
        JobQueue queue;
        auto preview = queue.giveWay();
        queue.add(folder.addJob("a"));
        QTRY_COMPARE(countIn(queue, JobState::Running), 1);
        queue.setPaused(true);
        preview.reset();
        queue.add(folder.addJob("b"));
        queue.waitUntilStill();
        QCOMPARE(countIn(queue, JobState::Waiting), 1);
        QCOMPARE(folder.names(), (QStringList{"a.tif", "b.tif"}));
        queue.setPaused(false);
        finishAll(queue);
        QCOMPARE(countIn(queue, JobState::Done), 2);

        preview = queue.giveWay();
        const JobId held = queue.add(folder.addJob("c"));
        QTRY_COMPARE(countIn(queue, JobState::Running), 1);
        queue.cancel(held);
        QCOMPARE(finishAll(queue)[2].state, JobState::Cancelled);
    }

    void everyCardGetsWorkersThatKeepTheirBackends_data() {
        QTest::addColumn<std::vector<int>>("devices");
        QTest::addColumn<int>("workers");
        QTest::addColumn<unsigned>("cardsUsed");
        QTest::newRow("all") << std::vector<int>{} << 2 * workersPerCard << 3U;
        QTest::newRow("one") << std::vector{1} << workersPerCard << 2U;
        QTest::newRow("one twice") << std::vector{0, 0} << 2 * workersPerCard << 1U;
    }
    void everyCardGetsWorkersThatKeepTheirBackends() {
        QFETCH(std::vector<int>, devices);
        QFETCH(int, workers);
        const JobFolder folder;
        const Job job = folder.addJob("a");
        runAlone(job);
        FakeCards cards{.cardCount = 2, .hold = true};
        JobQueue queue(cards.gpus(), {devices, {}, {}});
        for (int number = 0; number < 20; ++number) {
            queue.add(copyTo(onCard(job), number));
        }
        QTRY_COMPARE(cards.heldJobs.load(), workers);
        QCOMPARE(countIn(queue, JobState::Running), workers);
        cards.hold = false;
        for (const JobStatus& status : finishAll(queue)) {
            QCOMPARE(status.outcome.backend, "cuda");
            QCOMPARE(particlesIn(status.job->output), particlesIn(job.output));
        }
        QCOMPARE(cards.backendsOpened.load(), workers);
        QTEST(cards.cardsUsed.load(), "cardsUsed");
    }

    void aSmallStackNeverStartsTheDriver() {
        const JobFolder folder;
        FakeCards cards;
        JobQueue queue(cards.gpus());
        queue.add(folder.addJob("a"));
        QCOMPARE(finishAll(queue)[0].outcome.backend, "cpu");
        QCOMPARE(cards.driverCalls.load(), 0);
    }

    void insistingOnAMissingCardFails() {
        const JobFolder folder;
        FakeCards cards{.cardCount = 0};
        JobQueue queue(cards.gpus());
        const JobId id = queue.add(onCard(folder.addJob("a")));
        QVERIFY(finishAll(queue)[0].outcome.error.text().ends_with("a.tif: there is no card 0"));
        queue.retry(id, BackendChoice::Auto);
        QCOMPARE(finishAll(queue)[0].state, JobState::Done);
    }

    void aFailingCardMovesAnAutomaticJobToTheCpu() {
        const JobFolder folder;
        const Job job = folder.addJob("a", {64, 256, 256});
        runAlone(job);
        FakeCards cards;
        JobQueue queue(cards.gpus(), {{}, 1, {}});
        queue.add(copyTo(onCard(job), 0));
        QCOMPARE(finishAll(queue)[0].outcome.backend, "cuda");

        cards.stepsUntilFailure = 5;
        queue.add(copyTo(job, 1));
        const JobOutcome moved = finishAll(queue)[1].outcome;
        QCOMPARE(moved.backend, "cpu");
        QVERIFY(moved.notes.at(0).text().ends_with("the card fell off the bus"));
        QCOMPARE(particlesIn(folder / "1.apr"), particlesIn(job.output));

        queue.add(copyTo(job, 2));
        QCOMPARE(finishAll(queue)[2].outcome.backend, "cuda");
    }

    void lostCardsAreNotUsedAgain() {
        const JobFolder folder;
        const Job job = folder.addJob("a", {64, 256, 256});
        FakeCards cards{.stepsUntilFailure = 5, .failsForGood = true};
        JobQueue queue(cards.gpus(), {{}, 1, {}});
        queue.add(copyTo(onCard(job), 0));
        queue.waitUntilFinished();
        queue.add(copyTo(job, 1));
        queue.add(copyTo(onCard(job), 2));
        const std::vector<JobStatus> ended = finishAll(queue);
        QVERIFY(ended[0].outcome.error.text().ends_with("restart the program"));
        QCOMPARE(ended[1].outcome.backend, "cpu");
        QVERIFY(ended[2].outcome.error.text().ends_with("restart the program"));
        QCOMPARE(cards.stepsUntilFailure.load(), 0);
    }

    void timePointsSideBySideGiveTheSameFiles() {
        const JobFolder folder;
        const Job job = seriesJob(folder, "a");
        const JobOutcome alone = runAlone(job, {{}, 1, {}}).outcome;
        FakeCards cards;
        JobQueue queue(cards.gpus(), {{}, 4, {}});
        queue.add(copyTo(job, 0));
        queue.add(copyTo(onCard(job), 1));
        for (const JobStatus& status : finishAll(queue)) {
            QCOMPARE(status.outcome.particles, alone.particles);
            QVERIFY(status.outcome.verdict == alone.verdict);
            for (int time = 0; time < seriesLength; ++time) {
                QCOMPARE(particlesIn(status.outcome.outputs.at(time)), particlesIn(alone.outputs.at(time)));
            }
        }
    }

    void aSeriesMovesToTheCpuWithAllItsTimePoints() {
        const JobFolder folder;
        Job job = folder.addJob("a", {4 * 32, 256, 256});
        job.source.axes = "T4ZYX";
        const JobOutcome alone = runAlone(job).outcome;
        FakeCards cards;
        JobQueue queue(cards.gpus(), {{}, 1, {}});
        queue.add(onCard(folder.addJob("starter")));
        finishAll(queue);
        cards.stepsUntilFailure = 5;
        queue.add(copyTo(job, 1));
        const JobOutcome moved = finishAll(queue)[1].outcome;
        QVERIFY(moved.notes.at(0).cause.starts_with("Moved from Fake card"));
        QCOMPARE(moved.outputs.size(), 4U);
        for (std::size_t time = 0; time < moved.outputs.size(); ++time) {
            QCOMPARE(particlesIn(moved.outputs[time]), particlesIn(alone.outputs[time]));
        }
    }

    void timePointsOnACardStopTogether() {
        const JobFolder folder;
        FakeCards cards;
        JobQueue queue(cards.gpus());
        cards.hold = true;
        const JobId held = queue.add(onCard(seriesJob(folder, "a")));
        QTRY_COMPARE(cards.heldJobs.load(), workersPerCard);
        queue.setPaused(true);
        cards.hold = false;
        queue.waitUntilStill();
        QCOMPARE(folder.names().filter(".apr").filter("a_t"), QStringList());
        queue.cancel(held);
        QCOMPARE(finishAll(queue)[0].state, JobState::Cancelled);
        QCOMPARE(folder.names(), QStringList{"a.tif"});

        queue.setPaused(false);
        const Job failing = onCard(seriesJob(folder, "b"));
        std::filesystem::create_directory(timePointFile(failing.output, 5));
        queue.add(failing);
        const JobOutcome outcome = finishAll(queue)[1].outcome;
        QVERIFY(outcome.error.text().find("b_t0005.apr") != std::string::npos);
        QVERIFY(outcome.error.text().ends_with("it is not a regular file"));
        QCOMPARE(folder.names().size(), 3 + std::ssize(outcome.outputs));
    }

    void aJobThatFailsOnASharedCardGetsItAloneOnce() {
        const JobFolder folder;
        const Job job = onCard(folder.addJob("a"));
        FakeCards cards{.stepsUntilFailure = 2};
        JobQueue queue(cards.gpus());
        queue.add(job);
        QCOMPARE(finishAll(queue)[0].state, JobState::Done);
        cards.stepsUntilFailure = 2;
        queue.add(copyTo(job, 1));
        QVERIFY(finishAll(queue)[1].outcome.error.text().ends_with("the card fell off the bus"));
    }

    void survivesUsersOnManyThreads() {
        const JobFolder folder;
        const Job job = folder.addJob("a");
        JobQueue queue({}, {{}, 4, {}});
        const auto meddle = [&](int user) {
            for (int round = 0; round < 25; ++round) {
                const JobId id = queue.add(copyTo(job, 100 * user + round));
                const auto preview = queue.giveWay();
                queue.moveBefore(id, id - 3);
                queue.cancel(id - 2);
                queue.setPaused(round % 7 == 0);
                queue.retry(id - 5);
                std::this_thread::sleep_for(std::chrono::milliseconds(queue.runningJobs().size()));
            }
        };
        {
            const std::array users{std::jthread(meddle, 0), std::jthread(meddle, 1), std::jthread(meddle, 2)};
        }
        queue.setPaused(false);
        finishAll(queue);
        QCOMPARE(countIn(queue, JobState::Done) + countIn(queue, JobState::Cancelled), 75);
        QCOMPARE(folder.names().size(), 1 + countIn(queue, JobState::Done));
    }

    void fiveHundredJobsLeaveMemoryAndFilesFlat() {
        const JobFolder folder;
        Job job = folder.addJob("a");
        job.overwrite = job.verify = true;
        JobQueue queue({}, {{}, 2, {}});
        const auto runJobs = [&](int count) {
            for (int number = 0; number < count; ++number) {
                queue.add(copyTo(job, number % 10));
            }
            queue.waitUntilFinished();
            return std::ranges::count(queue.takeFinished({}), JobState::Done, &JobStatus::state);
        };
        const auto entriesIn = [](const char* name) {
            return std::ranges::distance(std::filesystem::directory_iterator(name));
        };
        QCOMPARE(runJobs(100), 100);
        const std::size_t resident = residentBytes();
        const auto openFiles = entriesIn("/proc/self/fd");
        const auto threads = entriesIn("/proc/self/task");
        QCOMPARE(runJobs(500), 500);
        QCOMPARE(entriesIn("/proc/self/fd"), openFiles);
        QCOMPARE_LE(entriesIn("/proc/self/task"), threads + 4);
        if (!sanitized) {
            QCOMPARE_LT(residentBytes(), resident + (8U << 20));
        }
    }
};

QTEST_GUILESS_MAIN(JobQueueTest)
#include "job_queue_test.moc"
