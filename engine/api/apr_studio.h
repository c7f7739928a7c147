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

/// Opens the time points of one series as one image: the series that one of `paths` belongs to if that is a
/// single .apr file or a folder, or else the one that these files make up. "cells.apr" also stands for
/// cells_t0000.apr and so on. `index` chooses another of the description's series.
[[nodiscard]] std::shared_ptr<const ImageSource> openSeries(std::span<const std::filesystem::path> paths,
                                                            std::optional<int> index = {},
                                                            const RunControl& control = {});

/// The files that a conversion to `output` has left: that file itself, or one for each time point.
[[nodiscard]] std::vector<std::filesystem::path> filesOfOutput(const std::filesystem::path& output);

/// The downsamplings 1, 2, 4, … at which an image can be read, with its size at each, down to one voxel. Only
/// .apr files have more than the first.
[[nodiscard]] std::vector<std::pair<int, Shape>> pyramidShapes(const ImageSource& image);

/// Fills `out`, which has exactly the region's size, with packed voxels of the type that the image's
/// description gives. Reads only what it needs, on all threads. The region counts downsampled voxels, each of
/// which is the mean of those that it stands for.
void readRegion(const ImageSource& image, int channel, int time, const Box& region, std::span<std::byte> out,
                int downsampling = 1);

/// The particles of one channel and time point, in the file's order.
struct ParticleArrays {
    /// The level whose cells are single voxels. Each one below doubles the side.
    int finestLevel = 0;
    /// A uint8 for each particle.
    HostBuffer levels;
    /// Three int32 for each: z, y and x of its cell's first voxel.
    HostBuffer positions;
    /// Of the type that the image's description gives.
    HostBuffer values;
};

/// Reads on all threads. Throws SettingsError unless the image is of .apr files.
[[nodiscard]] ParticleArrays readParticles(const ImageSource& image, int channel, int time,
                                           const RunControl& control = {});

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

/// The caller's numbers, in any layout and of any type that a file may have.
struct ArrayView {
    const void* first = nullptr;
    /// As NumPy writes it, such as "<u2" or ">f8".
    std::string type;
    /// Slowest axis first.
    std::vector<std::int64_t> lengths;
    /// Multiples of the size of a number.
    std::vector<std::int64_t> strideBytes;
};

/// For Job::image. It reads the array in place, which must outlive it. Five axes are TCZYX, and fewer are
/// taken as those of a file that does not name them, unless `options` do.
[[nodiscard]] std::shared_ptr<const ImageSource> openArray(const ArrayView& array,
                                                           const SourceOptions& options = {});

/// For verifyApr(): with the options that `output`, an .apr file or a folder of them, records for an array,
/// apart from those that are `asked`.
[[nodiscard]] std::shared_ptr<const ImageSource> openArrayAsConverted(const std::filesystem::path& output,
                                                                      const ArrayView& array,
                                                                      const SourceOptions& asked = {});

/// Gets the jobs that have finished since its last call, and those that run. It is called on the caller's
/// thread, about ten times a second. If it throws, the batch is cancelled.
using BatchObserver =
    std::function<void(std::span<const JobStatus> finished, std::span<const JobStatus> running)>;

/// Converts as many at once as the limits allow. Failed and cancelled jobs are reported, not thrown.
void convertBatch(std::span<const Job> jobs, const ResourceLimits& limits, const std::stop_token& stop,
                  const BatchObserver& observe);

} // namespace apr
