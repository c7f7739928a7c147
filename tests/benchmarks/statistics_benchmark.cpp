#include "engine/cuda/cuda_gpus.h"
#include "engine/cuda/statistics/cuda_statistics_plan.h"
#include "engine/formats/specimen/specimen.h"
#include "tests/benchmarks/machine_limits.h"
#include "tests/benchmarks/timing.h"

#include <fmt/format.h>

// Times the robust statistics of 2³⁰ values on the card, and of a part of them on the CPU.

namespace {

using namespace apr;

constexpr Shape shape{256, 2048, 2048};
constexpr Shape hostShape{32, 2048, 2048};
constexpr int repeats = 15;

double cardSeconds(const StatisticsTask& task, const void* values) {
    const cuda::Stream stream = cuda::makeStream();
    const cuda::DeviceBuffer results(task.itemCount() * sizeof(Moments));
    cuda::CudaStatisticsPlan plan(task);
    return benchmark::medianSeconds(repeats, [&] {
        plan.run(values, reinterpret_cast<Moments*>(results.data()), stream.get());
        cuda::check(cudaStreamSynchronize(stream.get()), "running the statistics");
    });
}

void timeOnCard(const MemoryVolume& part, double limit) {
    const VoxelType type = part.type();
    const std::size_t partBytes = hostShape.count() * bytesPerVoxel(type);
    const std::size_t bytes = shape.count() * bytesPerVoxel(type);
    const cuda::DeviceBuffer values(bytes);
    for (std::size_t first = 0; first < bytes; first += partBytes) {
        cuda::check(cudaMemcpy(values.data() + first, part.memory(), partBytes, cudaMemcpyHostToDevice),
                    "uploading");
    }
    const auto report = [&](const char* name, const StatisticsTask& task) {
        const double seconds = cardSeconds(task, values.data());
        const double rate = static_cast<double>(task.layout.shape.count() * bytesPerVoxel(type)) *
                            (task.rejection.rounds + 1) / seconds;
        fmt::print("{:8} card, {:22} {:8.3f} ms {:6.0f} GB/s {:4.0f}% of the card's bandwidth\n",
                   voxelTypeName(type), name, 1e3 * seconds, rate / 1e9, 100 * rate / limit);
    };
    const StridedLayout packed = StridedLayout::packed(type, shape);
    StridedLayout cropped = packed;
    cropped.shape.x -= 64;
    report("one pass", {packed, Batching::Whole, {}});
    report("one pass per plane", {packed, Batching::PerPlane, {}});
    report("one pass, cropped rows", {cropped, Batching::Whole, {}});
    report("two passes, rejecting", {packed, Batching::Whole, {3, 1}});
}

} // namespace

int main() {
    const bool hasCard = cudaGpus().count() > 0;
    const double limit = hasCard ? benchmark::measureCardLimits().memory : 0;
    for (const VoxelType type : {VoxelType::UInt8, VoxelType::UInt16, VoxelType::Float32}) {
        MemoryVolume part(hostShape, type);
        readInParallel(*makeSpecimen({.shape = hostShape, .type = type}), Box::whole(hostShape),
                       part.voxels<std::byte>().data());
        StatisticsPlan plan({StridedLayout::packed(type, hostShape), Batching::Whole, {}});
        const double seconds =
            benchmark::medianSeconds(repeats, [&] { static_cast<void>(plan.run(part.memory())); });
        fmt::print("{:8} CPU,  one pass {:.2f} Gvoxel/s\n", voxelTypeName(type),
                   hostShape.count() / seconds / 1e9);
        if (hasCard) {
            timeOnCard(part, limit);
        }
    }
}
