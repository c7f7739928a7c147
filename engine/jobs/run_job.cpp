#include "engine/jobs/run_job.h"

#include "engine/aprfile/apr_writer.h"
#include "engine/cpu/cpu_backend.h"
#include "engine/jobs/existing_output.h"
#include "engine/pipeline/block_plan.h"
#include "engine/settings/settings_json.h"
#include "engine/thresholds/thresholds.h"
#include "engine/verify/verify.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace apr {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

constexpr std::size_t mebibyte = std::size_t{1} << 20;
constexpr std::size_t mostVerifyBytes = 256 * mebibyte;

/// The usual cost of each stage for one time point, for the progress.
constexpr double sampleWork = 0.03;
constexpr double convertWork = 1.0;
constexpr double writeWork = 0.25;
constexpr double verifyWork = 0.7;

/// A stack with no detail becomes the 4 × 4 × 4 cells of level 2, at most.
constexpr double flatParticles = 64;
/// A tiny stack has that few particles anyway.
constexpr double flatVoxelsPerParticle = 64;

/// The backend keeps its buffers while a file is verified, so verification has a part of its own.
std::size_t verifyBytesOf(std::size_t memoryBytes) {
    return std::min(memoryBytes / 4, mostVerifyBytes);
}

class JobRun {
public:
    JobRun(const OpenedJob& opened, Workplace& workplace, const JobControl& control, JobOutcome& outcome)
        : m_opened(opened),
          m_job(opened.job),
          m_workplace(workplace),
          m_control(control),
          m_outcome(outcome),
          m_folder(opened.outputFolder()),
          m_verifyBytes(verifyBytesOf(workplace.memoryBytes)),
          m_convertBytes(workplace.memoryBytes - (m_job.verify ? m_verifyBytes : 0)) {}

    JobState run() {
        addNotes(m_opened.source->description().notes);
        const std::vector<OutputFile> missing = missingOutputs();
        if (missing.empty()) {
            return JobState::Skipped;
        }
        m_outcome.setBackend(*m_workplace.backend);
        withFallback([this] {
            checkMemory();
            lendMemoryToSource();
        });
        createFolder();
        planProgress(missing);
        for (const OutputFile& output : missing) {
            write(output, &output == &missing.back());
        }
        std::ranges::sort(m_outcome.outputs);
        noteWeakResults();
        return JobState::Done;
    }

private:
    void addNotes(const std::vector<std::string>& notes) {
        m_outcome.notes.insert(m_outcome.notes.end(), notes.begin(), notes.end());
    }

