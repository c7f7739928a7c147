#pragma once

#include "engine/base/platform/input_file.h"

/// What a header may claim. docs/formats.md lists these for users.
namespace apr::readers::limits {

inline constexpr std::int64_t planes = 4'000'000;
inline constexpr std::int64_t axisLength = 1 << 24;
inline constexpr std::int64_t channels = 4096;
inline constexpr std::int64_t volumeVoxels = std::int64_t{1} << 46;
/// Of all channels and time points.
inline constexpr std::int64_t imageVoxels = volumeVoxels << 10;
inline constexpr std::int64_t omeFiles = 200'000;
inline constexpr int series = 65'536;
/// Time points times channels, where each has an HDF5 dataset of its own.
inline constexpr std::int64_t datasets = 50'000;
/// A decoded strip, tile or chunk.
inline constexpr std::int64_t chunkBytes = std::int64_t{2} << 30;
inline constexpr std::int64_t textBytes = InputFile::mostTextBytes;
/// An XML document's text, the parser's copy of it, and its tree.
inline constexpr std::int64_t parsedXmlBytes = 144 << 20;
inline constexpr std::int64_t jsonBytes = 16 << 20;
inline constexpr std::int64_t jsonItems = 500'000;

} // namespace apr::readers::limits
