#pragma once

#include "engine/base/errors.h"
#include "engine/base/geometry.h"
#include "engine/base/voxel_type.h"

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace apr {

/// Micrometres along z, y and x; empty where unknown.
using LengthsUm = std::array<std::optional<double>, 3>;

/// The values that a viewer shows as black and as brightest.
struct DisplayRange {
    double low = 0;
    double high = 1;

    bool operator==(const DisplayRange&) const = default;
};

/// Empty if the range says nothing: an end is missing or not finite, it has no width, or it is all that some
/// bit depth can hold.
[[nodiscard]] std::optional<DisplayRange> tellingRange(std::optional<double> low, std::optional<double> high);

struct ChannelDescription {
    /// Empty if the source has none.
    std::string name;
    /// 0xRRGGBB.
    std::optional<std::uint32_t> colour;
    /// From tellingRange().
    std::optional<DisplayRange> displayRange = {};
};

/// One of the images that a source holds: an OME series, a stage position, an HDF5 dataset.
struct SeriesDescription {
    std::string name;
    /// For a chooser, such as "32 × 128 × 128, uint8". May be empty.
    std::string summary;
};

/// Text that the acquisition software wrote, byte for byte. It need not be valid UTF-8.
struct MetadataText {
    /// Unique within a source and usable as an HDF5 name, such as "ome_xml" or "imagej_description".
    std::string name;
    std::string text;
};

/// The numbers that a source gives its time points, such as 3, 4 and 5 for the files e_t003 to e_t005.
struct TimeNumbering {
    int first = 0;
    int step = 1;

    [[nodiscard]] int numberOf(int time) const { return first + step * time; }
    /// -1 if no time point could have that number.
    [[nodiscard]] int timeOf(int number) const {
        return number >= first && (number - first) % step == 0 ? (number - first) / step : -1;
    }
    bool operator==(const TimeNumbering&) const = default;
};

/// What is known of an image before any voxel is read. All text comes from the file: show it as plain text.
/// Apart from `path`, `name`, `files` and `metadata`, it is valid UTF-8.
struct SourceDescription {
    /// As it was given to openSource().
    std::filesystem::path path;
    /// A stem for output files: "cells" for cells.ome.tif, cells/ or cells.h5:/raw.
    std::string name;
    /// Such as "OME-TIFF" or "Folder of TIFF files".
    std::string format;
    /// Every file that the image is read from. A Zarr store is listed as its folder and its metadata files.
    std::vector<std::filesystem::path> files;
    /// If the names of the files gave their places: by what pattern, in the form of SourceOptions::pattern.
    std::string pattern;
    /// What the file holds beyond what is converted, such as attachments.
    std::vector<std::string> leftOut;

    int timePoints = 1;
    /// At least one.
    std::vector<ChannelDescription> channels{{}};
    Shape shape;
    /// The stored axes, slowest first, such as "TZCYX": the form that SourceOptions::axes takes.
    std::string axes;
    /// The NumPy name of the type in the file.
    std::string sourceType;
    /// The type that volumes deliver.
    VoxelType type = VoxelType::UInt8;
    LengthsUm voxelSizeUm;

    /// Where the facts came from, such as "ImageJ description", "assumed" or "set by the user".
    std::string axesOrigin;
    std::string typeOrigin;
    /// Empty if the voxel size is wholly unknown.
    std::string voxelSizeOrigin;

    /// At least one; `seriesIndex` is the one described.
    std::vector<SeriesDescription> series{{}};
    int seriesIndex = 0;
    /// Set where the names of its files count the series or the time points. Unlike an index, such a number
    /// stays when earlier files are deleted.
    std::vector<int> seriesNumbers;
    std::optional<TimeNumbering> timeNumbering;

    std::optional<double> timeIntervalSeconds;
    LengthsUm stagePositionUm;
    std::vector<MetadataText> metadata;
    /// Sentences that the user should see: skipped files, a dataset chosen for them, planes left out.
    std::vector<Message> notes;

    [[nodiscard]] int channelCount() const { return static_cast<int>(channels.size()); }
    [[nodiscard]] int seriesNumber(int index) const {
        return seriesNumbers.empty() ? index : seriesNumbers.at(index);
    }
    [[nodiscard]] int timeNumber(int time) const {
        return timeNumbering ? timeNumbering->numberOf(time) : time;
    }
};

} // namespace apr
