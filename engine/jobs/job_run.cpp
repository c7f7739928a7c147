#include "engine/jobs/job_run.h"

#include "engine/compute/pipeline/card_encoding.h"
#include "engine/formats/apr/apr_file.h"
#include "engine/formats/apr/apr_writer.h"
#include "engine/jobs/existing_output.h"
#include "engine/jobs/verify/narrowing_check.h"
#include "engine/tuning/settings/settings_json.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace apr {
namespace {

namespace fs = std::filesystem;

/// The usual cost of each stage for one time point, for the progress.
constexpr double sampleWork = 0.03;
constexpr double convertWork = 1.0;
constexpr double writeWork = 0.25;
constexpr double verifyWork = 0.5;

/// Smaller stacks have too few chunks for a card to compress them faster than the CPU.
constexpr std::int64_t fewestVoxelsToStayOnCard = std::int64_t{1} << 26;

AprRecord recordFor(const OpenedJob& opened, const SeriesThresholds& thresholds) {
    AprRecord record;
    record.source = opened.source->description();
    // They are not stored, and each of thousands of outputs would copy thousands of names.
    record.source.files = {};
    record.source.metadata = {};
    record.sourceOptions = opened.job.source;
    if (opened.series.shape() != opened.series.sourceShape) {
        record.region = opened.series.region;
    }
    record.channels.clear();
    for (std::size_t i = 0; i < thresholds.channels.size(); ++i) {
        const ChannelThresholds& found = thresholds.channels[i];
        record.channels.push_back({opened.series.channels[i].index, found.thresholds,
                                   opened.outline.channels[i].steers, found.estimate.noise,
                                   found.estimate.background, opened.job.settings.quantize});
    }
    record.method = opened.job.settings.method;
    record.settingsJson = settingsToJson(withAbsolutePaths(opened.job).settings)
                              .dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
    return record;
}

/// A stack with no detail becomes the 4 × 4 × 4 cells of level 2, at most. A tiny one has that few anyway.
bool keepsNoDetail(Shape shape, std::uint64_t particles) {
    constexpr std::uint64_t flatParticles = 64;
    constexpr std::uint64_t flatVoxelsPerParticle = 64;
    return particles <= flatParticles &&
           std::cmp_greater_equal(shape.count(), flatVoxelsPerParticle * particles);
}

std::string_view adviceToCompress(const Settings& settings, std::span<const Thresholds> channels) {
    const auto anyChannel = [&](auto holds) { return std::ranges::any_of(channels, holds); };
    if (anyChannel([](const Thresholds& own) { return own.guard && own.ownNoise.dark == 0; })) {
        return "without noise there is nothing to leave out, and a compressed TIFF may be smaller";
    }
    if (anyChannel([](const Thresholds& own) { return own.guard == 0.0F; })) {
        return "a lossless file keeps the noise too, which the presets faint and compact leave out";
    }
    if (channels.size() > 1 && settings.steeringChannels.size() != 1) {
        return "one channel can cause that, and if its fine detail is only noise, it need not keep detail";
    }
    if (anyChannel([](const Thresholds& own) { return own.guard.has_value(); })) {
        return settings.quantize ? "nearly all of the stack stands out from its noise"
                                 : "the preset compact compresses more";
    }
    return "more smoothing or higher thresholds compress more";
}

/// `flatOutputs` are those in which some time point keeps no detail.
void noteWeakResults(JobOutcome& outcome, const Settings& settings, std::span<const fs::path> flatOutputs) {
    if (outcome.voxelsPerParticle() < poorRatio) {
        outcome.notes.emplace_back(
            fmt::format("Nearly every voxel became a particle, so little is saved; {}.",
                        adviceToCompress(settings, outcome.thresholds)));
    }
    if (!flatOutputs.empty()) {
        outcome.notes.emplace_back(fmt::format(
            "No detail was kept in {}{}: a whole image is only the means of a few large particles. "
            "Unless that image is blank, check the thresholds and the mask, and keep the raw data.",
            std::ranges::min(flatOutputs).filename().string(),
            flatOutputs.size() > 1 ? fmt::format(" and {} more", flatOutputs.size() - 1) : ""));
    }
    if (outcome.readFactor > 1.005) {
        outcome.notes.emplace_back(fmt::format("{:.0f}% of the input was read again while converting.",
                                               100 * (outcome.readFactor - 1)));
    }
}

/// Release 1.0 had no guard, and its outputs are skipped all the same.
void noteSkippedWithoutGuard(const OpenedJob& opened, JobOutcome& outcome) {
    const auto isGuarded = [](const auto& channel) { return channel.steers && channel.thresholds.guard; };
    const auto lacksGuard = [&](const fs::path& output) {
        return std::ranges::none_of(AprFile(output).facts().channels, isGuarded);
    };
    if (std::ranges::any_of(opened.outline.channels, isGuarded) &&
        std::ranges::any_of(outcome.outputs, lacksGuard)) {
        outcome.notes.emplace_back(
            "What was skipped is from release 1.0, which could lose small dim objects. The default now keeps "
            "more: verify it, or convert it again, before you delete the raw data.");
    }
}

/// The conversion has read all of the time point, so its every value has been seen.
void refuseHarmfulNarrowing(const OpenedJob& opened, const Conversion& conversion, int time,
                            const RunControl& control) {
    for (std::size_t index = 0; index < conversion.channels.size(); ++index) {
        const ChannelInput& channel = conversion.channels[index];
        const std::string fault = narrowingFault(*opened.source, opened.series.channels[index].index, time,
                                                 *channel.volume, channel.thresholds.guard == 0.0F, control);
        if (!fault.empty()) {
            throw InputError(opened.job.input,
                             fault + "; rescale them, subtract their offset or renumber labels first");
        }
    }
}

ConversionResult convertInTurn(const Lease& lease, const Conversion& conversion, const RunControl& control) {
    using Turns = std::counting_semaphore<>;
    Turns* const turns = conversion.staysOnCard ? lease.passTurns : nullptr;
    while (turns != nullptr && !turns->try_acquire_for(std::chrono::milliseconds(2))) {
        // A paused queue stands still in here.
        control.advance(0);
    }
    const std::unique_ptr<Turns, void (*)(Turns*)> turn(turns, [](Turns* taken) { taken->release(); });
    return convert(*lease.backend, conversion, control);
}

} // namespace

