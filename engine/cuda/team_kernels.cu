#include "engine/cuda/kernels.h"

#include <cub/util_ptx.cuh>

namespace apr::cuda {
namespace {

/// A card's counterpart of SoloTeam. Each block is one warp.
struct WarpTeam {
    static constexpr int size = warpLanes;
    int lane;

    __device__ static void sync() { __syncwarp(); }

    template <class Value, class Join>
    __device__ Value reduce(Value value, const Join& join) const {
        for (int distance = size / 2; distance > 0; distance /= 2) {
            value = join(value, cub::ShuffleIndex<size>(value, lane ^ distance, wholeWarp));
        }
        return value;
    }

    /// Other warps hide the wait.
    __device__ static void prefetch(const void* /*items*/, int /*count*/) {}

    __device__ void storeInOrder(std::uint16_t* place, std::uint16_t value, bool stores) const {
        // Values ascend with the lanes, but may wrap around.
        while (__any_sync(wholeWarp, stores)) {
            if (stores) {
                *place = value;
            }
            sync();
            stores = stores && static_cast<std::int16_t>(value - *place) > 0;
            sync();
        }
    }

    __device__ static void increment(unsigned& counter) { atomicAdd(&counter, 1U); }

    __device__ static std::uint64_t raise(std::uint64_t& number, std::uint64_t least) {
        return atomicMax(reinterpret_cast<unsigned long long*>(&number),
                         static_cast<unsigned long long>(least));
    }
};

template <class Specific>
__global__ void __launch_bounds__(warpLanes) runTasks(const APR_GRID_CONSTANT Specific step) {
    __shared__ typename Specific::template Scratch<WarpTeam::size> scratch;
    step.run(WarpTeam{static_cast<int>(threadIdx.x)}, static_cast<int>(blockIdx.x), scratch);
}

} // namespace

template <TeamStep Specific>
void launch(const Specific& step, cudaStream_t stream) {
    runTasks<<<static_cast<unsigned>(step.taskCount()), warpLanes, 0, stream>>>(step);
}

template void launch(const EncodeStreams&, cudaStream_t);
template void launch(const GatherFrames&, cudaStream_t);
template void launch(const PlaceCells&, cudaStream_t);
template void launch(const CheckSums&, cudaStream_t);
template void launch(const CompareCells<std::uint8_t>&, cudaStream_t);
template void launch(const CompareCells<std::uint16_t>&, cudaStream_t);
template void launch(const CompareCells<float>&, cudaStream_t);

} // namespace apr::cuda
