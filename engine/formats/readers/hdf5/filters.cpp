#include "engine/formats/readers/hdf5/filters.h"

#include "engine/formats/hdf5/blosc_filter.h"
#include "engine/formats/hdf5/handle.h"
#include "engine/formats/readers/array/byte_order.h"

#include <lzf.h>

#include <map>

namespace apr::readers {
namespace {

constexpr H5Z_filter_t lzfFilterId = 32000;
constexpr H5Z_filter_t lz4FilterId = 32004;
constexpr H5Z_filter_t zstdFilterId = 32015;

/// The total size and the size of a block, then each block after its stored size; all big-endian.
std::size_t decodeLz4(ByteView in, std::span<std::byte> out) {
    const auto total = numberAt<std::uint64_t>(in, 0, std::endian::big);
    const auto blockBytes = numberAt<std::uint32_t>(in, 8, std::endian::big);
    if (total > out.size() || blockBytes == 0) {
        failOnDamagedChunk();
    }
    in = in.subspan(12);
    for (std::size_t done = 0; done < total; done += blockBytes) {
        const auto block = out.subspan(done, std::min<std::size_t>(blockBytes, total - done));
        const std::size_t stored = numberAt<std::uint32_t>(in, 0, std::endian::big);
        if (stored > in.size() - 4) {
            failOnDamagedChunk();
        }
        (stored == block.size() ? codecs::copy : codecs::lz4Block)(in.subspan(4, stored), block);
        in = in.subspan(4 + stored);
    }
    return total;
}

std::size_t decodeLzf(ByteView in, std::span<std::byte> out) {
    const unsigned written = in.empty() ? 0
                                        : lzf_decompress(in.data(), static_cast<unsigned>(in.size()),
                                                         out.data(), static_cast<unsigned>(out.size()));
    if (written == 0) {
        failOnDamagedChunk();
    }
    return written;
}

std::size_t checkFletcher32(ByteView in, std::span<std::byte> out) {
    constexpr std::uint64_t modulus = 65535;
    constexpr std::size_t bytesBeforeOverflow = 1 << 20;
    const auto stated = numberAt<std::uint32_t>(in, in.size() - 4);
    in = in.first(in.size() - 4);
    std::uint64_t sum = 0;
    std::uint64_t sumOfSums = 0;
    for (std::size_t i = 0; i < in.size(); i += 2) {
        sum += std::to_integer<unsigned>(in[i]) << 8 |
               (i + 1 < in.size() ? std::to_integer<unsigned>(in[i + 1]) : 0);
        sumOfSums += sum;
        if (i % bytesBeforeOverflow == 0) {
            sum %= modulus;
            sumOfSums %= modulus;
        }
    }
    if (sum % modulus != (stated & 0xFFFF) % modulus || sumOfSums % modulus != (stated >> 16) % modulus) {
        failOnDamagedChunk();
    }
    return codecs::copy(in, out);
}

/// BigDataViewer's files pack each value, less the chunk's minimum, into as few bits as the chunk needs.
Codec scaleOffsetDecoder(std::span<const unsigned> values) {
    enum Value : std::uint8_t { Kind, Factor, Count, Class, Size, Sign, Order, HasFill, Fill };
    const bool littleInteger =
        values.size() > Fill && values[Class] == 0 && values[Order] == 0 && values[Factor] == 0;
    if (!littleInteger || std::endian::native != std::endian::little || values[Size] > 4 ||
        !std::has_single_bit(values[Size])) {
        return nullptr;
    }
    return [count = std::size_t{values[Count]}, size = values[Size], hasFill = values[HasFill] != 0,
            fill = values[Fill]](ByteView in, std::span<std::byte> out) {
        constexpr std::size_t headerBytes = 21;
        const auto bits = numberAt<std::uint32_t>(in, 0);
        const auto minimum = numberAt<std::uint64_t>(in, 5);
        if (bits > 8 * size || in.size() < headerBytes + (count * bits + 7) / 8 ||
            count * size > out.size()) {
            failOnDamagedChunk();
        }
        if (bits == 8 * size) {
            return codecs::copy(in.subspan(headerBytes, count * size), out);
        }
        const std::uint64_t fillCode = hasFill ? (std::uint64_t{1} << bits) - 1 : ~std::uint64_t{0};
        BitReader reader(in.data() + headerBytes);
        for (std::size_t i = 0; i < count; ++i) {
            const std::uint64_t code = reader.take(static_cast<int>(bits));
            storeInteger(code == fillCode ? fill : minimum + code, static_cast<int>(size),
                         out.data() + i * size);
        }
        return count * size;
    };
}

Codec decoderFor(H5Z_filter_t filter, std::span<const unsigned> values) {
    switch (filter) {
    case H5Z_FILTER_DEFLATE:
        return codecs::zlib;
    case H5Z_FILTER_SHUFFLE:
        return values.empty() ? nullptr : codecs::unshuffle(values.front());
    case H5Z_FILTER_FLETCHER32:
        return checkFletcher32;
    case H5Z_FILTER_SCALEOFFSET:
        return scaleOffsetDecoder(values);
    case hdf5::bloscFilterId:
        return codecs::blosc;
    case lzfFilterId:
        return decodeLzf;
    case lz4FilterId:
        return decodeLz4;
    case zstdFilterId:
        return codecs::zstd;
    default:
        return nullptr;
    }
}

std::string_view filterName(H5Z_filter_t filter, std::string_view stated) {
    static const std::map<H5Z_filter_t, std::string_view> known{
        {307, "bzip2"}, {32008, "bitshuffle"}, {32013, "ZFP"}, {32017, "SZ"}, {32026, "Blosc 2"}};
    const auto found = known.find(filter);
    return found != known.end() ? found->second : stated.empty() ? "unnamed" : stated;
}

} // namespace

std::optional<std::vector<Codec>> filterDecoders(hid_t creationProperties) {
    std::vector<Codec> decoders;
    for (int i = 0, count = hdf5::call(H5Pget_nfilters, creationProperties); i < count; ++i) {
        std::array<unsigned, 32> values{};
        std::size_t valueCount = values.size();
        std::array<char, 64> name{};
        const H5Z_filter_t filter = hdf5::call(H5Pget_filter2, creationProperties, i, nullptr, &valueCount,
                                               values.data(), name.size() - 1, name.data(), nullptr);
        decoders.push_back(decoderFor(filter, std::span(values).first(std::min(valueCount, values.size()))));
        if (!decoders.back() && (filter >= H5Z_FILTER_RESERVED || hdf5::call(H5Zfilter_avail, filter) == 0)) {
            fail("it uses the HDF5 filter {} ({}), which is not supported: save it with deflate, Blosc or "
                 "LZ4, or "
                 "uncompressed",
                 filterName(filter, name.data()), filter);
        }
    }
    const bool all = std::ranges::all_of(decoders, [](const Codec& decoder) { return decoder != nullptr; });
    return all ? std::optional(decoders) : std::nullopt;
}

} // namespace apr::readers
