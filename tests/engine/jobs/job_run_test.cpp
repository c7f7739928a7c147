#include "engine/formats/apr/apr_file.h"
#include "engine/jobs/job_run.h"
#include "engine/jobs/verify/verify.h"
#include "tests/support/job_support.h"

#include <QTest>

using namespace apr;
using namespace apr::test;
namespace fs = std::filesystem;

namespace {

/// Three time points of two channels, each 8 × 48 × 64.
Job seriesJob(const JobFolder& folder) {
    Job job = folder.addJob("a", {48, 48, 64});
    job.source.axes = "T3C2ZYX";
    return job;
}

void runWatched(const Job& job, const JobControl& control) {
    Machine machine({}, {});
    JobRun run(job);
    Lease lease = machine.tryLease(run.demand(), 1).value();
    machine.equip(lease);
    for (std::size_t output = 0, count = run.prepare(lease, control); output < count; ++output) {
        run.write(output, lease, control);
    }
}

} // namespace

class JobRunTest : public QObject {
    Q_OBJECT

private slots:
    void timePointsGetAFileEachAndShareThresholds() {
        const JobFolder folder;
        Job job = seriesJob(folder);
        const JobOutcome all = runAlone(job).outcome;
        QCOMPARE(all.error.text(), "");
        QCOMPARE(folder.names(), (QStringList{"a.tif", "a_t0000.apr", "a_t0001.apr", "a_t0002.apr"}));
        QCOMPARE(all.voxels, 3U * 8 * 48 * 64);
        for (const fs::path& file : all.outputs) {
            QCOMPARE(verifyApr(file, job.input).fault, "");
            // Only the guard's noise is each time point's own.
            Thresholds shared = AprFile(file).facts().channels.at(1).thresholds;
            shared.ownNoise = all.thresholds.at(1).ownNoise;
            QCOMPARE(shared, all.thresholds.at(1));
        }
        job.times = {2};
        runAlone(job);
        QCOMPARE(particlesIn(folder / "a.apr"), particlesIn(folder / "a_t0002.apr"));
    }

    void theSelectionReachesTheFile() {
        const JobFolder folder;
        Job job = seriesJob(folder);
        job.singleFile = job.verify = true;
        job.times = {2, 0, 2};
        job.channels = {1};
        job.region = {{1, 7}, {0, Job::toTheEnd}, {10, 43}};
        job.source.voxelSizeUm = {2.0, 0.5, 0.25};
        const JobOutcome outcome = runAlone(job).outcome;
        QCOMPARE(outcome.error.text(), "");
        QVERIFY(outcome.verdict.at(0).error.rmse > 0);
        const AprFile file(job.output);
        QCOMPARE(file.description().shape, (Shape{6, 48, 33}));
        QCOMPARE(file.description().voxelSizeUm, job.source.voxelSizeUm);
        QCOMPARE(file.facts().origin.value().times, (std::vector{0, 2}));
        QCOMPARE(file.facts().channels.at(0).sourceChannel, 1);
        QCOMPARE(verifyApr(job.output, job.input).fault, "");
    }

    void aSteeringChannelAloneDecidesTheParticles() {
        const JobFolder folder;
        Job job = seriesJob(folder);
        job.times = {0};
        job.overwrite = true;
        job.settings.steeringChannels = {1};
        const JobOutcome steered = runAlone(job).outcome;
        QVERIFY(!AprFile(job.output).facts().channels.at(0).steers);
        job.channels = {1};
        QCOMPARE(runAlone(job).outcome.particles, steered.particles);
    }

