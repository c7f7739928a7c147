#include "engine/formats/readers/n5/n5_array.h"

#include "engine/formats/readers/array/byte_order.h"
#include "engine/formats/readers/limits.h"
#include "engine/formats/readers/zarr/zarr_array.h"

#include <fmt/ranges.h>

namespace apr::readers {
namespace fs = std::filesystem;
namespace {

Index reversed(const Index& index) {
    return {index.rbegin(), index.rend()};
}

ElementType typeNamed(const std::string& name) {
    using Kind = ElementType::Kind;
    for (const Kind kind : {Kind::Unsigned, Kind::Signed, Kind::Float}) {
        for (const int bytes : {1, 2, 4, 8}) {
            if (const ElementType type{kind, bytes, std::endian::big};
                type.isSupported() && type.name() == name) {
                return type;
            }
        }
    }
    fail("its type of data, \"{}\", is not supported", name);
}

std::vector<Codec> codecsOf(const Json& attributes) {
    const Json& compression = member(attributes, "compression");
    const std::string name =
        textOf(compression.isNull() ? member(attributes, "compressionType") : member(compression, "type"));
    if (name == "raw") {
        return {};
    }
    const std::map<std::string, Codec> known{
        {"gzip", member(compression, "useZlib") == true ? codecs::zlib : codecs::gzip},
        {"blosc", codecs::blosc},
        {"zstd", codecs::zstd}};
    if (!known.contains(name)) {
        fail("it uses the N5 compression \"{}\", which is not supported: save it with gzip, Zstandard or "
             "Blosc",
             name);
    }
    return {known.at(name)};
}

} // namespace

N5Array::N5Array(fs::path folder, const Json& attributes, std::shared_ptr<ChunkCache> cache,
                 std::int64_t owner)
    : m_folder(std::move(folder)),
      m_type(typeNamed(textOf(member(attributes, "dataType")))),
      m_codecs(codecsOf(attributes)),
      m_census{this,
               m_type.voxelType(),
               reversed(integersOf(member(attributes, "dimensions"), "list of dimensions")),
               reversed(integersOf(member(attributes, "blockSize"), "block size")),
               {},
               {}},
      m_cache(std::move(cache)),
      m_owner(owner) {
    constexpr std::size_t mostAxes = 32;
    const Index& chunk = m_census.chunk;
    if (shape().empty() || shape().size() > mostAxes || product(shape()) == 0 ||
        product(shape()) > limits::imageVoxels) {
        fail("it claims a size of {}, which is empty or past the limits", lengthsText(shape()));
    }
    if (chunk.size() != shape().size() || product(chunk) == 0 ||
        PackedArray(chunk, m_type).bytes() > limits::chunkBytes) {
        fail("its chunks of {} do not fit its shape, or are past the limits", lengthsText(chunk));
    }
    const Index grid = m_census.grid();
    for (const std::int64_t number : listChunkFiles(ZarrStore(m_folder), m_folder, "", "/", reversed(grid))) {
        m_census.stored.push_back(ravel(reversed(unravel(number, reversed(grid))), grid));
    }
    std::ranges::sort(m_census.stored);
}

void N5Array::read(const Region& region) const {
    forEachChunkInParallel(shape(), m_census.chunk, region, [this](const ChunkPart& part) {
        const std::string key = fmt::to_string(fmt::join(reversed(part.position), "/"));
        try {
            readChunk(m_folder / key, part);
        } catch (const MemoryError&) {
            throw;
        } catch (const std::runtime_error& failure) {
            fail("{}, in {}", failure.what(), key);
        }
    });
}

void N5Array::readChunk(const fs::path& path, const ChunkPart& part) const {
    if (!m_census.holds(part.number)) {
        if (fs::exists(path)) {
            fail("it is still being written");
        }
        PackedArray(m_census.chunk, m_type).fillWithZeros(part.region);
        return;
    }
    // A header gives the chunk's own shape, since writers may cut those at the edge short.
    const InputFile file(path);
    const std::size_t rank = shape().size();
    const std::string header = file.head(4 + 4 * rank);
    if (numberAt<std::uint16_t>(header, 0, std::endian::big) != 0) {
        fail("a chunk is of variable length, as in label multisets, which is not supported");
    }
    Index stored(rank);
    for (std::size_t axis = 0; axis < rank; ++axis) {
        stored[axis] = numberAt<std::uint32_t>(header, 4 * (rank - axis), std::endian::big);
        const std::int64_t side = m_census.chunk[axis];
        if (stored[axis] > side ||
            stored[axis] < std::min(side, shape()[axis] - part.position[axis] * side)) {
            failOnDamagedChunk();
        }
    }
    const PackedArray packed(stored, m_type);
    const auto bytes = static_cast<std::int64_t>(file.size() - header.size());
    if (numberAt<std::uint16_t>(header, 2, std::endian::big) != rank ||
        (m_codecs.empty() ? bytes != packed.bytes() : bytes > 2 * packed.bytes() + 4096)) {
        failOnDamagedChunk();
    }
    if (m_codecs.empty()) {
        packed.read(file, header.size(), part.region);
        return;
    }
    requirePlausibleChunk(packed.bytes(), bytes);
    if (part.region.isPrefetch()) {
        file.prefetch(header.size(), bytes);
    }
    m_cache->read(m_owner, packed, part, [&](std::span<std::byte> out) {
        decodeChunk(m_codecs, readBytes(file, header.size(), bytes).span(), out);
    });
}

} // namespace apr::readers