JobRun::JobRun(const Job& job) : m_opened(openJob(job)), m_needs(m_opened) {}

Demand JobRun::demand() const {
    return {m_opened.job.backend, m_opened.voxelsPerTimePoint(), m_opened.times.size(),
            m_missing ? m_missing->size() : m_opened.outputs.size(), m_needs};
}

RunControl JobRun::beginStage(JobStage stage, double work, const JobControl& control) {
    RunControl ofStage{control.stop,
                       [=, this, &control, counted = std::make_shared<double>(0)](double share) {
                           const double done = m_workDone += (share - std::exchange(*counted, share)) * work;
                           if (control.onProgress) {
                               control.onProgress(stage, std::min(1.0, done / m_allWork));
                           }
                       }};
    ofStage.advance(0);
    return ofStage;
}

/// With memory to spare, verification has a part of its own, so that the backend can keep its buffers.
std::size_t JobRun::bytesKeptForVerifying(const Lease& lease) const {
    constexpr std::size_t spareBytes = std::size_t{1} << 30;
    const bool onCard = lease.backend->isGpu();
    const std::size_t plenty =
        std::min(m_needs.mostWork(onCard), m_needs.pass(onCard) + m_needs.mostVerify + spareBytes);
    return lease.workBytes >= plenty ? m_needs.mostVerify : 0;
}

std::size_t JobRun::makeRoomToVerify(const Lease& lease) const {
    if (bytesKeptForVerifying(lease) < m_needs.mostVerify) {
        lease.backend->releaseIdleMemory();
    }
    return std::min(m_needs.mostVerify, lease.workBytes);
}

