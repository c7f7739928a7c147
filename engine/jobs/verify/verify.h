#pragma once

#include "engine/base/run_control.h"
#include "engine/formats/apr/apr_facts.h"

namespace apr {

class Backend;
class SafeOutput;
struct ChannelInput;

/// In the coordinates of the .apr file.
struct ErrorPlace {
    int time = 0;
    int z = 0;
    int y = 0;
    int x = 0;
    /// Reconstruction minus original, in units of the local noise. lossText() words it.
    double inNoise = 0.0;
};

struct ChannelReport {
    static constexpr std::size_t mostPlaces = 100;

    std::string name;
    /// The source's number for it.
    int channel = 0;
    /// With the number of lost places.
    MeasuredError error;
    /// σ in the dark, as stored in the file or else estimated from the source.
    double noise = 0.0;
    std::vector<std::uint64_t> lostPerTimePoint;
    /// The worst lost places, worst first. Each is the first voxel of the 2×2×2 that lose most in a block,
    /// with the part of their error that noise does not explain, as in MeasuredError::worstLoss.
    std::vector<ErrorPlace> places;
    /// The voxel whose error is `error.largest`, unless that is 0.
    std::optional<ErrorPlace> largest;
};

struct VerifyReport {
    /// Why the file is damaged, does not belong to the source or lost too much; empty if it passed.
    std::string fault;
    /// Sentences that say what was checked and held.
    std::vector<Message> findings;
    /// A sentence of warning if the file holds only a part of its source.
    std::string partial;
    /// Empty without a source, or after any fault but too many lost places.
    std::vector<ChannelReport> channels;

    /// A file may pass and yet have lost places.
    [[nodiscard]] bool passed() const { return fault.empty(); }
    /// Of `channels`, for verdictText().
    [[nodiscard]] std::vector<ChannelVerdict> verdict() const;
};

/// What was converted, for a file that does not record it as ours do.
struct SourceChoice {
    SourceOptions options;
    std::vector<int> channels;
    std::vector<int> times;
};

struct VerifyOptions {
    /// Roughly the most that buffers take.
    std::size_t memoryBytes = std::size_t{1} << 30;
    SourceChoice source;
    /// A file with more lost places, in all its channels and time points, does not pass.
    std::optional<std::uint64_t> maxLost = {};
    /// Compares with the source, and may then throw DeviceError. Without one, the CPU does.
    Backend* backend = nullptr;
};

/// The smallest VerifyOptions::memoryBytes that verification keeps to.
[[nodiscard]] std::size_t leastVerifyBytes(Shape shape, VoxelType type);
/// All that it has a use for with such channels and optional mask, on the calling thread's oneTBB arena.
[[nodiscard]] std::size_t mostVerifyBytes(std::span<const ChannelInput> channels,
                                          const std::shared_ptr<const Volume>& mask);

/// Checks the checksums and the structure of `file`, and with a `source` (the whole one, before any
/// selection) that every value is the mean of its voxels, and counts the lost places. Streams, on the calling
/// thread's oneTBB arena. What is wrong with the file is reported, not thrown. Throws Cancelled, or
/// InputError if the source cannot be read.
[[nodiscard]] VerifyReport verifyApr(const std::filesystem::path& file, const ImageSource* source,
                                     const VerifyOptions& options = {}, const RunControl& control = {});

/// The same, opening `source` as it was opened for the conversion. An empty path checks the file alone.
[[nodiscard]] VerifyReport verifyApr(const std::filesystem::path& file, const std::filesystem::path& source,
                                     const VerifyOptions& options = {}, const RunControl& control = {});

/// For a job, between AprWriter::finish() and SafeOutput::commit(): verifies the new file and stores the
/// measured error in it. Throws OutputError if it does not pass, so that it never replaces an older output.
VerifyReport verifyAndRecord(const SafeOutput& output, const ImageSource& source,
                             const VerifyOptions& options = {}, const RunControl& control = {});

} // namespace apr
