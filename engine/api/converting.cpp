#include "engine/api/apr_studio.h"

#include "engine/base/text.h"
#include "engine/cuda/cuda_gpus.h"
#include "engine/formats/readers/array/stored_image.h"
#include "engine/formats/readers/limits.h"
#include "engine/formats/readers/read_failure.h"
#include "engine/jobs/job_queue.h"

namespace apr {
namespace {

class BufferSource final : public ImageSource {
public:
    BufferSource(const VoxelBuffer& buffer, const LengthsUm& voxelSizeUm) : m_buffer(buffer) {
        m_description.format = "Buffer in memory";
        m_description.timePoints = buffer.timePoints;
        m_description.channels.resize(buffer.channels);
        m_description.shape = buffer.shape;
        m_description.axes = "TCZYX";
        m_description.type = buffer.type;
        m_description.sourceType = voxelTypeName(buffer.type);
        readers::applyVoxelSize(m_description, voxelSizeUm);
    }

    [[nodiscard]] const SourceDescription& description() const override { return m_description; }

    [[nodiscard]] std::shared_ptr<const Volume> volume(int channel, int time) const override {
        const std::size_t index = static_cast<std::size_t>(time) * m_buffer.channels + channel;
        const std::size_t offset = index * m_buffer.shape.count() * bytesPerVoxel(m_buffer.type);
        return std::make_shared<MemoryVolume>(m_buffer.shape, m_buffer.type,
                                              static_cast<const std::byte*>(m_buffer.voxels) + offset);
    }

private:
    VoxelBuffer m_buffer;
    SourceDescription m_description;
};

} // namespace

JobOutcome convertFile(const Job& job, const ResourceLimits& limits, const RunControl& control) {
    control.throwIfCancelled();
    JobStatus result;
    convertBatch({&job, 1}, limits, control.stop, [&](auto finished, auto running) {
        if (!finished.empty()) {
            result = finished.front();
        } else if (!running.empty()) {
            control.advance(running.front().progress.share);
        }
    });
    if (result.state == JobState::Cancelled) {
        throw Cancelled();
    }
    if (result.state == JobState::Failed) {
        result.outcome.wrongSettings ? throw SettingsError(result.outcome.error)
                                     : throw Error(result.outcome.error);
    }
    if (control.onProgress) {
        control.onProgress(1);
    }
    return result.outcome;
}

JobOutcome convertBuffer(const VoxelBuffer& buffer, Job job, const ResourceLimits& limits,
                         const RunControl& control) {
    const auto [z, y, x] = buffer.shape;
    if (buffer.voxels == nullptr || std::min({z, y, x, buffer.channels, buffer.timePoints}) < 1 ||
        buffer.channels > readers::limits::channels) {
        throw SettingsError("the buffer is empty, or has more than " +
                            std::to_string(readers::limits::channels) + " channels");
    }
    if (job.source.series || !job.source.axes.empty()) {
        throw SettingsError("a buffer holds one series, with the axes TCZYX");
    }
    job.input = "the buffer";
    job.channels = chosenOrAll(job.channels, buffer.channels, "channel", job.input.string());
    job.image = std::make_shared<BufferSource>(buffer, job.source.voxelSizeUm);
    return convertFile(job, limits, control);
}

void convertBatch(std::span<const Job> jobs, const ResourceLimits& limits, const std::stop_token& stop,
                  const BatchObserver& observe) {
    JobQueue queue(cudaGpus(), limits);
    // The queue shares out the machine by the jobs that it sees, so it starts once it has them all.
    queue.setPaused(true);
    for (const Job& job : jobs) {
        queue.add(job);
    }
    const std::stop_callback onStop(stop, [&queue] { queue.cancelAll(); });
    queue.setPaused(false);
    for (std::size_t left = jobs.size(); left > 0;) {
        const std::vector<JobStatus> finished = queue.takeFinished(std::chrono::milliseconds(100));
        left -= finished.size();
        observe(finished, queue.runningJobs());
    }
}

} // namespace apr
