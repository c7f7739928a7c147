#pragma once

#include "tests/engine/formats/readers/tiff_builder.h"

/// Images in each format, for its own tests and as seeds for mutation. All hold the pattern and have the size
/// `exampleExtent` and voxels of 2 × 0.25 × 0.5 µm, unless said otherwise. Each returns the path to open.
namespace apr::test {

inline constexpr Place exampleExtent{2, 3, 4, exampleRows, exampleColumns};
inline constexpr const char* exampleVoxelSize = "2 0.25 0.5";

using Path = std::filesystem::path;

/// With `oneDirectory`, as Fiji writes files of over 4 GB.
Path writeImageJ(const Path& folder, bool oneDirectory);
Path writeShaped(const Path& folder);
/// `order` is the DimensionOrder without XY.
Path writeOmeTiff(const Path& folder, const std::string& order);
/// A file for each channel, c0.ome.tif and on, with the XML in `master`: the first of them or a companion
/// file.
Path writeOmeSet(const Path& folder, const std::string& master);
/// Without OME-XML, with square pixels of 0.5 µm and only the first `planes`.
Path writeMicroManager(const Path& folder, int planes);
/// Whose planes say nothing of their places, with one that was taken again, and no voxel size.
Path writeNdTiff(const Path& folder);
/// A fast stack with a fly-back frame.
Path writeScanImage(const Path& folder);
Path writeLsm(const Path& folder);
/// One channel: the z of the pattern, or with no `zDistance` its t.
Path writeMetaMorph(const Path& folder, std::uint32_t zDistance);

Path writeImaris(const Path& folder);
Path writeBigDataViewer(const Path& folder);

/// In the layout of bioformats2raw.
Path writeZarr2(const Path& folder);
/// One volume in raw chunks of `chunk`, without those that are all 0. A second of `levels` halves every axis.
Path writeSparseZarr(const Path& folder, Place extent, Place chunk, int levels, const Values& values);
/// With shards, and transposed chunks.
Path writeZarr3(const Path& folder);

} // namespace apr::test
