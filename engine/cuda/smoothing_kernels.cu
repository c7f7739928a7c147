#include "engine/cuda/kernels.h"

// Two kernels, with one trip through the card's memory between them: the first smooths along z and x, the
// second along y before it halves. In both, a thread filters one segment of one line in its registers.

namespace apr::cuda {
namespace {

/// Segments along z that run together, and so share the planes of their run-ins in the cache.
constexpr int segmentsPerLaunch = 4;
constexpr int maxTileSegments = 8;
/// One for each column of a tile and its run-ins.
constexpr int firstPassThreads = 320;
/// Odd, so that the lines of a warp fall into different banks.
constexpr int linePitch = firstPassThreads + 1;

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
    int firstRow;
    std::int64_t rowStride;
    int firstInputY;
    const Voxel* planeOfInput[(segmentsPerLaunch - 1) * segmentLength + maxSegmentInputs];
};

/// A segment of one line, with its own samples in registers. Its results go to shared memory through
/// volatile references, or the compiler would keep them in registers too, and spill.
class LoadedSegment {
public:
    template <class Input>
    __device__ __forceinline__ LoadedSegment(const SplineFilter& filter, const Input& input)
        : m_smoother(filter, input) {
#pragma unroll
        for (int i = 0; i < segmentOutputs; ++i) {
            m_samples[i] = input(filter.runIn + i);
        }
    }

    template <class Offset>
    __device__ __forceinline__ void smoothInto(volatile float* results, const Offset& offsetOfOutput) {
        m_smoother.finish([&](int i) { return m_samples[i]; },
                          [&](int i)->volatile float& { return results[offsetOfOutput(i)]; });
    }

private:
    SegmentSmoother<float> m_smoother;
    float m_samples[segmentOutputs];
};

/// Blocks: segment along z, tile along x, input along y.
template <class Voxel>
__global__ void __launch_bounds__(firstPassThreads, 4)
    smoothAlongZAndX(const APR_GRID_CONSTANT FirstPass<Voxel> pass) {
    __shared__ float2 sharedPairs[segmentOutputs * linePitch / 2];
    float* const shared = &sharedPairs[0].x;
    const SmoothingBlock& block = pass.block;
    const int thread = static_cast<int>(threadIdx.x);
    const int firstSegment = static_cast<int>(blockIdx.y) * pass.tileSegments;
    const int segments = smaller(pass.tileSegments, pass.out.segmentsX - firstSegment);

    const int y = block.y.sampleOfInput(block.rows.begin, static_cast<int>(blockIdx.z) + pass.firstInputY);
    const int lastColumn = (segments - 1) * segmentLength + block.x.inputCount() - 1;
    const int x = block.x.sampleOfInput(firstSegment * segmentLength, smaller(thread, lastColumn));
    const auto offset = static_cast<unsigned>(((y - pass.firstRow) * pass.rowStride + x) * sizeof(Voxel));
    LoadedSegment(block.z.filter, [&](int i) {
        const auto* plane = reinterpret_cast<const char*>(pass.planeOfInput[blockIdx.x * segmentLength + i]);
        return smoothingInput(__ldg(reinterpret_cast<const Voxel*>(plane + offset)));
    }).smoothInto(shared + thread, [](int i) { return i * linePitch; });
    __syncthreads();

    const int firstPlane = block.planes.begin + static_cast<int>(blockIdx.x) * segmentLength;
    const Range planes = planesOf(block.z, firstPlane);
    const int segment = thread / planes.size();
    const int plane = planes.begin + thread % planes.size();
    const float* line =
        shared + (plane - firstPlane + 1) * linePitch + smaller(segment, segments - 1) * segmentLength;
    LoadedSegment alongX(block.x.filter, [line](int i) { return line[i]; });
    __syncthreads();

    if (segment < segments) {
        float* results = shared + thread * segmentOutputs;
        alongX.smoothInto(results, [](int i) { return columnOfOutput(i); });
        block.x.forOutputsBeyondEnds((firstSegment + segment) * segmentLength, [=](int output, int edge) {
            results[columnOfOutput(output)] = results[columnOfOutput(edge)];
        });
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
template <class Voxel, bool FullDepth>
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
        float* results = smoothed + threadIdx.x;
        // A constant stride turns the addresses into immediates.
        const int stride = FullDepth ? segmentOutputs * segmentOutputs : in.rowFloats;
        LoadedSegment(block.y.filter, [=](int i) {
            return __ldg(line + std::int64_t{i} * stride);
        }).smoothInto(results, [](int i) { return i * groupPitch; });
        block.y.forOutputsBeyondEnds(
            firstY, [=](int output, int edge) { results[output * groupPitch] = results[edge * groupPitch]; });
    }
    __syncthreads();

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
                return smoothed[(y - firstY + dy + 1) * groupPitch + plane * segmentOutputs +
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
    const int widest = std::min(maxTileSegments, (firstPassThreads - margins) / segmentLength);
    const int tiles = divideUp(out.segmentsX, widest);
    const int tileSegments = divideUp(out.segmentsX, tiles);
    const int threads = roundUp(tileSegments * segmentLength + margins, warpLanes);
    FirstPass<Voxel> pass{block, out, tileSegments, step.voxels.firstRow, step.voxels.rowStride, 0, {}};
    for (int input = 0; input < block.planes.size() - segmentLength + block.z.inputCount(); ++input) {
        pass.planeOfInput[input] =
            step.voxels.row(block.z.sampleOfInput(block.planes.begin, input), pass.firstRow);
    }
    constexpr int maxBlocks = 65535;
    for (; pass.firstInputY < out.inputsY; pass.firstInputY += maxBlocks) {
        const dim3 blocks(block.planes.size() / segmentLength, tiles,
                          std::min(maxBlocks, out.inputsY - pass.firstInputY));
        smoothAlongZAndX<<<blocks, threads, 0, stream>>>(pass);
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
        const auto secondPass = step.block.z.length >= segmentOutputs ? smoothAlongYAndHalve<Voxel, true>
                                                                      : smoothAlongYAndHalve<Voxel, false>;
        secondPass<<<blocks, secondPassThreads, 0, stream>>>(part, between);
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
