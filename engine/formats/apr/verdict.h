#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

// What verification found, as files and jobs record it. A signed error is reconstruction minus original.
namespace apr {

/// The reconstruction against the source, over all time points of one channel.
struct MeasuredError {
    double rmse = 0.0;
    double largest = 0.0;
    /// Infinite if there is no error.
    double psnrDb = 0.0;
    /// With each voxel's error in units of the noise at its brightness.
    double rmseInNoise = 0.0;
    /// The blocks of 8×8×8 voxels that hide something above the noise. Release 1.0 did not count them.
    std::optional<std::uint64_t> lostPlaces = {};
    /// By how many times the local noise the worst of them misses what noise explains. Negative is too dark,
    /// and infinite hides voxels that are not finite.
    double worstLoss = 0.0;

    /// Takes in another file of the same channel: lost places add up, and otherwise the worse figure stays.
    void add(const MeasuredError& other);
    bool operator==(const MeasuredError&) const = default;
};

struct ChannelVerdict {
    /// The source's number for it.
    int channel = 0;
    MeasuredError error;

    bool operator==(const ChannelVerdict&) const = default;
};

/// Of all channels; empty unless they were counted in each.
[[nodiscard]] std::optional<std::uint64_t> lostPlacesOf(std::span<const ChannelVerdict> channels);

/// Of at least one, the channel with the most lost places, or else with the highest RMSE in units of noise.
[[nodiscard]] const ChannelVerdict& worstChannelOf(std::span<const ChannelVerdict> channels);

/// Such as "31 × noise too dark", for MeasuredError::worstLoss or any other signed error in units of noise.
[[nodiscard]] std::string lossText(double inNoise);

/// A clause in lower case: "nothing above the noise was lost", or such as "detail was lost in 606 places, at
/// worst 31 × noise too dark". With several channels it names those that lost something.
[[nodiscard]] std::string verdictText(std::span<const ChannelVerdict> channels);

} // namespace apr
