#pragma once

#include "engine/base/geometry.h"

#include <functional>
#include <stop_token>

namespace apr::cpu {

/// Spreads tasks over the calling thread's oneTBB arena. Tasks run with subnormal numbers flushed to zero,
/// as they do on the GPU. Throws Cancelled.
class Workers {
public:
    explicit Workers(std::stop_token stop) : m_stop(std::move(stop)) {}

    [[nodiscard]] static int count();

    /// Runs `task(index, worker)` for every index; no two running tasks share a worker below `maxWorkers`.
    /// Within a task, the calling thread runs them all.
    void forEach(std::int64_t tasks, int maxWorkers,
                 const std::function<void(std::int64_t, int)>& task) const;

    /// Runs `task` on parts of `items`, cut along z and y. Each has at least `minRows`, and about
    /// `itemsPerTask` in a plane, or in all if planes are small.
    void forEachPart(const Box& items, int itemsPerTask, int minRows,
                     const std::function<void(const Box&)>& task) const;

    /// For long tasks.
    void throwIfCancelled() const;

private:
    std::stop_token m_stop;
};

} // namespace apr::cpu
