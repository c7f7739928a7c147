#pragma once

#include "engine/base/run_control.h"

#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <vector>

namespace apr {

/// For each index below `count`, calls `prepare(index, slot)` on any thread and then `consume(index, slot)`,
/// in order and one at a time. At most `slotLimit` indices are under way, and their slots are used again.
template <class Slot, class Prepare, class Consume>
void runOrdered(std::size_t count, std::size_t slotLimit, const Prepare& prepare, const Consume& consume,
                const RunControl& control, int slotsPerThread = 2) {
    const std::size_t usefulSlots = slotsPerThread * tbb::this_task_arena::max_concurrency();
    std::vector<Slot> slots(std::clamp<std::size_t>(slotLimit, 1, usefulSlots));
    std::size_t started = 0;
    const auto next = [&](tbb::flow_control& flow) {
        if (started == count) {
            flow.stop();
        }
        return started++;
    };
    const auto first = [&](std::size_t index) {
        control.throwIfCancelled();
        prepare(index, slots[index % slots.size()]);
        return index;
    };
    const auto second = [&](std::size_t index) {
        consume(index, slots[index % slots.size()]);
        control.advance(static_cast<double>(index + 1) / static_cast<double>(count));
    };
    using tbb::filter_mode;
    tbb::parallel_pipeline(slots.size(),
                           tbb::make_filter<void, std::size_t>(filter_mode::serial_in_order, next) &
                               tbb::make_filter<std::size_t, std::size_t>(filter_mode::parallel, first) &
                               tbb::make_filter<std::size_t, void>(filter_mode::serial_in_order, second));
}

} // namespace apr
