#include "engine/formats/readers/array/codecs.h"

#include "engine/formats/hdf5/blosc_filter.h"
#include "engine/formats/readers/array/byte_order.h"

#include <libdeflate.h>
#include <lz4.h>
#include <zstd.h>

namespace apr::readers {
namespace {

std::size_t inflate(decltype(libdeflate_zlib_decompress) decompress, ByteView in, std::span<std::byte> out) {
    const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> state(
        libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
    if (!state) {
        throw std::bad_alloc();
    }
    std::size_t bytes = 0;
    if (decompress(state.get(), in.data(), in.size(), out.data(), out.size(), &bytes) != LIBDEFLATE_SUCCESS) {
        failOnDamagedChunk();
    }
    return bytes;
}

/// `width` is a constant for the common types, so that the loop vectorises.
void interleave(const std::byte* __restrict in, std::byte* __restrict out, std::size_t count, auto width) {
    for (std::size_t i = 0; i < count; ++i) {
        for (std::size_t byte = 0; byte < width; ++byte) {
            out[i * width + byte] = in[byte * count + i];
        }
    }
}

} // namespace

void failOnDamagedChunk() {
    fail("a chunk is damaged");
}

void decodeChunk(std::span<const Codec> codecs, ByteView stored, std::span<std::byte> out) {
    Bytes between;
    for (; codecs.size() > 1; codecs = codecs.subspan(1)) {
        // Between two steps, data that did not compress is a little larger than at the end.
        Bytes next(out.size() + out.size() / 8 + 1024);
        stored = next.span().first(codecs.front()(stored, next.span()));
        between = std::move(next);
    }
    if ((codecs.empty() ? codecs::copy(stored, out) : codecs.front()(stored, out)) != out.size()) {
        failOnDamagedChunk();
    }
}

std::size_t codecs::copy(ByteView in, std::span<std::byte> out) {
    if (in.size() > out.size()) {
        failOnDamagedChunk();
    }
    std::ranges::copy(in, out.begin());
    return in.size();
}

std::size_t codecs::blosc(ByteView in, std::span<std::byte> out) {
    const std::size_t bytes = std::min<std::size_t>(numberAt<std::uint32_t>(in, 4), out.size());
    if (bytes == 0) {
        failOnDamagedChunk();
    }
    hdf5::decodeBlosc(in, out.first(bytes));
    return bytes;
}

std::size_t codecs::zlib(ByteView in, std::span<std::byte> out) {
    return inflate(libdeflate_zlib_decompress, in, out);
}

std::size_t codecs::gzip(ByteView in, std::span<std::byte> out) {
    return inflate(libdeflate_gzip_decompress, in, out);
}

std::size_t codecs::zstd(ByteView in, std::span<std::byte> out) {
    // Each new context asks the processor what it can do, which is slow in a virtual machine.
    thread_local const std::unique_ptr<ZSTD_DCtx, std::size_t (*)(ZSTD_DCtx*)> context(ZSTD_createDCtx(),
                                                                                       ZSTD_freeDCtx);
    if (!context) {
        throw MemoryError("out of memory while decompressing");
    }
    const std::size_t bytes =
        ZSTD_decompressDCtx(context.get(), out.data(), out.size(), in.data(), in.size());
    if (ZSTD_isError(bytes) != 0) {
        failOnDamagedChunk();
    }
    return bytes;
}

std::size_t codecs::lz4Block(ByteView in, std::span<std::byte> out) {
    if (std::max(in.size(), out.size()) > LZ4_MAX_INPUT_SIZE ||
        LZ4_decompress_safe(reinterpret_cast<const char*>(in.data()), reinterpret_cast<char*>(out.data()),
                            static_cast<int>(in.size()), static_cast<int>(out.size())) != std::ssize(out)) {
        failOnDamagedChunk();
    }
    return out.size();
}

Codec codecs::unshuffle(std::size_t elementBytes) {
    return [width = std::max<std::size_t>(1, elementBytes)](ByteView in, std::span<std::byte> out) {
        if (in.size() > out.size()) {
            failOnDamagedChunk();
        }
        const std::size_t count = in.size() / width;
        if (width == 2) {
            interleave(in.data(), out.data(), count, std::integral_constant<std::size_t, 2>());
        } else if (width == 4) {
            interleave(in.data(), out.data(), count, std::integral_constant<std::size_t, 4>());
        } else {
            interleave(in.data(), out.data(), count, width);
        }
        return count * width + copy(in.subspan(count * width), out.subspan(count * width));
    };
}

} // namespace apr::readers
