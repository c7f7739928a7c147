#pragma once

#include <algorithm>
#include <chrono>
#include <vector>

namespace apr::benchmark {

template <class Work>
double secondsOf(const Work& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

inline double median(std::vector<double> values) {
    std::ranges::sort(values);
    return values[values.size() / 2];
}

/// After one run to warm up.
template <class Work>
double medianSeconds(int repeats, const Work& work) {
    work();
    std::vector<double> seconds(repeats);
    std::ranges::generate(seconds, [&] { return secondsOf(work); });
    return median(seconds);
}

} // namespace apr::benchmark
