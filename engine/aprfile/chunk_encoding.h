#pragma once

#include "engine/core/run_control.h"

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace apr {

/// Decides how a dataset is compressed.
enum class DatasetKind : std::uint8_t { RowEnds, Columns, Values };

/// A one-dimensional dataset whose items are fetched as they are needed.
struct DatasetSource {
    /// Its full name in the file.
    std::string path;
    DatasetKind kind = DatasetKind::Values;
    std::size_t itemBytes = 1;
    std::uint64_t size = 0;
    /// Fills `out` from item `first` on. Called from many threads.
    std::function<void(std::uint64_t first, std::span<std::byte> out)> read;

    [[nodiscard]] std::uint64_t chunkItems() const;
    [[nodiscard]] std::uint64_t chunkCount() const;
    /// The parameters of HDF5's Blosc filter that describe the chunks.
    [[nodiscard]] std::vector<unsigned> filterValues() const;
};

struct EncodedChunk {
    std::size_t dataset = 0;
    std::uint64_t firstItem = 0;
    /// A Blosc frame of a whole chunk; the last chunk is padded with zeros.
    std::vector<std::byte> frame;
    /// The CRC-32 and the size of the items, without padding.
    std::uint32_t checksum = 0;
    std::size_t rawBytes = 0;
};

/// Compresses chunks on all threads and hands them to `store` in order, one at a time.
/// A dataset with more than `chunkLimit` chunks gives that many, evenly spread.
void encodeChunks(std::span<const DatasetSource> datasets,
                  const std::function<void(const EncodedChunk&)>& store, const RunControl& control,
                  std::uint64_t chunkLimit = UINT64_MAX);

} // namespace apr
