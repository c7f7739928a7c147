#pragma once

#include <cstddef>
#include <memory>

namespace apr {

/// Uninitialised memory, aligned to a cache line. Large buffers use huge pages, which are several times
/// cheaper to touch first, and go back to the system when freed. Throws MemoryError.
class HostBuffer {
public:
    static constexpr std::size_t hugePageBytes = std::size_t{2} << 20;

    HostBuffer() = default;
    explicit HostBuffer(std::size_t bytes);

    /// What a buffer of `bytes` really takes.
    [[nodiscard]] static std::size_t footprint(std::size_t bytes);

    [[nodiscard]] std::byte* data() const { return m_data.get(); }
    [[nodiscard]] std::size_t size() const { return m_data ? m_data.get_deleter().bytes : 0; }

    template <class Item>
    [[nodiscard]] Item* as() const {
        return reinterpret_cast<Item*>(data());
    }

    /// Makes room for `bytes`; the contents are lost if it has to grow.
    void reserve(std::size_t bytes);

    /// Has the system supply its pages now, on all threads, rather than one by one at their first use.
    void touchPages();

private:
    struct Release {
        std::size_t bytes;
        void operator()(std::byte* data) const;
    };
    std::unique_ptr<std::byte, Release> m_data{nullptr, Release{0}};
};

/// A memcpy on all threads, which share the cost of touching fresh pages.
void copyInParallel(const std::byte* source, std::size_t bytes, std::byte* destination);

} // namespace apr