    std::vector<OutputFile> missingOutputs() {
        std::vector<OutputFile> missing;
        for (const OutputFile& output : m_opened.outputs) {
            if (canSkip(m_opened, output, m_verifyBytes, beginStage(JobStage::Opening, 0), m_outcome)) {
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

    void checkMemory() const {
        // The next run may start out a little larger than this one.
        constexpr std::size_t margin = 4 * mebibyte;
        const std::size_t least = leastMemoryBytes(*m_workplace.backend, m_opened);
        if (m_workplace.memoryBytes < least) {
            const std::size_t mebibytes = divideUp(least + m_workplace.otherBytes + margin, mebibyte);
            throw MemoryError(
                fmt::format("too little memory to convert {0}: the least that will do is {1} MiB "
                            "(--memory {1}M)",
                            m_job.input.string(), mebibytes));
        }
    }

    /// Decoded chunks wait in it: those of the noise sample for the conversion, and those that hold several
    /// channels or slabs for the others. It is half of what the plan leaves for finished particles.
    void lendMemoryToSource() {
        constexpr std::size_t sampledTimePoints = 3;
        const ImageSource& source = *m_opened.source;
        const std::size_t useful = m_opened.series.shape().count() * source.description().channelCount() *
                                   bytesPerVoxel(m_opened.series.type()) * sampledTimePoints;
        if (source.decodedChunkBytes() == 0 || useful <= defaultCacheBytes) {
            return;
        }
        Conversion outline = m_opened.outline;
        outline.memoryBytes = m_convertBytes;
        Backend& backend = *m_workplace.backend;
        const std::size_t lent = std::min(useful, planBlocks(backend, outline).spoolBytes / 2);
        m_convertBytes -= lent;
        m_cacheBytes += lent;
        // The last job's buffers may fill the memory that is now the source's.
        if (!backend.isGpu()) {
            backend.releaseIdleMemory();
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
        m_allWork =
            thresholdWork() + timePoints * (convertWork + writeWork + (m_job.verify ? verifyWork : 0));
    }

    RunControl beginStage(JobStage stage, double work) {
        const double first = std::exchange(m_workBegun, m_workBegun + work);
        RunControl control{m_control.stop, [this, stage, first, work](double share) {
                               if (m_control.onProgress) {
                                   m_control.onProgress(stage, (first + share * work) / m_allWork);
                               }
                           }};
        control.advance(0);
        return control;
    }

    /// They come from the whole series, so that time points which are converted apart still compare.
    void findThresholdsOnce() {
        if (!m_thresholds.channels.empty()) {
            return;
        }
        const ImageSeries series =
            m_job.settings.targetRatio
                ? selectSeries(*m_opened.source, m_job.channels, m_opened.times, m_opened.series.region)
                : m_opened.series;
        m_opened.source->expectReads(ReadPattern::Sampling, m_cacheBytes);
        const RunControl control = beginStage(JobStage::Thresholds, thresholdWork());
        withFallback([&] {
            m_thresholds =
                findThresholds(*m_workplace.backend, m_job.settings, series, m_convertBytes, control);
        });
        m_opened.source->expectReads(ReadPattern::Once, m_cacheBytes);
        addNotes(m_thresholds.notes);
        for (const ChannelThresholds& channel : m_thresholds.channels) {
            m_outcome.thresholds.push_back(channel.thresholds);
        }
    }

    [[nodiscard]] AprRecord recordFor(const OutputFile& output) const {
        AprRecord record;
        record.source = m_opened.source->description();
        record.sourceOptions = m_job.source;
        if (m_opened.series.shape() != m_opened.series.sourceShape) {
            record.region = m_opened.series.region;
        }
        record.channels.clear();
        for (std::size_t i = 0; i < m_thresholds.channels.size(); ++i) {
            const ChannelThresholds& found = m_thresholds.channels[i];
            record.channels.push_back({m_opened.series.channels[i].index, found.thresholds,
                                       m_opened.outline.channels[i].steers, found.estimate.noise,
                                       found.estimate.background});
        }
        record.method = m_job.settings.method;
        record.settingsJson = settingsToJson(withAbsolutePaths(m_job).settings)
                                  .dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
        record.fingerprint = m_opened.fingerprint(output);
        record.quantization = m_job.settings.quantize;
        return record;
    }

    ParticleSet convertTimePoint(int time) {
        Conversion conversion = conversionFor(m_job.settings, m_opened.series, m_thresholds, time);
        conversion.withTree = m_job.withTree;
        conversion.memoryBytes = m_convertBytes;
        conversion.spillFolder = m_folder;
        const RunControl control = beginStage(JobStage::Converting, convertWork);
        ConversionResult result;
        withFallback([&] { result = convert(*m_workplace.backend, conversion, control); });
        m_outcome.readFactor = std::max(m_outcome.readFactor, result.readFactor);
        return result.particles;
    }

    void verify(const SafeOutput& file, std::size_t timePoints) {
        const RunControl control =
            beginStage(JobStage::Verifying, verifyWork * static_cast<double>(timePoints));
        addErrors(verifyAndRecord(file, *m_opened.source, {m_verifyBytes, {}}, control).channels, m_outcome);
    }

    /// A source may have millions of files, so between time points this gets a twentieth of the time at most.
    void checkInputUnchanged(bool isLast) {
        const Clock::time_point start = Clock::now();
        if (!isLast && start < m_nextInputCheck) {
            return;
        }
        if (m_opened.inputChanged()) {
            throw InputError(
                fmt::format("{} changed or vanished while it was being read", m_job.input.string()));
        }
        m_nextInputCheck = start + 20 * (Clock::now() - start);
    }

    void write(const OutputFile& output, bool isLast) {
        SafeOutput file(output.path, m_job.overwrite, /*clearStale=*/false);
        findThresholdsOnce();
        AprWriter writer(file, recordFor(output));
        std::uint64_t particleCount = 0;
        for (const int time : output.times) {
            const ParticleSet particles = convertTimePoint(time);
            writer.addTimePoint(particles, time, beginStage(JobStage::Writing, writeWork));
            particleCount += particles.particles->size();
        }
        const std::uint64_t writtenBytes = writer.finish();
        checkInputUnchanged(isLast);
        if (m_job.verify) {
            verify(file, output.times.size());
        }
        file.commit({m_control.stop, {}});

        std::error_code moved;
        const std::uint64_t fileBytes = fs::file_size(output.path, moved);
        m_outcome.outputs.push_back(output.path);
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
    std::size_t m_verifyBytes;
    std::size_t m_convertBytes;
    std::size_t m_cacheBytes = defaultCacheBytes;
    SeriesThresholds m_thresholds;
    double m_allWork = 1;
    double m_workBegun = 0;
    Clock::time_point m_nextInputCheck;
};

} // namespace

std::size_t leastMemoryBytes(const Backend& backend, const OpenedJob& opened) {
    const std::size_t least = leastMemoryBytes(backend, opened.outline);
    return opened.job.verify ? least + std::min(divideUp(least, std::size_t{3}), mostVerifyBytes) : least;
}

JobState runJob(const OpenedJob& opened, Workplace& workplace, const JobControl& control,
                JobOutcome& outcome) {
    return JobRun(opened, workplace, control, outcome).run();
}

} // namespace apr