    void skipsOnlyTheSameCompleteOutput() {
        const JobFolder folder;
        Job job = folder.addJob("a");
        job.skipExisting = true;
        QCOMPARE(runAlone(job).state, JobState::Done);
        const QByteArray good = bytesOf(job.output);
        QCOMPARE(runAlone(job, {{}, 1, {}}).state, JobState::Skipped);

        const auto isRefused = [&](const Job& other) {
            const QByteArray before = bytesOf(job.output);
            return runAlone(other).outcome.error.text().find("already exists but") != std::string::npos &&
                   bytesOf(job.output) == before;
        };
        Job other = job;
        other.settings.method.relativeError = 0.2F;
        QVERIFY(isRefused(other));
        other = job;
        other.input = folder / "twin.tif";
        fs::copy(job.input, other.input);
        fs::last_write_time(other.input, fs::last_write_time(job.input));
        QVERIFY(isRefused(other));
        writeBytes(job.output, good.left(good.size() / 2));
        QVERIFY(isRefused(job));
        writeBytes(job.output, good);
        folder.addStack("a.tif", {8, 48, 64}, 2);
        fs::last_write_time(job.input, fs::last_write_time(other.input) + std::chrono::seconds(1));
        QVERIFY(isRefused(job));

        job.overwrite = true;
        QCOMPARE(runAlone(job).state, JobState::Done);
        QCOMPARE(runAlone(job).state, JobState::Skipped);
    }

    void aSkippedOutputIsStillVerified() {
        const JobFolder folder;
        Job job = folder.addJob("a");
        job.skipExisting = true;
        runAlone(job);
        job.verify = true;
        const JobStatus skipped = runAlone(job);
        QCOMPARE(skipped.state, JobState::Skipped);
        fs::remove(job.output);
        QVERIFY(!skipped.outcome.verdict.empty());
        QVERIFY(skipped.outcome.verdict == runAlone(job).outcome.verdict);
    }

    void setsAsideOnlyAnEarlierResultOfTheSameStack() {
        const JobFolder folder;
        Job job = folder.addJob("a");
        job.skipExisting = job.keepEarlier = true;
        runAlone(job);
        const QByteArray first = bytesOf(job.output);
        folder.addStack("a.tif", {9, 48, 64});
        QCOMPARE(runAlone(job).state, JobState::Done);
        QCOMPARE(bytesOf(folder / "a.earlier1.apr"), first);
        job.input = folder.addStack("b.tif");
        QCOMPARE(runAlone(job).state, JobState::Failed);
    }

    void setsAsideTheTimePointsThatAStackNoLongerHas() {
        const JobFolder folder;
        Job job = folder.addJob("a", {3, 48, 64});
        job.source.axes = "TYX";
        job.skipExisting = job.keepEarlier = true;
        runAlone(job);
        folder.addStack("a.tif", {2, 48, 64});
        runAlone(job);
        QCOMPARE(folder.names(), (QStringList{"a.tif", "a_t0000.apr", "a_t0000.earlier1.apr", "a_t0001.apr",
                                              "a_t0001.earlier1.apr", "a_t0002.earlier1.apr"}));
    }

    void neverOverwritesAnotherStack() {
        const JobFolder folder;
        Job job = folder.addJob("a");
        job.overwrite = true;
        job.output = folder.addStack("b.tif");
        const QByteArray raw = bytesOf(job.output);
        QVERIFY(runAlone(job).outcome.error.text().find("is not an .apr file") != std::string::npos);
        QCOMPARE(bytesOf(job.output), raw);
    }

    void aFolderThatGainsAPlaneMidReadFails() {
        const JobFolder folder;
        Job job;
        for (const char* name : {"planes/p0.tif", "planes/p1.tif", "planes/p2.tif"}) {
            job.input = folder.addStack(name, {1, 48, 64}).parent_path();
        }
        job.output = job.input / "all.apr";
        job.overwrite = true;
        runWatched(job, {{}, [&](JobStage, double) { writeBytes(job.input / "log.txt", "a stray file"); }});
        const auto grow = [&](JobStage stage, double) {
            if (stage == JobStage::Converting) {
                folder.addStack("planes/p3.tif", {1, 48, 64});
            }
        };
        QVERIFY_THROWS_EXCEPTION(InputError, runWatched(job, {{}, grow}));
    }

