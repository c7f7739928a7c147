#pragma once

#include <cstddef>
#include <optional>
#include <vector>

namespace apr {

/// How much of the machine a queue may use. None of it changes a result.
struct ResourceLimits {
    /// The cards to use; empty for all. One that is named twice gets twice the workers.
    std::vector<int> devices;
    /// By default, every core that the process may run on.
    std::optional<int> threads;
    /// For the whole process. By default, a share of the memory that is free.
    std::optional<std::size_t> memoryBytes;

    bool operator==(const ResourceLimits&) const = default;
};

} // namespace apr
