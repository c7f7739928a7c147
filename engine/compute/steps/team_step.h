#pragma once

#include "engine/base/geometry.h"
#include "engine/base/team.h"

namespace apr {

/// A step of independent tasks, each for one team. It has
///
///     taskCount(); taskSize(), roughly the items of one task; and
///     run(team, task, scratch), whose Scratch<team size> lies in fast memory and is not initialised.
template <class Specific>
concept TeamStep = requires { typename Specific::template Scratch<1>; };

/// For a TeamStep whose tasks are the rows of a box that spans the full width.
struct RowTasks {
    Box items;

    [[nodiscard]] APR_HOST_DEVICE std::int64_t taskCount() const {
        return std::int64_t{items.z.size()} * items.y.size();
    }
    [[nodiscard]] int taskSize() const { return items.x.end; }
    [[nodiscard]] APR_HOST_DEVICE int planeOf(int task) const {
        return items.z.begin + task / items.y.size();
    }
    [[nodiscard]] APR_HOST_DEVICE int rowOf(int task) const { return items.y.begin + task % items.y.size(); }
};

struct NoScratch {};

} // namespace apr
