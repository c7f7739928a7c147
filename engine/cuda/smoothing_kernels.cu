#include "engine/cuda/kernels.h"

// Two kernels, with one trip through the card's memory between them: the first smooths along z and x, the
// second along y before it halves. In both, a thread filters one segment of one line in its registers.

namespace apr::cuda {
namespace {

/// Segments along z that run together, and so share the planes of their run-ins in the cache.
constexpr int segmentsPerLaunch = 4;
constexpr int maxTileSegments = 8;
constexpr int sharedFloats = 48 * 1024 / sizeof(float);
constexpr int firstPassThreads = 320;

constexpr int cellsPerSegment = segmentLength / 2;
/// The second kernel takes this many planes of cells, and one more plane of voxels on either side.
constexpr int groupCellPlanes = 4;
constexpr int groupLines = (2 * groupCellPlanes + 2) * segmentOutputs;
constexpr int secondPassThreads = roundUp(groupLines, warpLanes);
/// Puts the two rows of cells that a warp reads into different banks.
constexpr int groupPitch = groupLines + 4;

/// Lines smoothed along z and x, ordered by segment in z, segment in x, input along y, plane and column.
struct HalfSmoothed {
    float* data;
    int segmentsX;
    int inputsY;
    int rowFloats;

    __host__ HalfSmoothed(const SmoothingBlock& block, std::byte* memory)
        : data(reinterpret_cast<float*>(memory)),
          segmentsX(divideUp(block.x.length, segmentLength)),
          inputsY(block.rows.size() - segmentLength + block.y.inputCount()),
          rowFloats(std::min(block.z.length, segmentOutputs) * segmentOutputs) {}

