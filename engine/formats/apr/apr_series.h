#pragma once

#include "engine/formats/apr/apr_file.h"

#include <span>

/// The .apr files that make up an experiment, put together again.
namespace apr {

/// The files whose names differ only in the number of their time point, or one file on its own.
struct SeriesFiles {
    /// "plate_s2" for plate_s2_t0007.apr.
    std::string name;
    /// In the order of their numbers.
    std::vector<std::filesystem::path> files;
    /// One for each file; empty for a file on its own.
    std::vector<int> numbers;
};

/// The .apr files in a folder, in natural order, without hidden ones and those that were set aside.
[[nodiscard]] std::vector<std::filesystem::path> aprFilesIn(const std::filesystem::path& folder);
/// Whether it is a folder with .apr files and no stack.
[[nodiscard]] bool isAprFolder(const std::filesystem::path& path);
/// Goes by the names alone, and keeps the order of each series' first file.
[[nodiscard]] std::vector<SeriesFiles> groupIntoSeries(std::span<const std::filesystem::path> files);
/// Those of a folder. For a file, its own and those of the other positions of its source. Throws InputError
/// if there are none.
[[nodiscard]] std::vector<SeriesFiles> seriesAt(const std::filesystem::path& path);

struct OpenedSeries {
    /// Its description lists the other series too. It is float32 if the files differ in type.
    std::shared_ptr<const AprImage> image;
    /// Such as "in plate_s2, time points 3, 7-9 are missing", and otherwise empty. The image leaves them out,
    /// and has a note that says so.
    std::string gaps;
};

/// Opens one of `all`, which is seriesAt(path): by default the one that holds the file `path`, or the first.
/// Reads the attributes of each of its files. Throws InputError, SettingsError or Cancelled.
[[nodiscard]] OpenedSeries openAprSeries(const std::filesystem::path& path, std::span<const SeriesFiles> all,
                                         std::optional<int> index = {}, const RunControl& control = {});

} // namespace apr
