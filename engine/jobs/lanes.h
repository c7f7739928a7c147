#pragma once

#include <cstddef>
#include <functional>
#include <stop_token>

namespace apr {

/// Threads that each take the next item of a list, on a oneTBB arena of their own.
struct Lanes {
    using Work = std::function<void(std::size_t item, int lane, const std::stop_token& stop)>;

    int count = 1;
    int threadsEach = 1;

    /// Meanwhile the calling thread calls `watch` every few milliseconds. The first exception stops all
    /// lanes, and is thrown once they have ended.
    void run(std::size_t items, const std::stop_token& stop, const Work& work,
             const std::function<void()>& watch) const;
};

} // namespace apr
