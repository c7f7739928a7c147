#include "engine/jobs/run_job.h"

#include "engine/compute/cpu/cpu_backend.h"
#include "engine/formats/apr/apr_writer.h"
#include "engine/jobs/existing_output.h"
#include "engine/jobs/input_check.h"
#include "engine/jobs/job_memory.h"
#include "engine/jobs/job_record.h"
#include "engine/jobs/verify/verify.h"
#include "engine/jobs/work_tally.h"
#include "engine/tuning/thresholds/thresholds.h"

#include <fmt/format.h>

namespace apr {
namespace {

namespace fs = std::filesystem;

/// The usual cost of each stage for one time point, for the progress.
constexpr double sampleWork = 0.03;
constexpr double convertWork = 1.0;
constexpr double writeWork = 0.25;
constexpr double verifyWork = 0.7;

/// A stack with no detail becomes the 4 × 4 × 4 cells of level 2, at most.
constexpr double flatParticles = 64;
/// A tiny stack has that few particles anyway.
constexpr double flatVoxelsPerParticle = 64;

/// Where one output is made.
struct Lane {
    /// Null to use the workplace's.
    Backend* ownBackend;
    std::stop_token stop;
    decltype(&WorkTally::beginStage) beginStage;

    [[nodiscard]] RunControl begin(WorkTally& tally, JobStage stage, double work) const {
        return (tally.*beginStage)(stage, work, stop);
    }
};

class JobRun {
public:
    JobRun(const OpenedJob& opened, Workplace& workplace, const JobControl& control, JobOutcome& outcome)
        : m_opened(opened),
          m_job(opened.job),
          m_workplace(workplace),
          m_control(control),
          m_outcome(outcome),
          m_folder(opened.outputFolder()) {}

    JobState run() {
        addNotes(m_opened.source->description().notes);
        const std::vector<OutputFile> missing = missingOutputs();
        if (missing.empty()) {
            return JobState::Skipped;
        }
        m_outcome.setBackend(*m_workplace.backend);
        planMemory(missing.size());
        createFolder();
        planProgress(missing);
        {
            // Fails now rather than after the pass that thresholds may need.
            const SafeOutput trial(missing.front().path, m_job.overwrite, /*clearStale=*/false);
        }
        findSeriesThresholds();
        writeAll(missing);
        std::ranges::sort(m_outcome.outputs);
        noteWeakResults();
        return JobState::Done;
    }

private:
    void addNotes(const auto& notes) {
        m_outcome.notes.insert(m_outcome.notes.end(), notes.begin(), notes.end());
    }

    std::vector<OutputFile> missingOutputs() {
        if (m_job.keepEarlier) {
            setAsideLeftovers(m_opened, m_outcome);
        }
        std::vector<OutputFile> missing;
        for (const OutputFile& output : m_opened.outputs) {
            if (canSkip(m_opened, output, verifyBytesOf(m_workplace.memoryBytes),
                        beginStage(JobStage::Opening, 0), m_outcome)) {
                m_outcome.outputs.push_back(output.path);
            } else {
                missing.push_back(output);
            }
        }
        return missing;
    }

    template <class Work>
    void withFallback(const Work& work) {
        const auto moveToCpuOrRethrow = [this](const Error& error) {
            if (m_job.backend != BackendChoice::Auto || !m_workplace.backend->isGpu()) {
                throw;
            }
            m_outcome.notes.push_back(fmt::format("Moved from {} to the CPU, which gives the same result: {}",
                                                  m_outcome.card, error.what()));
            m_workplace.backend = makeCpuBackend();
            m_outcome.setBackend(*m_workplace.backend);
        };
        try {
            return work();
        } catch (const DeviceError& error) {
            moveToCpuOrRethrow(error);
        } catch (const MemoryError& error) {
            moveToCpuOrRethrow(error);
        }
        work();
    }

    void planMemory(std::size_t outputs) {
        withFallback([&] { m_memory = shareMemory(m_opened, m_workplace, outputs); });
        // The last job's buffers may fill the memory that is now the source's.
        if (m_memory.cacheBytes > defaultCacheBytes && !m_workplace.backend->isGpu()) {
            m_workplace.backend->releaseIdleMemory();
        }
    }

    void createFolder() const {
        std::error_code error;
        if (m_job.createFolder && !fs::create_directories(m_folder, error) && error) {
            throw OutputError(
                fmt::format("cannot create the folder {}: {}", m_folder.string(), error.message()));
        }
    }

    [[nodiscard]] double thresholdWork() const {
        const bool readsAll = m_job.settings.preset == Preset::Bright || m_job.settings.targetRatio;
        return readsAll ? convertWork : sampleWork;
    }

    void planProgress(const std::vector<OutputFile>& outputs) {
        const auto timePoints = static_cast<double>(outputs.size() * outputs.front().times.size());
        m_tally.expect(thresholdWork() +
                       timePoints * (convertWork + writeWork + (m_job.verify ? verifyWork : 0)));
    }

    RunControl beginStage(JobStage stage, double work) {
        return m_tally.beginStage(stage, work, m_control.stop);
    }

