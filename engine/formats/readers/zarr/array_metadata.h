#pragma once

#include "engine/formats/readers/array/codecs.h"
#include "engine/formats/readers/text/json.h"

namespace apr::readers {

/// Several chunks in one file, with an index of their offsets and sizes.
struct ShardFormat {
    Index shape;
    bool indexFirst = false;
    std::endian indexOrder = std::endian::little;
    bool indexHasChecksum = false;
};

/// How a Zarr array, of version 2 or 3, is stored.
struct ZarrMetadata {
    /// Fails on what is not supported, and names it.
    explicit ZarrMetadata(const Json& json);

    Index shape;
    /// The unit that is encoded.
    Index chunk;
    /// The axes of a chunk from the slowest in storage to the fastest.
    Index order;
    ElementType type;
    /// What the chunks that are not stored consist of.
    double fillValue = 0;
    /// In the order of decoding.
    std::vector<Codec> codecs;
    std::optional<ShardFormat> shard;
    std::string keyPrefix;
    std::string keySeparator;
};

/// Checks and removes the CRC-32C at the end.
std::size_t checkCrc32c(ByteView in, std::span<std::byte> out);

} // namespace apr::readers
