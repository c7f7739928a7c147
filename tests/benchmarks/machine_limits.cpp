#include "tests/benchmarks/machine_limits.h"

#include "engine/base/host_buffer.h"
#include "tests/benchmarks/timing.h"

#ifdef APR_WITH_CUDA
#include "engine/cuda/resources.h"
#endif

namespace apr::benchmark {
namespace {

constexpr std::size_t copiedBytes = std::size_t{512} << 20;
constexpr int repeats = 3;

} // namespace

MachineLimits measureHostLimits() {
    const HostBuffer first(copiedBytes);
    const HostBuffer second(copiedBytes);
    const auto thereAndBack = [&] {
        copyInParallel(first.data(), copiedBytes, second.data());
        copyInParallel(second.data(), copiedBytes, first.data());
    };
    return {4 * copiedBytes / medianSeconds(repeats, thereAndBack), 0};
}

MachineLimits measureCardLimits() {
#ifdef APR_WITH_CUDA
    const cuda::Stream stream = cuda::makeStream();
    const cuda::DeviceBuffer destination(copiedBytes);
    const auto rateFrom = [&](const auto& source) {
        return copiedBytes / medianSeconds(repeats, [&] {
                   cuda::copyRows(destination.data(), 0, source.data(), 0, copiedBytes, 1, stream.get());
                   cuda::check(cudaStreamSynchronize(stream.get()), "copying");
               });
    };
    return {2 * rateFrom(cuda::DeviceBuffer(copiedBytes)), rateFrom(cuda::PinnedBuffer(copiedBytes))};
#else
    return {};
#endif
}

} // namespace apr::benchmark
