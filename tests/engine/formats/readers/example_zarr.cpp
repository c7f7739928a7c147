#include "tests/engine/formats/readers/examples.h"

#include <fmt/format.h>
#include <libdeflate.h>

namespace apr::test {
namespace {

constexpr Place chunk{1, 1, 2, 4, 4};

const std::string imageAttributes = R"({"multiscales": [{
  "axes": [{"name": "t", "type": "time", "unit": "minute"}, {"name": "c", "type": "channel"},
           {"name": "z", "unit": "micrometer"}, {"name": "y", "unit": "nanometer"}, {"name": "x", "unit": "micrometer"}],
  "datasets": [{"path": "full", "coordinateTransformations": [{"type": "scale", "scale": [1.5, 1, 1, 250, 0.5]},
                                                              {"type": "translation", "translation": [0, 0, 3, 0, 7]}]}],
  "coordinateTransformations": [{"type": "scale", "scale": [1, 1, 2, 1, 1]}]}],
  "omero": {"channels": [{"label": "DAPI", "color": "0000FF", "window": {"start": 0, "end": 65535}},
    {"label": "GFP", "window": {"min": 0, "max": 65535, "start": 5, "end": 900}}, {}]}})";

std::string encodeChunk(Place position, const std::string& order,
                        decltype(libdeflate_zlib_compress) compress) {
    std::string voxels;
    for (const Place& inner : placesInOrder(order, chunk)) {
        voxels += bytesOf(static_cast<std::uint16_t>(
            patternAt({position.t, position.c, position.z * chunk.z + inner.z, position.y * chunk.y + inner.y,
                       position.x * chunk.x + inner.x})));
    }
    std::string encoded(voxels.size() + 100, '\0');
    libdeflate_compressor* compressor = libdeflate_alloc_compressor(1);
    encoded.resize(compress(compressor, voxels.data(), voxels.size(), encoded.data(), encoded.size()));
    libdeflate_free_compressor(compressor);
    return encoded;
}

std::uint32_t crc32c(const std::string& bytes) {
    std::uint32_t crc = ~0U;
    for (const unsigned char byte : bytes) {
        crc ^= byte;
        for (int bit = 0; bit < 8; ++bit) {
            crc = (crc & 1) != 0 ? crc >> 1 ^ 0x82F63B78U : crc >> 1;
        }
    }
    return ~crc;
}

} // namespace

Path writeZarr2(const Path& folder) {
    const Path root = folder / "plate.ome.zarr";
    writeFile(root / ".zattrs", R"({"bioformats2raw.layout": 3})");
    writeFile(root / "OME/METADATA.ome.xml", R"(<OME><Image Name="well"><Pixels/></Image></OME>)");
    writeFile(root / "0/.zattrs", imageAttributes);
    writeFile(root / "0/full/.zarray",
              R"({"zarr_format": 2, "shape": [2, 3, 4, 6, 9], "chunks": [1, 1, 2, 4, 4],
        "dtype": "<u2", "order": "C", "compressor": {"id": "zlib"}, "filters": null, "fill_value": 5})");
    for (const Place& at : placesInOrder("TCZYX", {2, 3, 2, 2, 3})) {
        writeFile(root / fmt::format("0/full/{}.{}.{}.{}.{}", at.t, at.c, at.z, at.y, at.x),
                  encodeChunk(at, "ZYX", libdeflate_zlib_compress));
    }
    return root;
}

Path writeSparseZarr(const Path& folder, Place extent, Place chunkShape, int levels, const Values& values) {
    const Path root = folder / "sparse.zarr";
    std::filesystem::remove_all(root);
    writeFile(
        root / ".zattrs",
        fmt::format(R"({{"multiscales": [{{"axes": ["z", "y", "x"], "datasets": [{{"path": "0"}}{}]}}]}})",
                    levels > 1 ? R"(, {"path": "1"})" : ""));
    for (int level = 0; level < levels; ++level) {
        const Place size{1, 1, extent.z >> level, extent.y >> level, extent.x >> level};
        writeFile(root / std::to_string(level) / ".zarray",
                  fmt::format(
                      R"({{"shape": [{}, {}, {}], "chunks": [{}, {}, {}], "dtype": "<u2", "fill_value": 0}})",
                      size.z, size.y, size.x, chunkShape.z, chunkShape.y, chunkShape.x));
        for (const Place& at :
             placesInOrder("ZYX", {1, 1, divideUp(size.z, chunkShape.z), divideUp(size.y, chunkShape.y),
                                   divideUp(size.x, chunkShape.x)})) {
            std::string bytes;
            for (const Place& inner : placesInOrder("ZYX", chunkShape)) {
                bytes += bytesOf(static_cast<std::uint16_t>(values(
                    {0, 0, (at.z * chunkShape.z + inner.z) << level, (at.y * chunkShape.y + inner.y) << level,
                     (at.x * chunkShape.x + inner.x) << level})));
            }
            if (bytes.find_first_not_of('\0') != std::string::npos) {
                writeFile(root / fmt::format("{}/{}/{}/{}", level, at.z, at.y, at.x), bytes);
            }
        }
    }
    return root;
}

Path writeZarr3(const Path& folder) {
    const Path root = folder / "sharded.zarr";
    writeFile(root / "zarr.json",
              R"({"zarr_format": 3, "node_type": "group", "attributes": {"ome": )" + imageAttributes + "}}");
    writeFile(root / "full/zarr.json", R"({"zarr_format": 3, "node_type": "array", "shape": [2, 3, 4, 6, 9],
        "data_type": "uint16", "fill_value": 5, "chunk_key_encoding": {"name": "default"},
        "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [1, 1, 4, 8, 8]}},
        "codecs": [{"name": "sharding_indexed", "configuration": {"chunk_shape": [1, 1, 2, 4, 4],
            "codecs": [{"name": "transpose", "configuration": {"order": [0, 1, 4, 2, 3]}}, {"name": "bytes"}, {"name": "gzip"}],
            "index_codecs": [{"name": "bytes"}, {"name": "crc32c"}]}}]})");
    for (const Place& shard : placesInOrder("TCX", {2, 3, 1, 1, 2})) {
        std::string data;
        std::string index;
        for (const Place& inner : placesInOrder("ZYX", {1, 1, 2, 2, 2})) {
            const std::string encoded = encodeChunk(
                {shard.t, shard.c, inner.z, inner.y, 2 * shard.x + inner.x}, "XZY", libdeflate_gzip_compress);
            index += bytesOf(std::uint64_t{data.size()}, std::uint64_t{encoded.size()});
            data += encoded;
        }
        writeFile(root / fmt::format("full/c/{}/{}/0/0/{}", shard.t, shard.c, shard.x),
                  data + index + bytesOf(crc32c(index)));
    }
    return root;
}

} // namespace apr::test
