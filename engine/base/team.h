#pragma once

#include "engine/base/host_device.h"

#include <atomic>
#include <cstdint>

/// Compiles a function for AVX2 as well. The choice is made too early at start-up for ThreadSanitizer.
#if defined(__x86_64__) && defined(__linux__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define APR_ALSO_FOR_AVX2 [[gnu::flatten, gnu::target_clones("arch=x86-64-v3", "default")]]
#else
#define APR_ALSO_FOR_AVX2
#endif

/// Lets the compiler vectorise a loop whose iterations read nothing that another one writes.
#if defined(__CUDACC__)
#define APR_INDEPENDENT_ITERATIONS
#elif defined(__clang__)
#define APR_INDEPENDENT_ITERATIONS APR_PRAGMA(clang loop vectorize(assume_safety))
#else
#define APR_INDEPENDENT_ITERATIONS APR_PRAGMA(GCC ivdep)
#endif

namespace apr {

/// Code that is written for a team runs on all its lanes at once, which share a loop by starting at `lane`
/// and striding by `size`. On a card the team is a warp. On the CPU it is this one lane, so the loops are
/// plain ones that vectorise.
struct SoloTeam {
    static constexpr int size = 1;
    static constexpr int lane = 0;

    /// Afterwards, each lane sees what the others have written.
    static void sync() {}

    /// Gives every lane the values of all lanes, joined by `join`.
    template <class Value, class Join>
    static Value reduce(Value value, const Join& /*join*/) {
        return value;
    }

    /// Starts fetching items that will be read soon.
    template <class Item>
    static void prefetch(const Item* items, int count) {
        for (int i = 0; i < count; i += 64 / sizeof(Item)) {
            __builtin_prefetch(items + i, 0, 2);
        }
    }

    /// Where lanes store to the same place, the last lane's value stays. All lanes call it, with values that
    /// ascend.
    static void storeInOrder(std::uint16_t* place, std::uint16_t value, bool stores) {
        if (stores) {
            *place = value;
        }
    }

    /// For a counter that the other lanes change too.
    static void increment(unsigned& counter) { ++counter; }

    /// For a number that other teams change too. Returns what it was before.
    static std::uint64_t raise(std::uint64_t& number, std::uint64_t least) {
        const std::atomic_ref shared(number);
        std::uint64_t before = shared.load();
        while (before < least && !shared.compare_exchange_weak(before, least)) {
        }
        return before;
    }
};

/// Shares the indices below `count` among the lanes. No call may read what another one writes.
template <class Team, class Visit>
APR_HOST_DEVICE void forEachIndex(const Team& team, int count, const Visit& visit) {
    APR_INDEPENDENT_ITERATIONS
    for (std::ptrdiff_t index = team.lane; index < count; index += team.size) {
        visit(index);
    }
}

/// Gives every lane the sum over all lanes.
template <class Team>
APR_HOST_DEVICE int sumOfLanes(const Team& team, int value) {
    return team.reduce(value, [](int a, int b) { return a + b; });
}

} // namespace apr
