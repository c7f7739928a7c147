#pragma once

#include "engine/formats/readers/array/packed_array.h"

namespace apr::readers {

using ByteView = std::span<const std::byte>;

/// Undoes one step of a chunk's encoding into `out`, and returns how many bytes that gave.
/// It fails on damaged data and on a result that does not fit.
using Codec = std::function<std::size_t(ByteView in, std::span<std::byte> out)>;

/// Applies `codecs` in turn. The result has to fill `out` exactly.
void decodeChunk(std::span<const Codec> codecs, ByteView stored, std::span<std::byte> out);

[[noreturn]] void failOnDamagedChunk();

namespace codecs {

std::size_t copy(ByteView in, std::span<std::byte> out);
std::size_t blosc(ByteView in, std::span<std::byte> out);
std::size_t zlib(ByteView in, std::span<std::byte> out);
std::size_t gzip(ByteView in, std::span<std::byte> out);
std::size_t zstd(ByteView in, std::span<std::byte> out);
/// A bare block, which has to fill `out`.
std::size_t lz4Block(ByteView in, std::span<std::byte> out);
/// Puts back together the bytes of each element.
[[nodiscard]] Codec unshuffle(std::size_t elementBytes);

} // namespace codecs
} // namespace apr::readers
