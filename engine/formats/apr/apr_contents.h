#pragma once

#include "engine/base/geometry.h"
#include "engine/base/voxel_type.h"
#include "engine/formats/hdf5/handle.h"

#include <vector>

namespace apr {

/// Where one channel is stored.
struct StoredChannel {
    /// The full name of its group at each time point.
    std::vector<std::string> groups;
    std::string dataset;
    /// Tells it from the other channels, by whatever differs.
    std::string label;
};

/// What a file holds, found as LibAPR's readers find it: each series of groups and each dataset of values in
/// them is a channel.
struct AprContents {
    /// At least one, and all with the same number of time points.
    std::vector<StoredChannel> channels;
    /// Float32 unless all channels are uint8, or all uint16.
    VoxelType type = VoxelType::Float32;
    std::vector<std::string> notes;
};

/// Throws hdf5::Failure for a damaged file, and AprFileError for one of a kind that cannot be read.
[[nodiscard]] AprContents findContents(hid_t file, const std::string& fileName);

} // namespace apr
