#pragma once

#include "engine/base/run_control.h"
#include "engine/formats/apr/blosc_encoder.h"

#include <string>

namespace apr {

/// A one-dimensional dataset whose items are fetched as they are needed.
struct DatasetSource {
    /// Its full name in the file.
    std::string path;
    DatasetKind kind = DatasetKind::Values;
    std::size_t itemBytes = 1;
    std::uint64_t size = 0;
    /// Fills `out` from item `first` on. Called from many threads.
    std::function<void(std::uint64_t first, std::span<std::byte> out)> read;
    /// Where columns and values come from, for a card.
    const CellList* cells = nullptr;
    std::optional<int> channel = {};
    Effort effort = Effort::Thorough;

    [[nodiscard]] std::uint64_t chunkItems() const;
    [[nodiscard]] std::uint64_t chunkCount() const;
};

struct EncodedChunk {
    std::size_t dataset = 0;
    std::uint64_t firstItem = 0;
    Effort effort = Effort::Quick;
    /// A Blosc frame of a whole chunk; the last chunk is padded with zeros.
    std::span<const std::byte> frame = {};
    /// The CRC-32 and the size of the items, without padding.
    std::uint32_t checksum = 0;
    std::size_t rawBytes = 0;
};

/// Gives each dataset the least effort that, judged by a sample of the chunks, makes all of them together at
/// most 1% larger than Thorough does, or up to 2.5% where Quick is no smaller.
void chooseEfforts(std::span<DatasetSource> datasets, const RunControl& control);

/// Compresses all chunks, on the optional `card` or on all threads, and hands them to `store` one at a time,
/// those of each dataset in order.
void encodeChunks(std::span<const DatasetSource> datasets, CardEncoder* card,
                  const std::function<void(const EncodedChunk&)>& store, const RunControl& control);

/// The bytes of all frames, judged by a sample of them.
[[nodiscard]] double estimateEncodedBytes(std::span<const DatasetSource> datasets, const RunControl& control);

} // namespace apr
