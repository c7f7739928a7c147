#pragma once

#include "engine/core/host_buffer.h"

#include <span>

namespace apr {

/// Compresses to zlib streams with ISA-L, which is three times as fast as libdeflate on reconstructions.
/// For one thread.
class StripDeflater {
public:
    /// The most that deflate() makes of `bytes`.
    [[nodiscard]] static constexpr std::size_t bound(std::size_t bytes) { return bytes + bytes / 1024 + 32; }

    /// Returns the stream, which starts at `out`. That has room for the bound of `strip`, which is under 4
    /// GB.
    std::span<std::byte> deflate(std::span<std::byte> strip, std::byte* out);

private:
    HostBuffer m_scratch;
};

} // namespace apr
