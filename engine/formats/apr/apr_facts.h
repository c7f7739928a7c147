#pragma once

#include "engine/base/checksum.h"
#include "engine/formats/apr/apr_origin.h"
#include "engine/formats/apr/apr_record.h"

namespace apr {

/// The reconstruction against the source, over all time points of one channel.
struct MeasuredError {
    double rmse = 0.0;
    double largest = 0.0;
    /// Infinite if there is no error.
    double psnrDb = 0.0;
};

/// What an .apr file says about how it was made.
struct AprFacts {
    /// Such as "APR Studio 1.0.0" or "LibAPR 202fed95".
    std::string writtenBy;
    std::uint64_t fileBytes = 0;
    /// Of the first channel and time point.
    std::uint64_t particleCount = 0;
    bool hasTree = false;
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
