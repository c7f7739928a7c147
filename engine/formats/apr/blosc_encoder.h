#pragma once

#include "engine/base/card_encoder.h"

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
    /// Our own encoder, which looks only for what repeats in noisy particles. It takes whole chunks of
    /// columns
    /// or values.
    Tailored,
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
    static constexpr std::size_t headerBytes = 20;

    BloscEncoder();
    ~BloscEncoder();

    /// Valid until the next call. Throws MemoryError.
    [[nodiscard]] std::span<const std::byte> encode(std::span<const std::byte> items, std::size_t itemBytes,
                                                    DatasetKind kind, Effort effort);

    /// What Effort::Tailored looks for in each byte of an item.
    [[nodiscard]] static std::array<Search, 4> searchesFor(DatasetKind kind);
    /// Completes a frame whose streams are in place.
    static void writeHeader(std::span<std::byte> frame, std::size_t items, std::size_t itemBytes);
    /// Whether `frame` has the header that it writes before a stream for each byte of an item.
    [[nodiscard]] static bool madeSplitFrame(std::span<const std::byte> frame, std::size_t items,
                                             std::size_t itemBytes);
    /// The parameters of HDF5's Blosc filter for such frames.
    [[nodiscard]] static std::vector<unsigned> filterValues(std::size_t itemBytes, std::size_t chunkBytes);

private:
    struct Tailored;

    void appendSearched(std::span<const std::byte> items, std::size_t itemBytes);
    void appendTailored(std::span<const std::byte> items, std::size_t itemBytes, DatasetKind kind);
    void append(std::span<const std::byte> stream);

    std::unique_ptr<ZSTD_CCtx_s, std::size_t (*)(ZSTD_CCtx_s*)> m_context;
    std::unique_ptr<Tailored> m_tailored;
    std::vector<std::byte> m_shuffled;
    std::vector<std::byte> m_compressed;
    std::vector<std::byte> m_frame;
};

} // namespace apr
