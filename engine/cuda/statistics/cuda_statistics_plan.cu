#include "engine/cuda/statistics/cuda_statistics_plan.h"

#include "engine/cuda/statistics/chunk_sums.cuh"

namespace apr::cuda {
namespace {

constexpr int chunksPerBlock = 4;
constexpr int mergedPerBlock = 256;

struct Round {
    StatisticsTask task;
    Moments* chunks;
    RejectionState* states;
    Moments* results;
    bool isFirst;

    [[nodiscard]] __device__ RejectionState stateOf(std::int64_t item) const {
        return isFirst ? RejectionState() : states[item];
    }
};

template <class Value>
__global__ void __launch_bounds__(chunkThreads* chunksPerBlock)
    measureChunks(const Round round, const Value* values) {
    const StatisticsTask& task = round.task;
    const std::int64_t chunk = std::int64_t{blockIdx.x} * chunksPerBlock + threadIdx.y;
    const std::int64_t item = chunk / task.chunksPerItem();
    if (item >= task.itemCount()) {
        return;
    }
    const RejectionState state = round.stateOf(item);
    if (state.settled) {
        return;
    }
    const std::int64_t start = chunk % task.chunksPerItem() * momentChunkLength;
    ChunkValues own(values, task.layout, item * task.itemLength() + start, task.chunkLength(start));
    const Moments moments = chunkMoments(own, state.accepted, static_cast<int>(threadIdx.x));
    if (threadIdx.x == 0) {
        round.chunks[chunk] = moments;
    }
}

/// Eight levels of the tree, on the chunks that are `stride` apart. The block at the root ends the round.
__global__ void __launch_bounds__(mergedPerBlock)
    mergeChunks(const Round round, std::int64_t stride, int blocksPerItem) {
    __shared__ std::int64_t storage[mergedPerBlock * sizeof(Moments) / sizeof(std::int64_t)];
    auto* parts = reinterpret_cast<Moments*>(storage);
    const std::int64_t item = blockIdx.x / blocksPerItem;
    RejectionState state = round.stateOf(item);
    if (state.settled) {
        return;
    }
    const unsigned thread = threadIdx.x;
    const std::int64_t index = (std::int64_t{blockIdx.x % blocksPerItem} * mergedPerBlock + thread) * stride;
    Moments* chunks = round.chunks + item * round.task.chunksPerItem();
    parts[thread] = index < round.task.chunksPerItem() ? chunks[index] : Moments();
    for (unsigned distance = 1; distance < mergedPerBlock; distance *= 2) {
        __syncthreads();
        if (thread % (2 * distance) == 0) {
            parts[thread] = merge(parts[thread], parts[thread + distance]);
        }
    }
    if (thread == 0 && blocksPerItem > 1) {
        chunks[index] = parts[0];
    } else if (thread == 0) {
        state.advance(parts[0], round.task.rejection.deviations);
        round.states[item] = state;
        round.results[item] = state.moments;
    }
}

} // namespace

CudaStatisticsPlan::CudaStatisticsPlan(const StatisticsTask& task) : m_task(task) {
    task.validate();
    m_chunks.reserve(task.itemCount() * task.chunksPerItem() * sizeof(Moments));
    m_states.reserve(task.itemCount() * sizeof(RejectionState));
}

void CudaStatisticsPlan::run(const void* values, Moments* results, cudaStream_t stream) {
    const std::int64_t chunksPerItem = m_task.chunksPerItem();
    const auto blocks =
        static_cast<unsigned>(divideUp<std::int64_t>(m_task.itemCount() * chunksPerItem, chunksPerBlock));
    for (int index = 0; index <= m_task.rejection.rounds; ++index) {
        const Round round{m_task, reinterpret_cast<Moments*>(m_chunks.data()),
                          reinterpret_cast<RejectionState*>(m_states.data()), results, index == 0};
        visitVoxelType(m_task.layout.type, [&]<class Value>(Value) {
            measureChunks<<<blocks, dim3(chunkThreads, chunksPerBlock), 0, stream>>>(
                round, static_cast<const Value*>(values));
        });
        for (std::int64_t stride = 1; stride == 1 || stride < chunksPerItem; stride *= mergedPerBlock) {
            const auto perItem = static_cast<int>(divideUp(chunksPerItem, stride * mergedPerBlock));
            mergeChunks<<<perItem * m_task.itemCount(), mergedPerBlock, 0, stream>>>(round, stride, perItem);
        }
    }
    check(cudaGetLastError(), "starting the statistics");
}

} // namespace apr::cuda
