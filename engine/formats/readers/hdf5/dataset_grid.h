#pragma once

#include "engine/formats/readers/hdf5/dataset.h"

namespace apr::readers {

/// An image that has a dataset of planes, rows and columns for each time point and channel.
struct DatasetGrid {
    hdf5::Handle file;
    std::int64_t timePoints = 1;
    std::int64_t channels = 1;
    std::function<std::string(std::int64_t time, std::int64_t channel)> pathOf;
    /// The part of each dataset that is image; all of it if empty.
    Index volume;
    bool unsignedBits = false;
};

/// Checks which datasets exist. Of the description it sets the files and the type's origin.
[[nodiscard]] StoredImage assembleGrid(DatasetGrid grid, const OpenRequest& request);

} // namespace apr::readers
