#pragma once

#include "engine/pipeline/backend.h"

#include <map>

namespace apr {

/// Keeps freed buffers for the next request of the same size, so stacks of one shape reuse them. A request
/// of a new size frees all idle ones first: the pool never holds more than was once in use together.
/// `Buffer` is built from a byte count and has data().
template <class Buffer>
class BufferPool {
public:
    [[nodiscard]] BackendMemory allocate(std::size_t bytes) {
        auto node = m_idle.extract(bytes);
        if (node.empty()) {
            releaseIdle();
            node = m_idle.extract(m_idle.emplace(bytes, Buffer(bytes)));
        }
        std::byte* data = node.mapped().data();
        auto held = std::make_shared<decltype(node)>(std::move(node));
        return {data, [this, held](std::byte*) { m_idle.insert(std::move(*held)); }};
    }

    void releaseIdle() { m_idle.clear(); }

    [[nodiscard]] std::size_t idleBytes() const {
        std::size_t total = 0;
        for (const auto& [bytes, buffer] : m_idle) {
            total += bytes;
        }
        return total;
    }

private:
    std::multimap<std::size_t, Buffer> m_idle;
};

} // namespace apr
