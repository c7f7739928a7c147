#pragma once

#include "engine/base/volume.h"

#include <filesystem>
#include <memory>
#include <optional>

namespace apr {

class ImageSource;

struct ChannelSeries {
    /// The source's number for it, which Settings uses.
    int index = 0;
    std::vector<std::shared_ptr<const Volume>> timePoints;
};

/// The voxels that one set of thresholds serves: chosen channels and time points, cropped to a region.
struct ImageSeries {
    /// At least one, each with the same number of time points, and all of one shape and type.
    std::vector<ChannelSeries> channels;
    Shape sourceShape;
    /// The part of the source that the volumes hold.
    Box region;

    [[nodiscard]] Shape shape() const { return region.shape(); }
    [[nodiscard]] VoxelType type() const { return channels.front().timePoints.front()->type(); }
    [[nodiscard]] int timeCount() const { return static_cast<int>(channels.front().timePoints.size()); }
    [[nodiscard]] std::vector<std::shared_ptr<const Volume>> channelsAt(int time) const;
};

/// Empty lists choose all. Throws SettingsError for an index or region out of range.
[[nodiscard]] ImageSeries selectSeries(const ImageSource& source, std::vector<int> channels = {},
                                       std::vector<int> times = {}, std::optional<Box> region = {});

/// One time point with these channels.
[[nodiscard]] ImageSeries seriesOf(const std::vector<std::shared_ptr<const Volume>>& channels);

/// Null for an empty path. The mask has the shape of the source or of the region, or is one plane of either
/// that serves every plane; the result has the series' shape. Throws InputError.
[[nodiscard]] std::shared_ptr<const Volume> openMask(const std::filesystem::path& path,
                                                     const ImageSeries& series);

} // namespace apr
