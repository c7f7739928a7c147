#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

struct ZSTD_CCtx_s;

namespace apr {

/// What a dataset holds, which decides how best to search it for repeats.
enum class DatasetKind : std::uint8_t { RowEnds, Columns, Values };

enum class Effort : std::uint8_t {
    /// As small as Thorough on noisy values, at four times the speed.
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
    std::size_t appendStream(std::span<const std::byte> stream, std::size_t offset);

    std::unique_ptr<ZSTD_CCtx_s, std::size_t (*)(ZSTD_CCtx_s*)> m_context;
    std::vector<std::byte> m_shuffled;
    std::vector<std::byte> m_frame;
};

} // namespace apr
