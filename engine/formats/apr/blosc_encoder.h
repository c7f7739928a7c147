#pragma once

#include "engine/base/host_buffer.h"

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

struct ZSTD_CCtx_s;

namespace apr {

/// What a dataset holds, which decides how best to search it for repeats.
enum class DatasetKind : std::uint8_t { RowEnds, Columns, Values };

/// From the quickest to the slowest.
enum class Effort : std::uint8_t {
    /// For noisy data: searches neither the lowest bytes of values, which do not repeat, nor the higher bytes
    /// of
    /// any item, which only come in runs.
    Runs,
    /// A short search, at four times the speed of Thorough.
    Quick,
    /// Searches as hard as LibAPR does.
    Thorough
};

/// Makes Blosc 1 frames with byte shuffle and zstd. Blosc's own encoder offers only zstd's levels; choosing
/// the search for each kind of data is several times faster, and zstd's checksum lets every reader of the
/// file notice damage. For one thread.
class BloscEncoder {
public:
    BloscEncoder();

    /// Valid until the next call. Throws MemoryError.
    [[nodiscard]] std::span<const std::byte> encode(std::span<const std::byte> items, std::size_t itemBytes,
                                                    DatasetKind kind, Effort effort);

    /// The parameters of HDF5's Blosc filter for such frames.
    [[nodiscard]] static std::vector<unsigned> filterValues(std::size_t itemBytes, std::size_t chunkBytes);

private:
    enum class Matches : std::uint8_t { None, Runs, Searched };

    std::size_t appendStream(std::span<const std::byte> stream, Matches matches, std::size_t offset);

    std::unique_ptr<ZSTD_CCtx_s, std::size_t (*)(ZSTD_CCtx_s*)> m_context;
    std::vector<std::byte> m_shuffled;
    std::vector<std::byte> m_frame;
    HostBuffer m_sequences;
};

} // namespace apr
