#include "engine/formats/readers/tiff/page_layout.h"

#include "engine/base/geometry.h"
#include "engine/formats/readers/array/byte_order.h"
#include "engine/formats/readers/limits.h"
#include "engine/formats/readers/read_failure.h"

#include <fmt/format.h>
#include <tiff.h>

namespace apr::readers {
namespace {

std::int64_t lengthIn(const TiffDirectory& directory, int tag, std::uint64_t fallback) {
    const std::uint64_t length = directory.integer(tag, fallback);
    if (length == 0 || length > limits::axisLength) {
        fail("a page claims a length of {}, and from 1 to {} are supported", length, limits::axisLength);
    }
    return static_cast<std::int64_t>(length);
}

std::int64_t bitsIn(const TiffDirectory& directory) {
    const TiffDirectory::Entry* entry = directory.find(TIFFTAG_BITSPERSAMPLE);
    if (entry == nullptr) {
        return 1;
    }
    const auto bits = directory.integers(TIFFTAG_BITSPERSAMPLE, 0, std::min<std::uint64_t>(entry->count, 2));
    if (bits.front() == bits.back()) {
        return static_cast<std::uint16_t>(bits.front());
    }
    if (entry->count > 2 || bits.back() == 8 || bits.back() == 16) {
        fail("the channels of a page have different numbers of bits, which is not supported");
    }
    // Older LSM files keep an offset where two values would fit.
    return numberAt<std::uint16_t>(directory.stream().file.text(bits.front() | bits.back() << 16, 2), 0);
}

} // namespace

PageFormat::PageFormat(const TiffDirectory& directory)
    : width(lengthIn(directory, TIFFTAG_IMAGEWIDTH, 0)),
      height(lengthIn(directory, TIFFTAG_IMAGELENGTH, 0)),
      depth(lengthIn(directory, TIFFTAG_IMAGEDEPTH, 1)),
      samples(lengthIn(directory, TIFFTAG_SAMPLESPERPIXEL, 1)),
      bits(bitsIn(directory)),
      sampleFormat(static_cast<std::uint16_t>(directory.integer(TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT))),
      planar(samples > 1 &&
             directory.integer(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG) == PLANARCONFIG_SEPARATE) {
    if (bits == 0) {
        fail("the file is damaged: a page claims pixels of no bits");
    }
    if (product(shape()) > limits::volumeVoxels) {
        fail("a page claims {} × {} × {} pixels of {} samples, which is past the limits", depth, height,
             width, samples);
    }
}

ElementType PageFormat::type(std::endian order) const {
    using Kind = ElementType::Kind;
    const Kind kind = sampleFormat == SAMPLEFORMAT_INT      ? Kind::Signed
                      : sampleFormat == SAMPLEFORMAT_IEEEFP ? Kind::Float
                                                            : Kind::Unsigned;
    const auto stored = static_cast<unsigned>(divideUp<std::int64_t>(bits, 8));
    const ElementType type{kind, static_cast<int>(isPacked() ? std::bit_ceil(stored) : stored), order};
    if (sampleFormat > SAMPLEFORMAT_VOID) {
        fail("its pixels are complex numbers, which are not supported");
    }
    if (!type.isSupported() || (isPacked() && (kind != Kind::Unsigned || bits > 32))) {
        fail("its pixels are {}-bit numbers of a kind that is not supported", bits);
    }
    return type;
}

std::int64_t PageFormat::bytes() const {
    return product(std::array{depth, height, width, samples, bits / 8});
}

std::string PageFormat::summary() const {
    return fmt::format("{} × {}{}, {}", height, width, samples > 1 ? fmt::format(" × {}", samples) : "",
                       isPacked() ? fmt::format("{} bits", bits) : type().name());
}

PageLayout::PageLayout(const TiffDirectory& directory, const PageFormat& pageFormat)
    : format(pageFormat), tiled(directory.find(TIFFTAG_TILEWIDTH) != nullptr), chunk(format.shape()) {
    const std::uint64_t compression = directory.integer(TIFFTAG_COMPRESSION, COMPRESSION_NONE);
    raw = compression == COMPRESSION_NONE && !format.isPacked() &&
          directory.integer(TIFFTAG_FILLORDER, FILLORDER_MSB2LSB) != FILLORDER_LSB2MSB;
    if (directory.integer(TIFFTAG_PHOTOMETRIC, 0) == PHOTOMETRIC_YCBCR && compression != COMPRESSION_JPEG &&
        directory.integer(TIFFTAG_YCBCRSUBSAMPLING, 2) != 1) {
        fail("its colours are stored as subsampled YCbCr, which is supported only with standard JPEG "
             "compression");
    }
    chunk[PageFormat::SeparateSamples] = 1;
    chunk[PageFormat::Depth] = tiled ? lengthIn(directory, TIFFTAG_TILEDEPTH, 1) : 1;
    if (tiled) {
        chunk[PageFormat::Rows] = lengthIn(directory, TIFFTAG_TILELENGTH, 0);
        chunk[PageFormat::Columns] = lengthIn(directory, TIFFTAG_TILEWIDTH, 0);
    } else if (const std::uint64_t rows = directory.integer(TIFFTAG_ROWSPERSTRIP, 0); rows > 0) {
        chunk[PageFormat::Rows] = static_cast<std::int64_t>(std::min<std::uint64_t>(rows, format.height));
    }
    chunkCount = product(chunkCounts(format.shape(), chunk));
    // Some writers list tiles under the tags of strips.
    const bool tileTags = directory.find(TIFFTAG_TILEOFFSETS) != nullptr;
    offsetsTag = tileTags ? TIFFTAG_TILEOFFSETS : TIFFTAG_STRIPOFFSETS;
    byteCountsTag = tileTags ? TIFFTAG_TILEBYTECOUNTS : TIFFTAG_STRIPBYTECOUNTS;
}

Index PageLayout::shapeOfChunk(std::int64_t number) const {
    Index shape = chunk;
    if (std::int64_t& rows = shape[PageFormat::Rows]; !tiled) {
        rows = std::min(rows, format.height - number % divideUp(format.height, rows) * rows);
    }
    return shape;
}

std::int64_t PageLayout::bytesOfChunk(std::int64_t number) const {
    const Index shape = shapeOfChunk(number);
    const std::int64_t rowBits =
        product(std::array{shape[PageFormat::Columns], shape[PageFormat::InterleavedSamples], format.bits});
    return product(std::array{shape[PageFormat::Depth], shape[PageFormat::Rows], (rowBits - 1) / 8 + 1});
}

bool PageLayout::followEachOther(std::int64_t first, std::span<const std::uint64_t> offsets) const {
    const std::int64_t stripsPerPlane = divideUp(format.height, chunk[PageFormat::Rows]);
    const std::uint64_t fullBytes = bytesOfChunk(0);
    const std::uint64_t lastBytes = bytesOfChunk(stripsPerPlane - 1);
    for (std::int64_t i = 1; i < std::ssize(offsets); ++i) {
        if (offsets[i] - offsets[i - 1] != ((first + i) % stripsPerPlane == 0 ? lastBytes : fullBytes)) {
            return false;
        }
    }
    return raw && !tiled;
}

} // namespace apr::readers
