#pragma once

#include "engine/formats/readers/array/axes.h"
#include "engine/formats/readers/folder/name_pattern.h"

#include <span>

namespace apr::readers {

/// Groups that are numbered alike, such as DAPI_001… and GFP_001…, and so are the channels of one image.
struct NameFamily {
    std::vector<NameGroup> channels;
    std::vector<NameField> fields;

    /// Whether any of its names says what its numbers count.
    [[nodiscard]] bool isLabelled() const;
};

/// Leaves out the groups of one file. `taken` is as for interpretNumbers(). Groups whose first files differ
/// in `kindOf`, as thumbnails and masks do from their images, stay apart.
[[nodiscard]] std::vector<NameFamily> findFamilies(std::vector<NameGroup> groups, const std::string& taken,
                                                   std::string (*kindOf)(const std::filesystem::path&));

/// One image of a family: its files at one stage position.
struct NamedSeries {
    const NameFamily* family;
    std::vector<std::int64_t> position;
    /// The name of its first file.
    std::string name;
};

[[nodiscard]] std::vector<NamedSeries> listSeries(const std::vector<NameFamily>& families);

/// The files of a series, laid out on axes.
struct FileGrid {
    /// Fails if two files claim one place, or if the numbers are too scattered to be counting anything.
    explicit FileGrid(const NamedSeries& series);

    Axes axes;
    /// One for each position on `axes`; empty where it is missing.
    std::vector<std::filesystem::path> files;
    /// The names that the missing ones should have; only the first few.
    std::vector<std::string> missing;
    std::vector<std::string> channelNames;
    std::vector<std::string> notes;
};

} // namespace apr::readers
