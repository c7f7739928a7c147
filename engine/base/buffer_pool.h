#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>

namespace apr {

/// Keeps freed buffers for the next request of the same size, and never holds more than was once in use
/// together. `Buffer` is built from a byte count and has data(). Any thread may use it.
template <class Buffer>
class BufferPool {
public:
    /// The result must not outlive the pool. If no idle buffer fits, `bytesToFree` of them are freed first.
    [[nodiscard]] std::unique_ptr<std::byte, std::function<void(std::byte*)>>
    allocate(std::size_t bytes, std::size_t bytesToFree = SIZE_MAX) {
        const std::scoped_lock lock(m_mutex);
        auto node = m_idle.extract(bytes);
        if (node.empty()) {
            for (std::size_t freed = 0; freed < bytesToFree && !m_idle.empty();
                 m_idle.erase(m_idle.begin())) {
                freed += m_idle.begin()->first;
            }
            node = m_idle.extract(m_idle.emplace(bytes, Buffer(bytes)));
        }
        const auto held = std::make_shared<decltype(node)>(std::move(node));
        return {held->mapped().data(), [this, held](std::byte*) {
                    const std::scoped_lock giving(m_mutex);
                    m_idle.insert(std::move(*held));
                }};
    }

    void releaseIdle() {
        const std::scoped_lock lock(m_mutex);
        m_idle.clear();
    }

    [[nodiscard]] std::size_t idleBytes() const {
        const std::scoped_lock lock(m_mutex);
        std::size_t total = 0;
        for (const auto& [bytes, buffer] : m_idle) {
            total += bytes;
        }
        return total;
    }

private:
    mutable std::mutex m_mutex;
    std::multimap<std::size_t, Buffer> m_idle;
};

} // namespace apr
