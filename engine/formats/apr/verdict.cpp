#include "engine/formats/apr/verdict.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <vector>

namespace apr {

void MeasuredError::add(const MeasuredError& other) {
    rmse = std::max(rmse, other.rmse);
    largest = std::max(largest, other.largest);
    psnrDb = std::min(psnrDb, other.psnrDb);
    rmseInNoise = std::max(rmseInNoise, other.rmseInNoise);
    lostPlaces =
        lostPlaces && other.lostPlaces ? std::optional(*lostPlaces + *other.lostPlaces) : std::nullopt;
    // Files finish in any order, so a tie must not depend on which came first.
    worstLoss = std::ranges::max(worstLoss, other.worstLoss, {},
                                 [](double loss) { return std::pair(std::abs(loss), loss); });
}

std::optional<std::uint64_t> lostPlacesOf(std::span<const ChannelVerdict> channels) {
    std::uint64_t places = 0;
    for (const ChannelVerdict& verdict : channels) {
        if (!verdict.error.lostPlaces) {
            return std::nullopt;
        }
        places += *verdict.error.lostPlaces;
    }
    return channels.empty() ? std::nullopt : std::optional(places);
}

const ChannelVerdict& worstChannelOf(std::span<const ChannelVerdict> channels) {
    return *std::ranges::max_element(channels, {}, [](const ChannelVerdict& verdict) {
        return std::pair(verdict.error.lostPlaces.value_or(0), verdict.error.rmseInNoise);
    });
}

std::string lossText(double inNoise) {
    if (inNoise == HUGE_VAL) {
        return "a NaN or infinity that does not come back";
    }
    const double size = std::abs(inNoise);
    const bool isWhole = size >= 10 && size < 1e6;
    return fmt::format("{} × noise too {}",
                       isWhole ? fmt::format("{:.0f}", size) : fmt::format("{:.2g}", size),
                       inNoise < 0 ? "dark" : "bright");
}

std::string verdictText(std::span<const ChannelVerdict> channels) {
    constexpr std::size_t mostNamed = 4;
    std::vector<std::string> losses;
    for (const auto& [channel, error] : channels) {
        if (const std::uint64_t places = error.lostPlaces.value_or(0); places > 0) {
            losses.push_back(fmt::format("{} place{}{}, at worst {}", fmt::group_digits(places),
                                         places == 1 ? "" : "s",
                                         channels.size() > 1 ? fmt::format(" of channel {}", channel) : "",
                                         lossText(error.worstLoss)));
        }
    }
    if (losses.size() > mostNamed + 1) {
        losses[mostNamed] = fmt::format("{} more channels", losses.size() - mostNamed);
        losses.resize(mostNamed + 1);
    }
    if (!losses.empty()) {
        return fmt::format("detail was lost in {}", fmt::join(losses, "; in "));
    }
    return lostPlacesOf(channels) ? "nothing above the noise was lost" : "lost places were not counted";
}

} // namespace apr
