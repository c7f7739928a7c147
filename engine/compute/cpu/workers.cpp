#include "engine/compute/cpu/workers.h"

#include "engine/base/platform/subnormals.h"
#include "engine/base/run_control.h"

#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <atomic>

namespace apr::cpu {

namespace {

/// While one lives, its thread is running a task.
class InTask {
public:
    InTask() { ++depth; }
    ~InTask() { --depth; }
    InTask(const InTask&) = delete;
    InTask& operator=(const InTask&) = delete;

    static inline thread_local int depth = 0;
};

} // namespace

int Workers::count() {
    const auto allowed = tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism);
    return static_cast<int>(std::min<std::size_t>(allowed, tbb::this_task_arena::max_concurrency()));
}

void Workers::throwIfCancelled() const {
    if (m_stop.stop_requested()) {
        throw Cancelled();
    }
}

void Workers::forEach(std::int64_t tasks, int maxWorkers,
                      const std::function<void(std::int64_t, int)>& task) const {
    std::atomic<std::int64_t> next = 0;
    const auto work = [&](int worker) {
        // The filter's tails decay into subnormal numbers beside constant regions, and those are slow.
        const FlushSubnormals flush;
        const InTask inTask;
        for (std::int64_t index = next++; index < tasks; index = next++) {
            throwIfCancelled();
            task(index, worker);
        }
    };
    const auto workers = static_cast<int>(std::min<std::int64_t>(tasks, maxWorkers));
    if (workers <= 1 || InTask::depth > 0) {
        work(0);
    } else {
        tbb::parallel_for(0, workers, work, tbb::simple_partitioner());
    }
}

void Workers::forEachPart(const Box& items, int itemsPerTask, int minRows,
                          const std::function<void(const Box&)>& task) const {
    if (items.empty()) {
        return;
    }
    const Shape shape = items.shape();
    const int rowParts = divideUp(shape.y, std::max({1, minRows, itemsPerTask / shape.x}));
    const int rows = divideUp(shape.y, rowParts);
    // Stencils find the planes that they share in their own core's cache, so parts are as deep as an even
    // load allows.
    constexpr int partsPerThread = 8;
    const int leastPlaneParts = std::min(shape.z, divideUp(partsPerThread * count(), rowParts));
    const int planes = std::max(divideUp(shape.z, leastPlaneParts), itemsPerTask / shape.x / rows);
    const int planeParts = divideUp(shape.z, planes);
    forEach(std::int64_t{planeParts} * divideUp(shape.y, rows), count(), [&](std::int64_t index, int) {
        const int z = items.z.begin + static_cast<int>(index % planeParts) * planes;
        const int y = items.y.begin + static_cast<int>(index / planeParts) * rows;
        task({Range{z, z + planes}.clippedTo(items.z), Range{y, y + rows}.clippedTo(items.y), items.x});
    });
}

} // namespace apr::cpu
