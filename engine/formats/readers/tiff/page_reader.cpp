#include "engine/formats/readers/tiff/page_reader.h"

#include "engine/formats/readers/array/raw_chunks.h"
#include "engine/formats/readers/read_failure.h"
#include "engine/formats/readers/tiff/tiff_decoder.h"

#include <algorithm>

namespace apr::readers {
namespace {

/// Reads a page through the offsets of the chunks that a region touches.
class ChunkedPage {
public:
    ChunkedPage(const TiffStream& stream, const TiffPage& page, const Region& region)
        : m_directory(stream, page.directory),
          m_layout(m_directory, *page.format),
          m_shape(page.format->shape()),
          m_region(&region) {
        Index first;
        Index last;
        for (std::size_t axis = 0; axis < m_shape.size(); ++axis) {
            const AxisRange& range = region.axes[axis];
            first.push_back(range.begin / m_layout.chunk[axis]);
            last.push_back((range.begin + range.count - 1) / m_layout.chunk[axis]);
        }
        const Index grid = chunkCounts(m_shape, m_layout.chunk);
        m_first = ravel(first, grid);
        m_offsets = m_directory.integers(m_layout.offsetsTag, m_first, ravel(last, grid) - m_first + 1);
        if (std::ranges::count(m_offsets, 0) > 0) {
            fail("a part of a page was never written");
        }
    }

    [[nodiscard]] bool isRaw() const { return m_layout.raw; }

    void readRaw() const {
        const TiffStream& stream = m_directory.stream();
        const ElementType type = m_layout.format.type(stream.order);
        if (m_layout.followEachOther(m_first, m_offsets)) {
            Region shifted = *m_region;
            shifted.axes[PageFormat::SeparateSamples].begin = 0;
            shifted.axes[PageFormat::Depth].begin = 0;
            shifted.axes[PageFormat::Rows].begin %= m_layout.chunk[PageFormat::Rows];
            Block(m_shape, type).read(stream.file, m_offsets.front(), shifted);
            return;
        }
        const Block block(m_layout.chunk, type);
        RawChunks chunks(stream.file, block);
        forEachChunk(m_shape, m_layout.chunk, *m_region, [&](const ChunkPart& part) {
            // The last strip is stored without padding.
            const std::uint64_t offset = m_offsets[part.number - m_first];
            m_layout.tiled ? chunks.read(offset, part) : block.read(stream.file, offset, part.region);
        });
        chunks.finish();
    }

    void readEncoded(ChunkCache& cache, std::int64_t plane, bool lsm) const {
        const InputFile& file = m_directory.stream().file;
        const auto byteCounts = m_directory.integers(m_layout.byteCountsTag, m_first, m_offsets.size());
        std::optional<TiffDecoder> decoder;
        forEachChunk(m_shape, m_layout.chunk, *m_region, [&](const ChunkPart& part) {
            const Block block(m_layout.shapeOfChunk(part.number), m_layout.format.type());
            const std::uint64_t offset = m_offsets[part.number - m_first];
            std::uint64_t stored = byteCounts[part.number - m_first];
            if (lsm && offset < file.size()) {
                // LZW may grow data by half, and stops by itself when the strip is full.
                stored = std::min<std::uint64_t>(block.bytes() * 3 / 2 + 64, file.size() - offset);
            }
            requirePlausibleChunk(block.bytes(), stored);
            cache.read(plane, block, part, [&](std::span<std::byte> out) {
                if (!decoder) {
                    decoder.emplace(m_directory, m_layout);
                }
                decoder->decode(part.number, readBytes(file, offset, stored).span(), out);
            });
        });
    }

private:
    TiffDirectory m_directory;
    PageLayout m_layout;
    Index m_shape;
    const Region* m_region;
    std::int64_t m_first = 0;
    std::vector<std::uint64_t> m_offsets;
};

} // namespace

void readPage(const TiffStream& stream, const TiffFile& file, const TiffPage& page, const Region& region,
              ChunkCache& cache, std::int64_t plane) {
    if (page.rawOffset != 0) {
        Block(page.format->shape(), page.format->type(stream.order))
            .read(stream.file, page.rawOffset, region);
    } else if (const ChunkedPage chunks(stream, page, region); chunks.isRaw()) {
        chunks.readRaw();
    } else {
        chunks.readEncoded(cache, plane, file.isLsm());
    }
}

} // namespace apr::readers
