#pragma once

#include "engine/base/host_buffer.h"

#include <span>
#include <vector>

namespace apr {

/// Compresses to zlib streams with ISA-L, which is three times as fast as libdeflate on reconstructions.
/// For one thread.
class Deflater {
public:
    /// The most that deflate() makes of `bytes`.
    [[nodiscard]] static constexpr std::size_t bound(std::size_t bytes) { return bytes + bytes / 1024 + 32; }

    /// Compresses under 4 GB to `out`, which has room for bound() bytes, and returns the part that it used.
    std::span<std::byte> deflate(std::span<const std::byte> bytes, std::byte* out);

private:
    HostBuffer m_scratch;
};

/// The same, once.
[[nodiscard]] std::vector<std::byte> deflated(std::span<const std::byte> bytes);

} // namespace apr
