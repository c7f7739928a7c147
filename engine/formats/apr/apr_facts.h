#pragma once

#include "engine/formats/apr/apr_record.h"
#include "engine/formats/apr/verdict.h"

#include <map>

namespace apr {

/// The CRC-32 of each dataset's uncompressed bytes, by its full name.
using Checksums = std::map<std::string, std::uint32_t>;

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
    /// The source's own numbers, where the names of its files gave them.
    std::optional<int> seriesNumber;
    std::optional<TimeNumbering> timeNumbering;

    /// Such as "series 0 of 6; time points 0-4 of 20". Empty if it is the whole source.
    [[nodiscard]] std::string partText() const;
};

/// What an .apr file says about how it was made.
struct AprFacts {
    /// Such as "APR Studio 1.0.0" or "LibAPR 202fed95".
    std::string writtenBy;
    std::uint64_t fileBytes = 0;
    /// Of the first channel and time point.
    std::uint64_t particleCount = 0;
    bool hasTree = false;
    /// The step of LibAPR's square-root coding, if the values are in it. See also ChannelRecord::quantize.
    std::optional<float> quantization;
    /// From LibAPR's attributes, which hold the smoothing, the window and the relative error only.
    MethodParameters method;
    /// One for each stored channel.
    std::vector<ChannelRecord> channels;

    /// This and all that follows is empty in files that LibAPR wrote.
    std::optional<AprOrigin> origin;
    std::string settingsJson;
    std::string fingerprint;
    Checksums checksums;
    /// For each channel, if the file was verified as it was written.
    std::vector<MeasuredError> measuredErrors;
};

/// The seconds between the chosen `times` of a series with that `interval`, if they are evenly spaced.
[[nodiscard]] inline std::optional<double> intervalBetween(const std::vector<int>& times,
                                                           std::optional<double> interval) {
    if (times.size() < 2 || !interval) {
        return interval;
    }
    const auto distance = [](int from, int to) { return static_cast<double>(to) - from; };
    const double step = distance(times[0], times[1]);
    const auto differs = [&](int from, int to) { return distance(from, to) != step; };
    const bool even = step > 0 && std::ranges::adjacent_find(times, differs) == times.end();
    return even ? std::optional(step * *interval) : std::nullopt;
}

} // namespace apr