    /// They come from the whole series, so that time points which are converted apart still compare.
    void findSeriesThresholds() {
        const ImageSeries series =
            m_job.settings.targetRatio
                ? selectSeries(*m_opened.source, m_job.channels, m_opened.times, m_opened.series.region)
                : m_opened.series;
        m_opened.source->expectReads(ReadPattern::Sampling, m_memory.cacheBytes);
        const RunControl control = beginStage(JobStage::Thresholds, thresholdWork());
        withFallback([&] {
            m_thresholds = findThresholds(*m_workplace.backend, m_job.settings, series,
                                          m_memory.thresholdBytes, control);
        });
        m_opened.source->expectReads(ReadPattern::Once, m_memory.cacheBytes);
        addNotes(m_thresholds.notes);
        for (const ChannelThresholds& channel : m_thresholds.channels) {
            m_outcome.thresholds.push_back(channel.thresholds);
        }
    }

    void writeAll(const std::vector<OutputFile>& outputs) {
        m_inputCheck.emplace(m_opened, outputs.size());
        const Lanes& lanes = m_memory.lanes;
        if (lanes.count == 1) {
            for (const OutputFile& output : outputs) {
                write(output, {nullptr, m_control.stop, &WorkTally::beginStage});
            }
            return;
        }
        std::vector<std::unique_ptr<Backend>> backends(lanes.count);
        if (!m_workplace.backend->isGpu()) {
            m_workplace.backend->releaseIdleMemory();
            std::ranges::generate(backends, makeCpuBackend);
        }
        const auto work = [&](std::size_t index, int lane, const std::stop_token& stop) {
            write(outputs[index], {backends[lane].get(), stop, &WorkTally::beginSideStage});
        };
        lanes.run(outputs.size(), m_control.stop, work, [this] { m_tally.publish(); });
    }

    ConversionResult convertTimePoint(int time, const Lane& lane) {
        Conversion conversion = conversionFor(m_job.settings, m_opened.series, m_thresholds, time);
        conversion.withTree = m_job.withTree;
        conversion.memoryBytes = m_memory.convertBytes;
        conversion.spillFolder = m_folder;
        const RunControl control = lane.begin(m_tally, JobStage::Converting, convertWork);
        if (lane.ownBackend != nullptr) {
            return convert(*lane.ownBackend, conversion, control);
        }
        const std::scoped_lock turn(m_backendMutex);
        ConversionResult result;
        withFallback([&] { result = convert(*m_workplace.backend, conversion, control); });
        return result;
    }

    void write(const OutputFile& output, const Lane& lane) {
        SafeOutput file(output.path, m_job.overwrite, /*clearStale=*/false);
        AprWriter writer(file, recordFor(m_opened, m_thresholds, output));
        std::uint64_t particleCount = 0;
        double readFactor = 1;
        for (const int time : output.times) {
            const ConversionResult result = convertTimePoint(time, lane);
            writer.addTimePoint(result.particles, time, lane.begin(m_tally, JobStage::Writing, writeWork));
            particleCount += result.particles.particles->size();
            readFactor = std::max(readFactor, result.readFactor);
        }
        const std::uint64_t writtenBytes = writer.finish();
        m_inputCheck->beforeCommit();
        VerifyReport report;
        if (m_job.verify) {
            const double work = verifyWork * static_cast<double>(output.times.size());
            report = verifyAndRecord(file, *m_opened.source, {m_memory.verifyBytes, {}},
                                     lane.begin(m_tally, JobStage::Verifying, work));
        }
        file.commit({lane.stop, {}});

        std::error_code moved;
        const std::uint64_t fileBytes = fs::file_size(output.path, moved);
        const std::scoped_lock lock(m_outcomeMutex);
        addErrors(report.channels, m_outcome);
        m_outcome.outputs.push_back(output.path);
        m_outcome.readFactor = std::max(m_outcome.readFactor, readFactor);
        m_outcome.fileBytes += moved ? writtenBytes : fileBytes;
        m_outcome.particles += particleCount;
        m_outcome.voxels += m_opened.series.shape().count() * output.times.size();
        m_outcome.sourceBytes +=
            m_opened.voxelsPerTimePoint() * output.times.size() * bytesPerVoxel(m_opened.series.type());
    }

    void noteWeakResults() {
        if (m_outcome.voxelsPerParticle() < poorRatio) {
            m_outcome.notes.emplace_back("Nearly every voxel became a particle, so little is saved; more "
                                         "smoothing or higher thresholds compress more.");
        }
        if (m_outcome.voxelsPerParticle() >= flatVoxelsPerParticle &&
            m_outcome.voxelsPerParticle() * flatParticles >=
                static_cast<double>(m_opened.series.shape().count())) {
            m_outcome.notes.emplace_back(
                "No detail was kept: the file holds only the means of a few large cells. Unless the stack is "
                "blank, check the thresholds and the mask, and keep the raw data.");
        }
        if (m_outcome.readFactor > 1.005) {
            m_outcome.notes.push_back(fmt::format("{:.0f}% of the input was read again while converting.",
                                                  100 * (m_outcome.readFactor - 1)));
        }
    }

    const OpenedJob& m_opened;
    const Job& m_job;
    Workplace& m_workplace;
    const JobControl& m_control;
    JobOutcome& m_outcome;
    fs::path m_folder;
    MemoryShares m_memory;
    SeriesThresholds m_thresholds;
    WorkTally m_tally{m_control.onProgress};

    /// Lanes take turns on a card. That also guards the notes and the backend in the outcome.
    std::mutex m_backendMutex;
    std::mutex m_outcomeMutex;
    std::optional<InputCheck> m_inputCheck;
};

} // namespace

JobState runJob(const OpenedJob& opened, Workplace& workplace, const JobControl& control,
                JobOutcome& outcome) {
    return JobRun(opened, workplace, control, outcome).run();
}

} // namespace apr
