#pragma once

#include "engine/formats/readers/array/axes.h"
#include "engine/formats/readers/folder/name_pattern.h"

namespace apr::readers {

/// The files that make one image.
struct NamedSeries {
    NamePattern pattern;
    /// Such as "pos3", or without {s} in the pattern the name of its first file.
    std::string name;
    std::vector<NamePattern::Parts> files;
};

[[nodiscard]] std::string pathOf(const NamePattern::Parts& file);

/// In the order of their {s}. Paths that do not fit the pattern are left out.
[[nodiscard]] std::vector<NamedSeries> listSeries(const NamePattern& pattern,
                                                  const std::vector<std::string>& paths);

/// The files of a series, laid out on axes.
struct FileGrid {
    /// Fails if two files claim one place, or if the numbers are too scattered to be counting anything.
    explicit FileGrid(const NamedSeries& series);

    /// The first that is not missing.
    [[nodiscard]] const std::string& firstFile() const;

    /// Those that are longer than 1.
    Axes axes;
    /// For each axis, what the paths say at each position.
    std::vector<std::vector<std::string>> labels;
    /// One for each position on `axes`, relative to the folder; empty where it is missing.
    std::vector<std::string> files;
    /// A clause that names the first missing files; empty if there are none.
    std::string gap;
    /// Empty if the paths only number the channels.
    std::vector<std::string> channelNames;
    std::vector<std::string> notes;
};

} // namespace apr::readers
