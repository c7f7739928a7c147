#pragma once

#include "engine/formats/readers/image_source.h"
#include "engine/tuning/settings/settings.h"

namespace apr {

enum class BackendChoice : std::uint8_t { Auto, Cpu, Cuda };

/// "auto", "cpu" or "cuda".
[[nodiscard]] std::string_view backendChoiceName(BackendChoice choice);
/// Throws SettingsError.
[[nodiscard]] BackendChoice backendChoiceNamed(std::string_view name);

/// One of `count` runs of a job's output files, so that several processes can divide the job.
struct Share {
    int index = 0;
    int count = 1;

    bool operator==(const Share&) const = default;
};

/// One series of one source to convert, as a value.
struct Job {
    std::filesystem::path input;
    SourceOptions source;
    /// If set, this is converted, and `input` only names it in messages. Not kept in a saved queue.
    std::shared_ptr<const ImageSource> image;
    /// Empty for all.
    std::vector<int> channels;
    std::vector<int> times;
    /// An end of `toTheEnd` stands for the length of that axis.
    std::optional<Box> region;
    static constexpr int toTheEnd = std::numeric_limits<int>::max();

    Settings settings;
    bool withTree = true;

    /// The .apr file. Unless `singleFile` is set, several time points go to a timePointFile() each.
    std::filesystem::path output;
    bool singleFile = false;
    bool createFolder = false;
    bool overwrite = false;
    /// `overwrite` replaces only a result of the same voxels. This always holds for a timePointFile().
    bool keepOtherData = false;
    /// Not kept in a saved queue.
    Share share;
    /// Leaves alone a complete output that was made from the same source and settings.
    bool skipExisting = false;
    /// Renames any other output of the same source to NAME.earlier1.apr, and so on. Not kept in a saved
    /// queue.
    bool keepEarlier = false;
    /// Reads each file back and compares it with the source before it gets its name.
    bool verify = false;
    /// An output with more lost places, in all its channels and time points, fails the job. It implies
    /// `verify`.
    std::optional<std::uint64_t> maxLost;
    BackendChoice backend = BackendChoice::Auto;

    [[nodiscard]] bool verifies() const { return verify || maxLost; }
    bool operator==(const Job&) const = default;
};

/// "name_t0007.apr" for "name.apr". `number` is a SourceDescription::timeNumber().
[[nodiscard]] std::filesystem::path timePointFile(const std::filesystem::path& output, int number);

/// The same job for a process with another working folder.
[[nodiscard]] Job withAbsolutePaths(Job job);

} // namespace apr
