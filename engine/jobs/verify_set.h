#pragma once

#include "engine/jobs/verify/verify.h"

namespace apr {

/// What verifying many .apr files together found.
struct SetReport {
    /// Each damaged file and each missing part; empty if the set passed.
    std::vector<Message> faults;
    std::vector<Message> notes;
    /// Those that were checked and passed.
    std::size_t files = 0;
    /// What they were compared with; empty if they were checked alone.
    std::filesystem::path source;
    /// Of the source. The last two are the most that any series has.
    int series = 0;
    int channels = 0;
    int timePoints = 0;
    std::vector<ChannelVerdict> verdict;

    /// A set may pass and yet have lost places.
    [[nodiscard]] bool passed() const { return faults.empty(); }
    /// The answer, as one sentence.
    [[nodiscard]] std::string summary() const;
};

/// Verifies .apr files, and those in folder trees. With a `source`, every voxel of every series, channel and
/// time point of it must be in a file that matches it; the files of other sources are left alone. Without
/// one, each file is checked alone, and a folder must hold every series and time point that its files know
/// of. What is wrong is reported. Throws Cancelled, or an Error if there is no file or the source does not
/// open.
[[nodiscard]] SetReport verifySet(std::span<const std::filesystem::path> paths,
                                  const std::filesystem::path& source, const VerifyOptions& options = {},
                                  const RunControl& control = {});

/// The same with a source that has no files, such as an array.
[[nodiscard]] SetReport verifySet(std::span<const std::filesystem::path> paths, const ImageSource& source,
                                  const VerifyOptions& options, const RunControl& control);

/// The source that all these files record, if there is one and it is still there.
[[nodiscard]] std::filesystem::path recordedSourceOf(std::span<const std::filesystem::path> paths);

} // namespace apr
