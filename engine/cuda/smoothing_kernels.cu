#include "engine/cuda/kernels.h"

// Two kernels, with one trip through the card's memory between them: the first smooths along z and x, the
// second along y before it halves. In both, a thread filters one segment of one line in its registers.

namespace apr::cuda {
namespace {

/// Segments along z that run together, and so share the planes of their run-ins in the cache.
constexpr int segmentsPerLaunch = 4;
constexpr int maxBrickSegments = 8;
/// One for each column of a brick and its run-ins.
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

    __host__ HalfSmoothed(const SmoothingRegion& region, std::byte* memory)
        : data(reinterpret_cast<float*>(memory)),
          segmentsX(divideUp(region.x.length, segmentLength)),
          inputsY(region.rows.size() - segmentLength + region.y.inputCount()),
          rowFloats(std::min(region.z.length, segmentOutputs) * segmentOutputs) {}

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
    SmoothingRegion region;
    HalfSmoothed out;
    int brickSegments;
    int firstRow;
    std::int64_t rowStride;
    int firstInputY;
    const Voxel* planeOfInput[(segmentsPerLaunch - 1) * segmentLength + maxSegmentInputs];
};

/// A segment of one line, with its own values in registers. Its results go to shared memory through
/// volatile references, or the compiler would keep them in registers too, and spill.
class LoadedSegment {
public:
    template <class Input>
    __device__ __forceinline__ LoadedSegment(const SplineFilter& filter, const Input& input)
        : m_smoother(filter, input) {
#pragma unroll
        for (int i = 0; i < segmentOutputs; ++i) {
            m_values[i] = input(filter.runIn + i);
        }
    }