    void saysWhenNoDetailWasKept() {
        const JobFolder folder;
        Job job = folder.addJob("a", {40, 100, 100});
        job.overwrite = true;
        QVERIFY(runAlone(job).outcome.notes.empty());
        job.settings.thresholds.intensity = 60'000;
        QVERIFY(runAlone(job).outcome.notes.at(0).text().starts_with("No detail was kept"));
    }

    void failuresNameTheirFileAndRemedy() {
        const JobFolder folder;
        const Job job = folder.addJob("a");
        const Message starved = runAlone(job, {{}, {}, 1 << 20}).outcome.error;
        QCOMPARE(starved.remedy, Remedy::RaiseMemoryLimit);
        QCOMPARE(starved.file, job.input);
        QCOMPARE(runAlone(job, {{}, {}, starved.bytes + (sanitized ? 1U << 30 : 0)}).state, JobState::Done);
        QCOMPARE(runAlone(job).outcome.error, Message("it already exists", Remedy::Overwrite, job.output));
    }

    void theLimitThatARefusalNamesReadsLittleTwice() {
        if (sanitized) {
            QSKIP("sanitizers use memory of their own");
        }
        const JobFolder folder;
        const Job job = folder.addJob("a", {3, 3000, 3000});
        const JobStatus capped = runAlone(job, {{}, 2, runAlone(job, {{}, 2, 1 << 20}).outcome.error.bytes});
        QCOMPARE(capped.state, JobState::Done);
        QVERIFY2(capped.outcome.readFactor > 1 && capped.outcome.readFactor < 1.7,
                 qPrintable(QString::number(capped.outcome.readFactor)));
    }

    void redoesOnlyTheMissingTimePoints() {
        const JobFolder folder;
        Job job = seriesJob(folder);
        runAlone(job);
        const Checksums lost = particlesIn(folder / "a_t0001.apr");
        fs::remove(folder / "a_t0001.apr");
        QCOMPARE(runAlone(job).state, JobState::Failed);
        QVERIFY(!fs::exists(folder / "a_t0001.apr"));
        job.skipExisting = true;
        const JobOutcome outcome = runAlone(job).outcome;
        QCOMPARE(outcome.voxels, 8U * 48 * 64);
        QCOMPARE(outcome.outputs.size(), 3U);
        QCOMPARE(particlesIn(folder / "a_t0001.apr"), lost);
    }

    void anInputThatChangesMidReadLeavesTheOldOutput_data() {
        QTest::addColumn<double>("sizeFactor");
        QTest::newRow("vanishes") << 0.0;
        QTest::newRow("shrinks") << 0.5;
        QTest::newRow("grows") << 1.5;
    }
    void anInputThatChangesMidReadLeavesTheOldOutput() {
        QFETCH(double, sizeFactor);
        const JobFolder folder;
        Job job = folder.addJob("a", {64, 128, 128});
        job.overwrite = true;
        writeBytes(job.output, "older");
        const auto size =
            static_cast<std::uintmax_t>(sizeFactor * static_cast<double>(fs::file_size(job.input)));
        const auto meddle = [&](JobStage stage, double) {
            if (stage == JobStage::Converting) {
                size > 0 ? fs::resize_file(job.input, size) : void(fs::remove(job.input));
            }
        };
        QVERIFY_THROWS_EXCEPTION(InputError, runWatched(job, {{}, meddle}));
        QCOMPARE(bytesOf(job.output), "older");
        QCOMPARE(folder.names().size(), size > 0 ? 2 : 1);
    }

    void cancelsInEveryStage() {
        const JobFolder folder;
        Job job = folder.addJob("a");
        job.verify = true;
        for (const JobStage last :
             {JobStage::Thresholds, JobStage::Converting, JobStage::Writing, JobStage::Verifying}) {
            const std::stop_source stop;
            const auto stopThere = [&](JobStage stage, double) { stage == last&& stop.request_stop(); };
            QVERIFY_THROWS_EXCEPTION(Cancelled, runWatched(job, {stop.get_token(), stopThere}));
            QCOMPARE(folder.names(), QStringList{"a.tif"});
        }
    }
};

QTEST_GUILESS_MAIN(JobRunTest)
#include "job_run_test.moc"
