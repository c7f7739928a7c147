#include "engine/formats/readers/zarr/array_metadata.h"

#include "engine/formats/readers/array/axes.h"
#include "engine/formats/readers/array/byte_order.h"
#include "engine/formats/readers/limits.h"
#include "engine/formats/readers/read_failure.h"
#include "engine/formats/readers/text/plain_text.h"

#include <isa-l/crc.h>

#include <charconv>
#include <numeric>
#include <utility>

namespace apr::readers {
namespace {

using Kind = ElementType::Kind;

/// "<u2" in version 2, "uint16" in version 3.
ElementType parseType(const std::string& name) {
    if (name == "bool" || name == "|b1") {
        return {};
    }
    for (const auto& [kind, letter] :
         {std::pair{Kind::Unsigned, 'u'}, {Kind::Signed, 'i'}, {Kind::Float, 'f'}}) {
        for (const int bytes : {1, 2, 4, 8}) {
            const ElementType type{kind, bytes,
                                   name.starts_with('>') ? std::endian::big : std::endian::little};
            const bool numpy = name.size() == 3 && name[1] == letter && name[2] == '0' + bytes;
            if (type.isSupported() && (numpy || name == type.name())) {
                return type;
            }
        }
    }
    fail("its type of data, \"{}\", is not supported", name);
}

double parseFillValue(const Json& value, ElementType type) {
    const std::string text = textOf(value);
    if (text.starts_with("0x") && type.kind == Kind::Float) {
        std::uint64_t bits = 0;
        std::from_chars(text.data() + 2, text.data() + text.size(), bits, 16);
        std::array<std::byte, 8> element{};
        storeInteger(bits, type.bytes, element.data());
        float voxel = 0;
        convertElements({type.kind, type.bytes}, element.data(), 0, reinterpret_cast<std::byte*>(&voxel), 0,
                        1);
        return voxel;
    }
    // This reads "NaN", "Infinity" and "-Infinity".
    double special = value == true ? 1 : 0;
    std::from_chars(text.data(), text.data() + text.size(), special);
    return value.isNumeric() ? value.asDouble() : special;
}

/// numcodecs puts the decoded size before the block.
std::size_t decodeSizedLz4(ByteView in, std::span<std::byte> out) {
    const std::size_t bytes = std::min<std::size_t>(numberAt<std::uint32_t>(in, 0), out.size());
    return codecs::lz4Block(in.subspan(4), out.first(bytes));
}

Codec codecNamed(std::string_view name, const Json& settings) {
    name.remove_prefix(name.starts_with("numcodecs.") ? name.find('.') + 1 : 0);
    const std::map<std::string_view, Codec> known{{"blosc", codecs::blosc}, {"zlib", codecs::zlib},
                                                  {"gzip", codecs::gzip},   {"zstd", codecs::zstd},
                                                  {"lz4", decodeSizedLz4},  {"crc32c", checkCrc32c}};
    if (name == "shuffle") {
        return codecs::unshuffle(static_cast<std::size_t>(
            std::clamp(numberOf(member(settings, "elementsize")).value_or(4), 1.0, 256.0)));
    }
    if (!known.contains(name)) {
        fail("it uses the Zarr codec \"{}\", which is not supported: save it with Blosc, Zstandard or gzip",
             name);
    }
    return known.at(name);
}

void readVersion2(ZarrMetadata& array, const Json& json) {
    array.type = parseType(textOf(member(json, "dtype")));
    array.chunk = integersOf(member(json, "chunks"), "chunk shape");
    if (member(json, "order") == "F") {
        std::ranges::reverse(array.order);
    }
    for (const Json& filter : member(json, "filters")) {
        array.codecs.push_back(codecNamed(textOf(member(filter, "id")), filter));
    }
    if (const Json& compressor = member(json, "compressor"); !compressor.isNull()) {
        array.codecs.push_back(codecNamed(textOf(member(compressor, "id")), compressor));
    }
    array.keySeparator = member(json, "dimension_separator") == "/" ? "/" : ".";
}

std::string nameOf(const Json& codec) {
    return textOf(codec.isString() ? codec : member(codec, "name"));
}

std::endian endianOf(const Json& codec) {
    return member(member(codec, "configuration"), "endian") == "big" ? std::endian::big : std::endian::little;
}

void transpose(Index& order, const Json& settings) {
    Index permutation = integersOf(member(settings, "order"), "transpose order");
    if (!std::ranges::is_permutation(permutation, order)) {
        fail("its transpose order does not list each axis once");
    }
    for (std::int64_t& axis : permutation) {
        axis = order[axis];
    }
    order = permutation;
}

void readCodecs(ZarrMetadata& array, const Json& list);

void readSharding(ZarrMetadata& array, const Json& settings) {
    ShardFormat& shard = array.shard.emplace();
    shard.shape = std::exchange(array.chunk, integersOf(member(settings, "chunk_shape"), "chunk shape"));
    shard.indexFirst = member(settings, "index_location") == "start";
    for (const Json& codec : member(settings, "index_codecs")) {
        if (nameOf(codec) == "bytes") {
            shard.indexOrder = endianOf(codec);
        } else if (nameOf(codec) != "crc32c" || std::exchange(shard.indexHasChecksum, true)) {
            fail("the index of its shards uses the codec \"{}\", which is not supported", nameOf(codec));
        }
    }
    readCodecs(array, member(settings, "codecs"));
}

void readCodecs(ZarrMetadata& array, const Json& list) {
    for (const Json& codec : list) {
        const std::string name = nameOf(codec);
        const Json& settings = member(codec, "configuration");
        if (name == "bytes") {
            array.type.order = endianOf(codec);
        } else if (name == "transpose") {
            transpose(array.order, settings);
        } else if (name != "sharding_indexed") {
            array.codecs.push_back(codecNamed(name, settings));
        } else if (list.size() == 1 && !array.shard) {
            readSharding(array, settings);
        } else {
            fail("its shards are nested or encoded as a whole, which is not supported");
        }
    }
}

void readVersion3(ZarrMetadata& array, const Json& json) {
    array.type = parseType(nameOf(member(json, "data_type")));
    if (nameOf(member(json, "chunk_grid")) != "regular" || !member(json, "storage_transformers").empty()) {
        fail("its chunks are not on a regular grid of files, which is not supported");
    }
    array.chunk =
        integersOf(member(member(member(json, "chunk_grid"), "configuration"), "chunk_shape"), "chunk shape");
    const Json& keys = member(json, "chunk_key_encoding");
    const bool asVersion2 = nameOf(keys) == "v2";
    if (!asVersion2 && nameOf(keys) != "default") {
        fail("its chunks are named by the rule \"{}\", which is not supported", nameOf(keys));
    }
    const std::string separator = textOf(member(member(keys, "configuration"), "separator"));
    array.keySeparator = separator == "." || (separator != "/" && asVersion2) ? "." : "/";
    array.keyPrefix = asVersion2 ? "" : "c" + array.keySeparator;
    readCodecs(array, member(json, "codecs"));
}

void requireSoundChunks(const ZarrMetadata& array) {
    constexpr std::int64_t mostPerShard = 1 << 22;
    constexpr std::size_t mostCodecs = 8;
    const Index& stored = array.shard ? array.shard->shape : array.chunk;
    const auto fits = [&](const Index& chunk) {
        return chunk.size() == array.shape.size() && product(chunk) > 0 &&
               product(chunk) <= limits::volumeVoxels;
    };
    const auto divides = [](std::int64_t part, std::int64_t whole) { return whole % part == 0; };
    if (!fits(array.chunk) || !fits(stored) || !std::ranges::equal(array.chunk, stored, divides) ||
        product(chunkCounts(stored, array.chunk)) > mostPerShard || array.codecs.size() > mostCodecs ||
        PackedArray(array.chunk, array.type).bytes() > limits::chunkBytes) {
        fail("its chunks of {} do not fit its shape, or are past the limits", lengthsText(array.chunk));
    }
}

} // namespace

ZarrMetadata::ZarrMetadata(const Json& json)
    : shape(integersOf(member(json, "shape"), "shape")), order(shape.size()) {
    constexpr std::size_t mostAxes = 32;
    if (shape.empty() || shape.size() > mostAxes || product(shape) == 0) {
        fail("its array is empty, or has more than {} axes", mostAxes);
    }
    if (product(shape) > limits::imageVoxels) {
        fail("it claims a size of {}, which is past the limits", lengthsText(shape));
    }
    if (const std::optional<double> version = numberOf(member(json, "zarr_format"));
        version && version != 2 && version != 3) {
        fail("it is Zarr of version {}, and only versions 2 and 3 are known", *version);
    }
    std::iota(order.begin(), order.end(), 0);
    (numberOf(member(json, "zarr_format")) == 3 ? readVersion3 : readVersion2)(*this, json);
    std::ranges::reverse(codecs);
    fillValue = parseFillValue(member(json, "fill_value"), type);
    requireSoundChunks(*this);
}

std::size_t checkCrc32c(ByteView in, std::span<std::byte> out) {
    const auto stated = numberAt<std::uint32_t>(in, in.size() - 4);
    in = in.first(in.size() - 4);
    // ISA-L only reads through the pointer.
    auto* bytes = reinterpret_cast<unsigned char*>(const_cast<std::byte*>(in.data()));
    if (!std::in_range<int>(in.size()) || ~crc32_iscsi(bytes, static_cast<int>(in.size()), ~0U) != stated) {
        failOnDamagedChunk();
    }
    return codecs::copy(in, out);
}

} // namespace apr::readers
