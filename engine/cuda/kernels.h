#pragma once

#include "engine/compute/steps/step.h"
#include "engine/cuda/resources.h"

/// Lets a kernel index its parameter in place, where the card can; older ones copy it first.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 700
#define APR_GRID_CONSTANT __grid_constant__
#else
#define APR_GRID_CONSTANT
#endif

// Each function queues the kernels of a step on `stream`, for the calling thread's current card.

namespace apr::cuda {

inline constexpr int warpLanes = 32;
inline constexpr unsigned wholeWarp = 0xFFFFFFFFU;

[[nodiscard]] std::size_t smoothingScratchBytes(const SmoothingRegion& block);

template <class Voxel>
void launch(const SmoothAndHalve<Voxel>& step, cudaStream_t stream);

void launch(const FilterCells& step, cudaStream_t stream);

template <class Voxel>
void launch(const LimitCells<Voxel>& step, cudaStream_t stream);
void launch(const CountCells& step, cudaStream_t stream);

template <class Voxel>
void launch(const WriteCells<Voxel>& step, cudaStream_t stream);

inline void launch(const CopyBytes& step, cudaStream_t stream) {
    copyRows(step.destination, step.bytes, step.source, step.bytes, step.bytes, 1, stream);
}

template <TeamStep Specific>
void launch(const Specific& step, cudaStream_t stream);

void accumulate(const AccumulateCounts& step, DeviceBuffer& scratch, cudaStream_t stream);

/// Steps with a launch() of their own. For any other, item_kernels.cu must compile a kernel.
template <class Specific>
concept HasOwnKernel =
    std::is_same_v<Specific, AccumulateCounts> || std::is_same_v<Specific, MeasureValues> ||
    requires(const Specific& step, cudaStream_t stream) { launch(step, stream); };

/// The steps that compute each of their items on its own.
void launchItemStep(const Step& step, cudaStream_t stream);

/// Throws DeviceError if the program holds no code that the card can run.
void checkKernelsFitCard();

} // namespace apr::cuda
