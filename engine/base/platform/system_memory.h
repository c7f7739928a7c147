#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>

namespace apr {

/// What this process holds in memory now; 0 if the system does not say.
[[nodiscard]] std::size_t residentBytes();

/// What Slurm has given this job on this machine, whether or not anything enforces it; empty outside a job.
[[nodiscard]] std::optional<std::size_t> grantedBytes();

/// What it could still take, within the limits of its control groups; empty if the system does not say.
/// `root` holds the folders proc and sys.
[[nodiscard]] std::optional<std::size_t> availableBytes(const std::filesystem::path& root = "/");

/// Lets each thread's heap keep about 4 MB that were freed. Otherwise every small task gives its pages back
/// to the system and faults them in again, and the threads queue for the address space.
void keepFreedHeap();
/// The opposite, for the rest of the process: a freed block of a chunk's size goes back to the system at
/// once, where it would otherwise leave a hole in the heap.
void returnFreedBlocks();

} // namespace apr
