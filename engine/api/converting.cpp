#include "engine/api/apr_studio.h"

#include "engine/cuda/cuda_gpus.h"
#include "engine/jobs/job_queue.h"

namespace apr {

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
    if (buffer.voxels == nullptr || std::min({z, y, x, buffer.channels, buffer.timePoints}) < 1) {
        throw SettingsError("the buffer is empty");
    }
    if (job.source.series || !job.source.axes.empty()) {
        throw SettingsError("a buffer holds one series, with the axes TCZYX");
    }
    const auto voxelBytes = static_cast<std::int64_t>(bytesPerVoxel(buffer.type));
    const std::int64_t stackBytes = voxelBytes * x * y * z;
    job.image = openArray(
        {buffer.voxels,
         (buffer.type == VoxelType::Float32 ? "<f" : "<u") + std::to_string(voxelBytes),
         {buffer.timePoints, buffer.channels, z, y, x},
         {stackBytes * buffer.channels, stackBytes, voxelBytes * x * y, voxelBytes * x, voxelBytes}},
        job.source);
    job.input = job.image->description().path;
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
