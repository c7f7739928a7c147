#pragma once

#include <cstddef>
#include <cstdint>

/// The figures by which jobs are placed. They decide speed and memory use, never a result.
namespace apr::cost {

/// From file to file, with all cores of a server busy.
inline constexpr double cpuVoxelsPerSecondPerThread = 100e6;
/// With a card, reading and compressing on the CPU are the limit.
inline constexpr double gpuVoxelsPerSecondPerThread = 400e6;
inline constexpr double mostGpuVoxelsPerSecond = 10e9;
/// Once per process.
inline constexpr double gpuStartSeconds = 0.4;
/// Per time point, for launches and waits.
inline constexpr double gpuLatencySeconds = 0.002;

/// So that one stack uploads while another computes and a third is compressed.
inline constexpr int workersPerCard = 3;
/// Stacks up to this size go faster side by side, a thread each, than one after another on all threads.
inline constexpr std::uint64_t smallStackVoxels = std::uint64_t{32} << 20;
/// From this many threads, a second large stack fills the gaps that the first one leaves.
inline constexpr int threadsForTwoLargeStacks = 8;

[[nodiscard]] constexpr int cpuStacksAtOnce(std::uint64_t voxels, int threads) {
    return voxels <= smallStackVoxels ? threads : threads >= threadsForTwoLargeStacks ? 2 : 1;
}

/// Of the memory that is free, unless the user sets a limit.
inline constexpr double defaultMemoryShare = 0.6;
/// Where the system does not say what is free.
inline constexpr std::size_t assumedFreeBytes = std::size_t{4} << 30;
/// A job waits for this much rather than being cut into bands beside another.
inline constexpr std::size_t comfortableBytes = std::size_t{2} << 30;
/// No job has a use for more than its least, these spare bytes, and this much per voxel of a time point.
inline constexpr std::size_t spareBytes = std::size_t{64} << 20;
inline constexpr std::size_t mostBytesPerVoxel = 24;
/// With a card, the host holds only the particles.
inline constexpr std::size_t mostHostBytesPerGpuVoxel = 4;
/// What a job's reader and writer need beside the conversion.
inline constexpr std::size_t bytesPerJob = std::size_t{8} << 20;
inline constexpr std::size_t bytesPerThread = std::size_t{4} << 20;
/// The host memory of CUDA itself. `auto` starts it only if the limit leaves twice that.
inline constexpr std::size_t gpuRuntimeBytes = std::size_t{300} << 20;

} // namespace apr::cost
