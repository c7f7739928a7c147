#pragma once

#include "engine/jobs/job_status.h"
#include "engine/jobs/resource_limits.h"
#include "engine/jobs/verify/verify.h"
#include "engine/tuning/presets.h"

/// The library's interface, with verifyApr() and loadPreset() from the headers above. Any thread may call
/// anything. A failure is thrown as an Error, and a stop that was asked for as Cancelled.
namespace apr {

/// Opens a stack, or an .apr file or a folder of them as the image that it stands for. Reads no voxels. The
/// description's notes name any time point that such a folder lacks.
[[nodiscard]] std::shared_ptr<const ImageSource> openImage(const std::filesystem::path& path,
                                                           const SourceOptions& options = {});

/// Fills `out`, which has exactly the region's size, with packed voxels of the type that the image's
/// description gives. Reads only what it needs, on all threads.
void readRegion(const ImageSource& image, int channel, int time, const Box& region, std::span<std::byte> out);

/// Converts one series of `job.input` to `job.output`, and reports progress on the calling thread.
JobOutcome convertFile(const Job& job, const ResourceLimits& limits = {}, const RunControl& control = {});

/// The caller's voxels, packed in the order TCZYX.
struct VoxelBuffer {
    const void* voxels = nullptr;
    VoxelType type = VoxelType::UInt16;
    Shape shape;
    int channels = 1;
    int timePoints = 1;
};

/// Like convertFile(), reading the buffer in place. Of `job.source`, only the voxel size applies.
JobOutcome convertBuffer(const VoxelBuffer& buffer, Job job, const ResourceLimits& limits = {},
                         const RunControl& control = {});

/// Gets the jobs that have finished since its last call, and those that run. It is called on the caller's
/// thread, about ten times a second. If it throws, the batch is cancelled.
using BatchObserver =
    std::function<void(std::span<const JobStatus> finished, std::span<const JobStatus> running)>;

/// Converts as many at once as the limits allow. Failed and cancelled jobs are reported, not thrown.
void convertBatch(std::span<const Job> jobs, const ResourceLimits& limits, const std::stop_token& stop,
                  const BatchObserver& observe);

} // namespace apr