    [[nodiscard]] __host__ __device__ std::int64_t offset(int segmentZ, int segmentX, int inputY) const {
        return ((std::int64_t{segmentZ} * segmentsX + segmentX) * inputsY + inputY) * rowFloats;
    }
};

/// The planes of a segment's outputs that exist.
__device__ Range planesOf(const SplineAxis& z, int start) {
    return {larger(start - 1, 0), smaller(start + segmentLength + 1, z.length)};
}

template <class Voxel>
struct FirstPass {
    SmoothingBlock block;
    HalfSmoothed out;
    int tileSegments;
    /// Odd, so that the lines of a warp fall into different banks.
    int linePitch;
    int firstRow;
    std::int64_t rowStride;
    int firstInputY;
    const Voxel* planeOfInput[(segmentsPerLaunch - 1) * segmentLength + maxSegmentInputs];
};

template <class Voxel>
__device__ __forceinline__ void smoothTileAlongZ(const FirstPass<Voxel>& pass, int firstColumn, int segments,
                                                 float* lines) {
    const SmoothingBlock& block = pass.block;
    const int firstInput = static_cast<int>(blockIdx.x) * segmentLength;
    const int y = block.y.sampleOfInput(block.rows.begin, static_cast<int>(blockIdx.z) + pass.firstInputY);
    const int columns = (segments - 1) * segmentLength + block.x.inputCount();
    for (int column = static_cast<int>(threadIdx.x); column < columns; column += firstPassThreads) {
        const auto offset = static_cast<unsigned>((y - pass.firstRow) * pass.rowStride +
                                                  block.x.sampleOfInput(firstColumn, column));
        float smoothed[segmentOutputs];
        smoothSegment(
            block.z.filter,
            [&](int i) { return smoothingInput(__ldg(pass.planeOfInput[firstInput + i] + offset)); },
            [&](int i) -> float& { return smoothed[i]; });
#pragma unroll
        for (int i = 0; i < segmentOutputs; ++i) {
            lines[i * pass.linePitch + column] = smoothed[i];
        }
    }
}

/// Blocks: segment along z, tile along x, input along y.
template <class Voxel>
__global__ void __launch_bounds__(firstPassThreads, 3)
    smoothAlongZAndX(const APR_GRID_CONSTANT FirstPass<Voxel> pass) {
    extern __shared__ float2 sharedPairs[];
    float* const shared = &sharedPairs[0].x;
    const SmoothingBlock& block = pass.block;
    const int firstSegment = static_cast<int>(blockIdx.y) * pass.tileSegments;
    const int segments = smaller(pass.tileSegments, pass.out.segmentsX - firstSegment);
    smoothTileAlongZ(pass, firstSegment * segmentLength, segments, shared);
    __syncthreads();

    const int firstPlane = block.planes.begin + static_cast<int>(blockIdx.x) * segmentLength;
    const Range planes = planesOf(block.z, firstPlane);
    const int segment = static_cast<int>(threadIdx.x) / planes.size();
    const int plane = static_cast<int>(threadIdx.x) % planes.size();
    float smoothed[segmentOutputs];
    if (segment < segments) {
        const float* line =
            shared + (planes.begin + plane - firstPlane + 1) * pass.linePitch + segment * segmentLength;
        smoothSegment(
            block.x.filter, [&](int i) { return line[i]; }, [&](int i) -> float& { return smoothed[i]; });
    }
    __syncthreads();

    if (segment < segments) {
        float* results = shared + threadIdx.x * segmentOutputs;
#pragma unroll
        for (int i = 0; i < segmentOutputs; ++i) {
            results[columnOfOutput(i)] = smoothed[i];
        }
        const int start = (firstSegment + segment) * segmentLength;
        if (start == 0 || start + segmentLength >= block.x.length) {
            for (int i = 0; i < segmentOutputs; ++i) {
                results[columnOfOutput(i)] = results[columnOfOutput(block.x.outputAt(start, start - 1 + i))];
            }
        }
    }
    __syncthreads();

    const int pairs = planes.size() * segmentOutputs / 2;
    if (const int warp = static_cast<int>(threadIdx.x) / warpLanes; warp < segments) {
        auto* out = reinterpret_cast<float2*>(
            pass.out.data + pass.out.offset(blockIdx.x, firstSegment + warp, blockIdx.z + pass.firstInputY));
#pragma unroll 6
        for (int pair = static_cast<int>(threadIdx.x) % warpLanes; pair < pairs; pair += warpLanes) {
            out[pair] = sharedPairs[warp * pairs + pair];
        }
    }
}

/// Blocks: group of planes, segment along y, segment along x.
template <class Voxel>
__global__ void __launch_bounds__(secondPassThreads, 3)
    smoothAlongYAndHalve(const SmoothAndHalve<Voxel> step, const HalfSmoothed in) {
    __shared__ float smoothed[segmentOutputs * groupPitch];
    const SmoothingBlock& block = step.block;
    const int firstZ = block.planes.begin + static_cast<int>(blockIdx.x) * 2 * groupCellPlanes;
    const int firstY = block.rows.begin + static_cast<int>(blockIdx.y) * segmentLength;
    const int segmentZ = (firstZ - block.planes.begin) / segmentLength;
    const Range stored = planesOf(block.z, block.planes.begin + segmentZ * segmentLength);
    const Range planes{larger(firstZ - 1, 0), smaller(firstZ + 2 * groupCellPlanes + 1, block.z.length)};

    if (static_cast<int>(threadIdx.x) < planes.size() * segmentOutputs) {
        const float* line = in.data + in.offset(segmentZ, blockIdx.z, firstY - block.rows.begin) +
                            (planes.begin - stored.begin) * segmentOutputs + threadIdx.x;
        float results[segmentOutputs];
        smoothSegment(
            block.y.filter, [&](int i) { return __ldg(line + i * in.rowFloats); },
            [&](int i) -> float& { return results[i]; });
#pragma unroll
        for (int i = 0; i < segmentOutputs; ++i) {
            smoothed[i * groupPitch + threadIdx.x] = results[i];
        }
    }
    __syncthreads();

    // A thread keeps its place in the plane, so that the offsets of its rows are worked out once.
    const int cellX = static_cast<int>(threadIdx.x) % cellsPerSegment;
    const int y = firstY + 2 * (static_cast<int>(threadIdx.x) / cellsPerSegment);
    if (y >= smaller(firstY + segmentLength, block.y.length)) {
        return;
    }
    const int x = static_cast<int>(blockIdx.z) * cellsPerSegment + cellX;
#pragma unroll
    for (int z = firstZ; z < firstZ + 2 * groupCellPlanes; z += 2) {
        if (z < block.z.length) {
            const auto at = [&](int dz, int dy, int dx) {
                const int plane = clampIndex(z + dz, block.z.length) - planes.begin;
                return smoothed[block.y.outputAt(firstY, y + dy) * groupPitch + plane * segmentOutputs +
                                columnOfOutput(dx + 1) + cellX];
            };
            const HalvedCell cell = halveCell<Voxel>(at, step.weights);
            step.gradient.row(z / 2, y / 2)[x] = cell.gradient;
            step.mean.row(z / 2, y / 2)[x] = cell.mean;
        }
    }
}

template <class Voxel>
void launchFirstPass(const SmoothAndHalve<Voxel>& step, const HalfSmoothed& out, cudaStream_t stream) {
    const SmoothingBlock& block = step.block;
    const int margins = block.x.inputCount() - segmentLength;
    const int widest =
        std::min(maxTileSegments, (sharedFloats / segmentOutputs - 1 - margins) / segmentLength);
    const int tiles = divideUp(out.segmentsX, widest);
    const int tileSegments = divideUp(out.segmentsX, tiles);
    const int linePitch = std::max(tileSegments * segmentLength + margins, tileSegments * segmentOutputs) | 1;
    FirstPass<Voxel> pass{block, out, tileSegments, linePitch, step.voxels.firstRow, step.voxels.rowStride,
                          0,     {}};
    for (int input = 0; input < block.planes.size() - segmentLength + block.z.inputCount(); ++input) {
        pass.planeOfInput[input] =
            step.voxels.row(block.z.sampleOfInput(block.planes.begin, input), pass.firstRow);
    }
    constexpr int maxBlocks = 65535;
    for (; pass.firstInputY < out.inputsY; pass.firstInputY += maxBlocks) {
        const dim3 blocks(block.planes.size() / segmentLength, tiles,
                          std::min(maxBlocks, out.inputsY - pass.firstInputY));
        smoothAlongZAndX<<<blocks, firstPassThreads, segmentOutputs * linePitch * sizeof(float), stream>>>(
            pass);
    }
}

} // namespace

std::size_t smoothingScratchBytes(const SmoothingBlock& block) {
    const int segments = std::min(segmentsPerLaunch, block.planes.size() / segmentLength);
    return HalfSmoothed(block, nullptr).offset(segments, 0, 0) * sizeof(float);
}

template <class Voxel>
void launch(const SmoothAndHalve<Voxel>& step, cudaStream_t stream) {
    const HalfSmoothed between(step.block, step.scratch);
    SmoothAndHalve<Voxel> part = step;
    for (int z = step.block.planes.begin; z < step.block.planes.end; z += segmentsPerLaunch * segmentLength) {
        part.block.planes = Range{z, z + segmentsPerLaunch * segmentLength}.clippedTo(step.block.planes);
        launchFirstPass(part, between, stream);
        const int planes = part.block.planes.clippedTo({0, step.block.z.length}).size();
        const dim3 blocks(divideUp(planes, 2 * groupCellPlanes), step.block.rows.size() / segmentLength,
                          between.segmentsX);
        smoothAlongYAndHalve<<<blocks, secondPassThreads, 0, stream>>>(part, between);
    }
}

template void launch(const SmoothAndHalve<std::uint8_t>&, cudaStream_t);
template void launch(const SmoothAndHalve<std::uint16_t>&, cudaStream_t);
template void launch(const SmoothAndHalve<float>&, cudaStream_t);

void checkKernelsFitCard() {
    cudaFuncAttributes attributes{};
    check(cudaFuncGetAttributes(&attributes, smoothAlongZAndX<std::uint16_t>), "loading the kernels");
}

} // namespace apr::cuda
