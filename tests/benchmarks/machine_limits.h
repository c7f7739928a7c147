#pragma once

namespace apr::benchmark {

/// In bytes per second. A copy within one memory counts the bytes read and those written.
struct MachineLimits {
    double memory = 0;
    /// From pinned memory to the card.
    double bus = 0;
};

[[nodiscard]] MachineLimits measureHostLimits();
/// Of the calling thread's current card.
[[nodiscard]] MachineLimits measureCardLimits();

} // namespace apr::benchmark
