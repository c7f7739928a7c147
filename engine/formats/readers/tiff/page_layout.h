#pragma once

#include "engine/formats/readers/array/element_type.h"
#include "engine/formats/readers/array/region.h"
#include "engine/formats/readers/tiff/tiff_directory.h"

namespace apr::readers {

/// What the pages of one stack have in common.
struct PageFormat {
    /// The axes of shape().
    enum PageAxis : std::uint8_t { SeparateSamples, Depth, Rows, Columns, InterleavedSamples };

    PageFormat() = default;
    explicit PageFormat(const TiffDirectory& directory);

    std::int64_t width = 0;
    std::int64_t height = 0;
    std::int64_t depth = 1;
    std::int64_t samples = 1;
    std::int64_t bits = 8;
    std::int64_t sampleFormat = 1;
    bool planar = false;

    [[nodiscard]] Index shape() const {
        return {planar ? samples : 1, depth, height, width, planar ? 1 : samples};
    }
    /// Packed bits are widened to whole bytes. Fails for types that are not supported.
    [[nodiscard]] ElementType type(std::endian order = std::endian::native) const;
    [[nodiscard]] bool isPacked() const { return bits % 8 != 0; }
    [[nodiscard]] std::int64_t bytes() const;
    /// Such as "512 × 512, uint16".
    [[nodiscard]] std::string summary() const;

    auto operator<=>(const PageFormat&) const = default;
};

/// How one page is cut into strips or tiles, which are both called chunks here.
struct PageLayout {
    PageLayout(const TiffDirectory& directory, const PageFormat& pageFormat);

    PageFormat format;
    bool tiled = false;
    /// Stored as whole elements, which need no libtiff.
    bool raw = false;
    Index chunk;
    std::int64_t chunkCount = 0;
    int offsetsTag = 0;
    int byteCountsTag = 0;

    /// The last strip is shorter, whereas tiles are padded.
    [[nodiscard]] Index shapeOfChunk(std::int64_t number) const;
    /// As stored before compression.
    [[nodiscard]] std::int64_t bytesOfChunk(std::int64_t number) const;
    /// Whether raw strips, from strip `first` on, lie one after the other at `offsets`.
    [[nodiscard]] bool followEachOther(std::int64_t first, std::span<const std::uint64_t> offsets) const;
};

} // namespace apr::readers
