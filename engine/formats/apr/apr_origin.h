#pragma once

#include "engine/formats/readers/image_source.h"

namespace apr {

/// What was converted, as far as verification needs to find it again.
struct AprOrigin {
    std::filesystem::path path;
    SourceOptions options;
    /// Of the whole source.
    Shape shape;
    int seriesCount = 1;
    int channelCount = 1;
    int timePoints = 1;

    std::optional<Box> region;
    /// The source's index for each stored channel and time point.
    std::vector<int> channels;
    std::vector<int> times;

    /// Such as "series 0 of 6; time points 0-4 of 20". Empty if it is the whole source.
    [[nodiscard]] std::string partText() const;
};

} // namespace apr
