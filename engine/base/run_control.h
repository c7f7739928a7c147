#pragma once

#include <cstddef>
#include <exception>
#include <functional>
#include <stop_token>

namespace apr {

/// Unwinds work that was asked to stop. It is an outcome, not an Error.
class Cancelled : public std::exception {
public:
    [[nodiscard]] const char* what() const noexcept override { return "cancelled"; }
};

/// Lets a caller follow and stop long work. The default does neither.
struct RunControl {
    std::stop_token stop;
    /// Gets the finished share, from 0 to 1, on one thread at a time.
    std::function<void(double)> onProgress;

    void throwIfCancelled() const {
        if (stop.stop_requested()) {
            throw Cancelled();
        }
    }

    /// Reports progress, then throws Cancelled if a stop was asked for.
    void advance(double share) const {
        if (onProgress) {
            onProgress(share);
        }
        throwIfCancelled();
    }
};

/// The control for part `index` of `count` equal parts of the work of `whole`, which must outlive it.
[[nodiscard]] inline RunControl partOf(const RunControl& whole, std::size_t index, std::size_t count) {
    return {whole.stop, [&whole, index, count](double share) {
                whole.advance((static_cast<double>(index) + share) / static_cast<double>(count));
            }};
}

/// The same for the work between two shares of it.
[[nodiscard]] inline RunControl spanOf(const RunControl& whole, double from, double to) {
    return {whole.stop, [&whole, from, to](double share) { whole.advance(from + (to - from) * share); }};
}

} // namespace apr