    template <class Offset>
    __device__ __forceinline__ void smoothInto(volatile float* results, const Offset& offsetOfOutput) {
        m_smoother.finish(
            [&](int i) { return m_values[i]; }, [&](int i)
                                                    ->volatile float& { return results[offsetOfOutput(i)]; });
    }

private:
    SegmentSmoother<float> m_smoother;
    float m_values[segmentOutputs];
};

/// Blocks: segment along z, brick along x, input along y.
template <class Voxel>
__global__ void __launch_bounds__(firstPassThreads, 4)
    smoothAlongZAndX(const APR_GRID_CONSTANT FirstPass<Voxel> pass) {
    __shared__ float2 sharedPairs[segmentOutputs * linePitch / 2];
    float* const shared = &sharedPairs[0].x;
    const SmoothingRegion& region = pass.region;
    const int thread = static_cast<int>(threadIdx.x);
    const int firstSegment = static_cast<int>(blockIdx.y) * pass.brickSegments;
    const int segments = smaller(pass.brickSegments, pass.out.segmentsX - firstSegment);

    const int y =
        region.y.positionOfInput(region.rows.begin, static_cast<int>(blockIdx.z) + pass.firstInputY);
    const int lastColumn = (segments - 1) * segmentLength + region.x.inputCount() - 1;
    const int x = region.x.positionOfInput(firstSegment * segmentLength, smaller(thread, lastColumn));
    const auto offset = static_cast<unsigned>(((y - pass.firstRow) * pass.rowStride + x) * sizeof(Voxel));
    LoadedSegment(region.z.filter, [&](int i) {
        const auto* plane = reinterpret_cast<const char*>(pass.planeOfInput[blockIdx.x * segmentLength + i]);
        return smoothingInput(__ldg(reinterpret_cast<const Voxel*>(plane + offset)));
    }).smoothInto(shared + thread, [](int i) { return i * linePitch; });
    __syncthreads();

    const int firstPlane = region.planes.begin + static_cast<int>(blockIdx.x) * segmentLength;
    const Range planes = planesOf(region.z, firstPlane);
    const int segment = thread / planes.size();
    const int plane = planes.begin + thread % planes.size();
    const float* line =
        shared + (plane - firstPlane + 1) * linePitch + smaller(segment, segments - 1) * segmentLength;
    LoadedSegment alongX(region.x.filter, [line](int i) { return line[i]; });
    __syncthreads();

    if (segment < segments) {
        float* results = shared + thread * segmentOutputs;
        alongX.smoothInto(results, [](int i) { return columnOfOutput(i); });
        region.x.forOutputsBeyondEnds((firstSegment + segment) * segmentLength, [=](int output, int edge) {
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
    const SmoothingRegion& region = step.region;
    const int firstZ = region.planes.begin + static_cast<int>(blockIdx.x) * 2 * groupCellPlanes;
    const int firstY = region.rows.begin + static_cast<int>(blockIdx.y) * segmentLength;
    const int segmentZ = (firstZ - region.planes.begin) / segmentLength;
    const Range stored = planesOf(region.z, region.planes.begin + segmentZ * segmentLength);
    const Range planes{larger(firstZ - 1, 0), smaller(firstZ + 2 * groupCellPlanes + 1, region.z.length)};

    if (static_cast<int>(threadIdx.x) < planes.size() * segmentOutputs) {
        const float* line = in.data + in.offset(segmentZ, blockIdx.z, firstY - region.rows.begin) +
                            (planes.begin - stored.begin) * segmentOutputs + threadIdx.x;
        float* results = smoothed + threadIdx.x;
        // A constant stride turns the addresses into immediates.
        const int stride = FullDepth ? segmentOutputs * segmentOutputs : in.rowFloats;
        LoadedSegment(region.y.filter, [=](int i) {
            return __ldg(line + std::int64_t{i} * stride);
        }).smoothInto(results, [](int i) { return i * groupPitch; });
        region.y.forOutputsBeyondEnds(
            firstY, [=](int output, int edge) { results[output * groupPitch] = results[edge * groupPitch]; });
    }
    __syncthreads();

    const int cellX = static_cast<int>(threadIdx.x) % cellsPerSegment;
    const int y = firstY + 2 * (static_cast<int>(threadIdx.x) / cellsPerSegment);
    if (y >= smaller(firstY + segmentLength, region.y.length)) {
        return;
    }
    const int x = static_cast<int>(blockIdx.z) * cellsPerSegment + cellX;
#pragma unroll
    for (int z = firstZ; z < firstZ + 2 * groupCellPlanes; z += 2) {
        if (z < region.z.length) {
            const auto at = [&](int dz, int dy, int dx) {
                const int plane = clampIndex(z + dz, region.z.length) - planes.begin;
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
    const SmoothingRegion& region = step.region;
    const int margins = region.x.inputCount() - segmentLength;
    const int widest = std::min(maxBrickSegments, (firstPassThreads - margins) / segmentLength);
    const int bricks = divideUp(out.segmentsX, widest);
    const int brickSegments = divideUp(out.segmentsX, bricks);
    const int threads = roundUp(brickSegments * segmentLength + margins, warpLanes);
    FirstPass<Voxel> pass{region, out, brickSegments, step.voxels.firstRow, step.voxels.rowStride, 0, {}};
    for (int input = 0; input < region.planes.size() - segmentLength + region.z.inputCount(); ++input) {
        pass.planeOfInput[input] =
            step.voxels.row(region.z.positionOfInput(region.planes.begin, input), pass.firstRow);
    }
    constexpr int maxBlocks = 65535;
    for (; pass.firstInputY < out.inputsY; pass.firstInputY += maxBlocks) {
        const dim3 blocks(region.planes.size() / segmentLength, bricks,
                          std::min(maxBlocks, out.inputsY - pass.firstInputY));
        smoothAlongZAndX<<<blocks, threads, 0, stream>>>(pass);
    }
}

} // namespace

std::size_t smoothingScratchBytes(const SmoothingRegion& region) {
    const int segments = std::min(segmentsPerLaunch, region.planes.size() / segmentLength);
    return HalfSmoothed(region, nullptr).offset(segments, 0, 0) * sizeof(float);
}

template <class Voxel>
void launch(const SmoothAndHalve<Voxel>& step, cudaStream_t stream) {
    const HalfSmoothed between(step.region, step.scratch);
    SmoothAndHalve<Voxel> part = step;
    for (int z = step.region.planes.begin; z < step.region.planes.end;
         z += segmentsPerLaunch * segmentLength) {
        part.region.planes = Range{z, z + segmentsPerLaunch * segmentLength}.clippedTo(step.region.planes);
        launchFirstPass(part, between, stream);
        const int planes = part.region.planes.clippedTo({0, step.region.z.length}).size();
        const dim3 blocks(divideUp(planes, 2 * groupCellPlanes), step.region.rows.size() / segmentLength,
                          between.segmentsX);
        const auto secondPass = step.region.z.length >= segmentOutputs ? smoothAlongYAndHalve<Voxel, true>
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
