#pragma once

#include <string>

namespace apr {

class Backend {
public:
    virtual ~Backend() = default;
    /// "CPU", or the name of the card.
    [[nodiscard]] virtual std::string name() const = 0;
    [[nodiscard]] virtual bool isGpu() const = 0;
    /// Frees the buffers that are kept for the next stack.
    virtual void releaseIdleMemory() = 0;
};

} // namespace apr
