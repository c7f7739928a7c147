#pragma once

#include "engine/compute/statistics/statistics_plan.h"
#include "engine/cuda/resources.h"

namespace apr::cuda {

/// Robust mean and standard deviation on the calling thread's current card, with the bits of StatisticsPlan.
/// A plan owns its scratch memory, so its runs must follow each other, as they do on one stream.
/// Throws DeviceError.
class CudaStatisticsPlan {
public:
    explicit CudaStatisticsPlan(const StatisticsTask& task);

    [[nodiscard]] const StatisticsTask& task() const { return m_task; }

    /// Queues all rounds on `stream`; it neither allocates nor waits. The card must be able to reach
    /// `values`, the view's first value, and `results`, which has room for one per item.
    void run(const void* values, Moments* results, cudaStream_t stream);

private:
    StatisticsTask m_task;
    DeviceBuffer m_chunks;
    DeviceBuffer m_states;
};

} // namespace apr::cuda
