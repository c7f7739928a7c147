#pragma once

#include "engine/cuda/resources.h"

#include <array>

namespace apr::cuda {

/// Fetches a card's memory through two pinned buffers: one fills while all threads empty the other.
class Downloader {
public:
    static constexpr std::size_t pinnedBytes = std::size_t{8} << 20;

    /// Copies `rows` rows, `strideBytes` apart, to packed memory, after what is queued on `stream`.
    void download(const std::byte* source, std::size_t rowBytes, std::size_t rows, std::size_t strideBytes,
                  std::byte* host, cudaStream_t stream);

private:
    PinnedBuffer m_staging{pinnedBytes};
    std::array<Event, 2> m_arrived{makeEvent(), makeEvent()};
};

} // namespace apr::cuda