void JobRun::findMissingOutputs(const Lease& lease, const JobControl& control) {
    const RunControl opening = beginStage(JobStage::Opening, 0, control);
    // It may have waited for hours since it was opened.
    if (m_opened.stamp.changed()) {
        m_opened = openJob(Job(m_opened.job));
        m_needs = MemoryNeeds(m_opened);
    }
    m_outcome.notes = m_opened.source->description().notes;
    m_missing = missingOutputs(m_opened, makeRoomToVerify(lease), opening, m_outcome);
    noteSkippedWithoutGuard(m_opened, m_outcome);
    // Comparing existing outputs with the source may have taken long.
    if (m_missing->empty()) {
        m_opened.stamp.throwIfChanged();
    }
}

std::size_t JobRun::prepare(const Lease& lease, const JobControl& control) {
    if (!m_missing) {
        findMissingOutputs(lease, control);
    }
    if (m_missing->empty()) {
        return 0;
    }
    const Job& job = m_opened.job;
    checkMemory(*lease.backend, m_opened, lease.workBytes, lease.otherBytes);
    if (std::error_code error;
        job.createFolder && !fs::create_directories(m_opened.outputFolder(), error) && error) {
        throw OutputError(m_opened.outputFolder(), "the folder cannot be created: " + error.message());
    }
    {
        // Fails now rather than after the pass that thresholds may need.
        const SafeOutput trial(m_missing->front().path, m_missing->front().replaces, /*clearStale=*/false);
    }
    const double thresholdWork = m_opened.thresholdsNeedPasses() ? convertWork : sampleWork;
    const auto timePoints = static_cast<double>(m_missing->size() * m_missing->front().times.size());
    m_allWork = thresholdWork + timePoints * (convertWork + writeWork + (job.verifies() ? verifyWork : 0));

    // Thresholds come from the whole series, so that time points which are converted apart still compare.
    const ImageSeries series = job.settings.targetRatio ? selectSeries(*m_opened.source, job.channels,
                                                                       m_opened.times, m_opened.series.region)
                                                        : m_opened.series;
    const std::size_t cacheBytes = std::max(defaultCacheBytes, *lease.cache);
    m_opened.source->expectReads(ReadPattern::Sampling, cacheBytes);
    m_thresholds = findThresholds(*lease.backend, job.settings, series, lease.workBytes,
                                  beginStage(JobStage::Thresholds, thresholdWork, control));
    m_opened.source->expectReads(ReadPattern::Once, cacheBytes);

    m_outcome.notes.insert(m_outcome.notes.end(), m_thresholds.notes.begin(), m_thresholds.notes.end());
    for (const ChannelThresholds& channel : m_thresholds.channels) {
        m_outcome.thresholds.push_back(channel.thresholds);
    }
    m_record = recordFor(m_opened, m_thresholds);
    m_skeleton = std::make_shared<AprSkeleton>();
    m_metadata = MetadataShares(m_opened.source->description());
    return m_missing->size();
}

AprRecord JobRun::recordOf(const OutputFile& output) const {
    AprRecord record = m_record;
    record.fingerprint = m_opened.fingerprint(output);
    const int time = output.times.front();
    record.source.metadata = time == m_opened.times.front() || output.takesAllMetadata
                                 ? m_metadata.whole()
                                 : m_metadata.ofTimePoint(time);
    return record;
}

void JobRun::write(std::size_t index, const Lease& lease, const JobControl& control) {
    const Job& job = m_opened.job;
    const OutputFile& output = m_missing->at(index);
    SafeOutput file(output.path, output.replaces, /*clearStale=*/false);
    std::uint64_t particles = 0;
    std::uint64_t writtenBytes = 0;
    double readFactor = 1;
    bool isFlat = false;
    {
        AprWriter writer(file, recordOf(output), m_skeleton);
        std::vector<Conversion> conversions;
        for (const int time : output.times) {
            conversions.push_back(
                conversionFor(job.settings, m_opened.series, m_thresholds, time, {control.stop, {}}));
        }
        // The time points of one file have one type.
        const bool keepsFractions = std::ranges::any_of(conversions, &Conversion::keepsFractions);
        for (std::size_t turn = 0; turn < conversions.size(); ++turn) {
            const int time = output.times[turn];
            Conversion conversion = std::move(conversions[turn]);
            conversion.keepsFractions = keepsFractions;
            conversion.withTree = job.withTree;
            conversion.memoryBytes = lease.workBytes - (job.verifies() ? bytesKeptForVerifying(lease) : 0);
            conversion.spillFolder = m_opened.outputFolder();
            conversion.staysOnCard = m_opened.series.shape().count() >= fewestVoxelsToStayOnCard;
            lease.backend->allowIdleHostBytes(lease.workBytes - conversion.memoryBytes);
            const ConversionResult result =
                convertInTurn(lease, conversion, beginStage(JobStage::Converting, convertWork, control));
            refuseHarmfulNarrowing(m_opened, conversion, time, {control.stop, {}});
            isFlat = isFlat || keepsNoDetail(result.particles.shape, result.particles.particles->size());
            writer.addTimePoint(result.particles, time, beginStage(JobStage::Writing, writeWork, control),
                                makeCardEncoder(*lease.backend).get());
            particles += result.particles.particles->size();
            readFactor = std::max(readFactor, result.readFactor);
        }
        writtenBytes = writer.finish();
    }
    VerifyReport report;
    if (job.verifies()) {
        const double work = verifyWork * static_cast<double>(output.times.size());
        const std::size_t verifyBytes = makeRoomToVerify(lease);
        lease.backend->allowIdleHostBytes(lease.workBytes - verifyBytes);
        try {
            report =
                verifyAndRecord(file, *m_opened.source, {verifyBytes, {}, job.maxLost, lease.backend.get()},
                                beginStage(JobStage::Verifying, work, control));
        } catch (const OutputError&) {
            // Then the file is not at fault.
            m_opened.stamp.throwIfChanged();
            throw;
        }
    }
    checkInputBeforeCommit();
    file.commit({control.stop, {}});

    std::error_code moved;
    const std::uint64_t fileBytes = fs::file_size(output.path, moved);
    const std::scoped_lock lock(m_mutex);
    m_outcome.addVerdict(report.verdict());
    m_outcome.outputs.push_back(output.path);
    if (isFlat) {
        m_flatOutputs.push_back(output.path);
    }
    m_outcome.readFactor = std::max(m_outcome.readFactor, readFactor);
    m_outcome.fileBytes += moved ? writtenBytes : fileBytes;
    m_outcome.particles += particles;
    m_outcome.voxels += m_opened.series.shape().count() * output.times.size();
    m_outcome.sourceBytes +=
        m_opened.voxelsPerTimePoint() * output.times.size() * bytesPerVoxel(m_opened.series.type());
}

/// A source may have millions of files, so before the last output this gets a twentieth of the time at most.
void JobRun::checkInputBeforeCommit() {
    using Clock = std::chrono::steady_clock;
    const std::scoped_lock lock(m_mutex);
    const Clock::time_point start = Clock::now();
    if (++m_outputsRead < m_missing->size() && start < m_nextInputCheck) {
        return;
    }
    m_opened.stamp.throwIfChanged();
    m_nextInputCheck = start + 20 * (Clock::now() - start);
}

JobOutcome JobRun::takeOutcome(bool complete) {
    // By length first, so that time point 10000 follows 9999.
    std::ranges::sort(m_outcome.outputs, {}, [](const fs::path& file) {
        return std::pair<std::size_t, std::string_view>(file.native().size(), file.native());
    });
    if (complete) {
        noteWeakResults(m_outcome, m_opened.job.settings, m_flatOutputs);
    }
    return std::move(m_outcome);
}

} // namespace apr
