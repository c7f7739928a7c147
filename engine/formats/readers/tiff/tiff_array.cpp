#include "engine/formats/readers/array/chunk_cache.h"
#include "engine/formats/readers/array/interleaved_array.h"
#include "engine/formats/readers/array/packed_array.h"
#include "engine/formats/readers/read_failure.h"
#include "engine/formats/readers/tiff/conventions.h"
#include "engine/formats/readers/tiff/tiff_decoder.h"
#include "engine/formats/readers/tiff/tiff_file.h"

#include <tbb/parallel_for.h>
#include <tiff.h>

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
            PackedArray(m_shape, type).read(stream.file, m_offsets.front(), shifted);
            return;
        }
        const PackedArray packed(m_layout.chunk, type);
        RawChunks chunks(stream.file, packed);
        forEachChunk(m_shape, m_layout.chunk, *m_region, [&](const ChunkPart& part) {
            // The last strip is stored without padding.
            const std::uint64_t offset = m_offsets[part.number - m_first];
            m_layout.tiled ? chunks.read(offset, part) : packed.read(stream.file, offset, part.region);
        });
        chunks.finish();
    }

    void readEncoded(ChunkCache& cache, std::int64_t plane, bool lsm) const {
        const InputFile& file = m_directory.stream().file;
        const auto byteCounts = m_directory.integers(m_layout.byteCountsTag, m_first, m_offsets.size());
        std::optional<TiffDecoder> decoder;
        Prefetcher prefetcher(file);
        forEachChunk(m_shape, m_layout.chunk, *m_region, [&](const ChunkPart& part) {
            const PackedArray packed(m_layout.shapeOfChunk(part.number), m_layout.format.type());
            const std::uint64_t offset = m_offsets[part.number - m_first];
            std::uint64_t stored = byteCounts[part.number - m_first];
            if (lsm && offset < file.size()) {
                // LZW may grow data by half, and stops by itself when the strip is full.
                stored = std::min<std::uint64_t>(packed.bytes() * 3 / 2 + 64, file.size() - offset);
            }
            requirePlausibleChunk(packed.bytes(), stored);
            if (part.region.isPrefetch()) {
                prefetcher.add(offset, stored);
            }
            cache.read(plane, packed, part, [&](std::span<std::byte> out) {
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

/// Delivers a region of a page, on the axes of PageFormat::shape(). `plane` tells it from others in `cache`.
void readPage(const TiffStream& stream, const TiffFile& file, const TiffPage& page, const Region& region,
              ChunkCache& cache, std::int64_t plane) {
    if (page.rawOffset != 0) {
        PackedArray(page.format->shape(), page.format->type(stream.order))
            .read(stream.file, page.rawOffset, region);
    } else if (const ChunkedPage chunks(stream, page, region); chunks.isRaw()) {
        chunks.readRaw();
    } else {
        chunks.readEncoded(cache, plane, file.isLsm());
    }
}

std::string whyUnreadable(const TiffFile& file, std::uint32_t index) {
    const bool sound = index >= file.pages().size() && file.damage().empty();
    return sound ? "the file has too few pages" : "the file is truncated";
}

const TiffPage* completePage(const TiffFile& file, std::uint32_t index) {
    return index < file.pages().size() && file.pages()[index].complete ? &file.pages()[index] : nullptr;
}

class TiffArray final : public InterleavedArray {
public:
    TiffArray(TiffPlan& plan, const PageLayout& layout, std::shared_ptr<ChunkCache> cache)
        : m_files(plan.files),
          m_planes(std::move(plan.planes)),
          m_pageCounts(lengthsOf(plan.axes)),
          m_format(layout.format),
          m_chunk(m_pageCounts.size() + layout.chunk.size(), 1),
          m_decodedChunkBytes(layout.raw ? 0 : PackedArray(layout.chunk, m_format.type()).bytes()),
          m_cache(std::move(cache)) {
        if (!layout.raw || layout.tiled) {
            std::ranges::copy(layout.chunk, m_chunk.begin() + std::ssize(m_pageCounts));
        } else if (layout.chunk.back() > 1) {
            m_chunk.back() = layout.chunk.back();
            m_pixelAxis = static_cast<int>(m_chunk.size()) - 1;
        }
        findSingleArray();
    }

    [[nodiscard]] Index chunkShape() const override { return m_chunk; }
    [[nodiscard]] std::int64_t decodedChunkBytes() const override { return m_decodedChunkBytes; }
    [[nodiscard]] int pixelAxis() const override { return m_pixelAxis; }

    void read(const Region& region) const override {
        if (m_singleArray) {
            m_singleArray->read(m_files->open(0)->file, m_singleArrayOffset, region);
            return;
        }
        std::shared_ptr<const TiffStream> stream;
        std::uint32_t streamIndex = 0;
        forEachSubarray(m_pageCounts, region, [&](std::int64_t plane, const Region& inPage) {
            const PlaneLocation location = m_planes[plane];
            try {
                if (!stream || streamIndex != location.file) {
                    stream = m_files->open(streamIndex = location.file);
                }
                const TiffFile& file = m_files->file(location.file);
                const TiffPage* page = completePage(file, location.page);
                if (page == nullptr) {
                    throw ReadFailure(whyUnreadable(file, location.page));
                }
                m_files->requireAlike(file, *page, m_format);
                readPage(*stream, file, *page, inPage, *m_cache, plane);
            } catch (const ReadFailure& failure) {
                fail("{}, at page {}", m_files->blame(location.file, failure.what()), location.page);
            }
        });
    }

private:
    /// Where the planes follow each other without gaps, many small ones can be read at once.
    void findSingleArray() {
        if (m_files->size() > 1) {
            return;
        }
        for (std::size_t i = 0; i < m_planes.size(); ++i) {
            const TiffPage* page = completePage(m_files->file(0), m_planes[i].page);
            if (page == nullptr || page->rawOffset == 0) {
                return;
            }
            m_singleArrayOffset = i == 0 ? page->rawOffset : m_singleArrayOffset;
            if (page->rawOffset != m_singleArrayOffset + i * m_format.bytes()) {
                return;
            }
        }
        Index shape = m_pageCounts;
        std::ranges::copy(m_format.shape(), std::back_inserter(shape));
        m_singleArray.emplace(shape, m_format.type(m_files->open(0)->order));
    }

    std::shared_ptr<const TiffSet> m_files;
    std::vector<PlaneLocation> m_planes;
    Index m_pageCounts;
    PageFormat m_format;
    Index m_chunk;
    std::int64_t m_decodedChunkBytes;
    int m_pixelAxis = -1;
    std::optional<PackedArray> m_singleArray;
    std::uint64_t m_singleArrayOffset = 0;
    std::shared_ptr<ChunkCache> m_cache;
};

struct FileCheck {
    bool used = false;
    bool checked = false;
    std::string failure;
};

/// Opening every file of a large set would hold up the first picture, above all on a network drive. So a
/// sample and the last files, which an interruption hits, are checked now, and the others when they are read.
std::vector<FileCheck> checkFiles(const TiffPlan& plan, bool all) {
    constexpr std::uint32_t sampled = 512;
    constexpr std::uint32_t last = 16;
    const TiffSet& files = *plan.files;
    std::vector<FileCheck> checks(files.size());
    for (const PlaneLocation& plane : plan.planes) {
        checks[plane.file].used |= plane.page != PlaneLocation::nowhere;
    }
    const std::uint32_t step = all ? 1 : std::max(1U, files.size() / sampled);
    tbb::parallel_for(0U, files.size(), [&](std::uint32_t index) {
        FileCheck& check = checks[index];
        check.checked = check.used && (index % step == 0 || index + last >= files.size());
        try {
            if (check.checked) {
                std::ignore = files.file(index);
            }
        } catch (const ReadFailure& failure) {
            check.failure = failure.what();
        }
    });
    return checks;
}

/// Also fails on a plane that is unlike the first.
Shortfall findShortfall(const TiffPlan& plan, const std::vector<FileCheck>& checks) {
    const TiffSet& files = *plan.files;
    Shortfall shortfall{plan.axes.size(), std::vector(plan.planes.size(), true), 1, {}};
    const PageFormat* format = nullptr;
    for (std::size_t i = 0; i < plan.planes.size(); ++i) {
        const auto [index, pageIndex] = plan.planes[i];
        const auto lack = [&](const auto& cause) {
            shortfall.readable[i] = false;
            if (shortfall.cause.empty()) {
                shortfall.cause = pageIndex == PlaneLocation::nowhere ? cause : files.blame(index, cause);
            }
        };
        if (pageIndex == PlaneLocation::nowhere) {
            lack(plan.shortfallCause);
        } else if (!checks[index].failure.empty()) {
            lack(checks[index].failure);
        } else if (!checks[index].checked) {
            continue;
        } else if (const TiffPage* page = completePage(files.file(index), pageIndex)) {
            format = format == nullptr ? page->format : format;
            try {
                files.requireAlike(files.file(index), *page, *format);
            } catch (const ReadFailure& failure) {
                throw ReadFailure(files.blame(index, failure.what()));
            }
        } else {
            lack(whyUnreadable(files.file(index), pageIndex));
        }
    }
    return shortfall;
}

/// Unless it is told their axis, tifffile calls the planes of a stack channels, or colours if there are 3
/// or 4.
void noteChannelsThatMayBePlanes(StoredImage& image, const PageFormat& format) {
    constexpr std::int64_t usualChannels = 7;
    const std::int64_t channels = lengthAlong(image.axes, 'C');
    if ((channels > usualChannels || format.planar) && lettersOf(image.axes).size() == 3) {
        image.description.notes.emplace_back("It says that it holds " + std::to_string(channels) +
                                                 (format.planar ? " colours" : " channels") +
                                                 " of one plane, but they may be planes, with the axes ZYX.",
                                             Remedy::SetAxes);
    }
}

void describePixels(const TiffDirectory& directory, const PageFormat& format,
                    SourceDescription& description) {
    description.typeOrigin =
        format.isPacked() ? "TIFF tags, " + std::to_string(format.bits) + " bits packed" : "TIFF tags";
    const std::uint64_t photometric = directory.integer(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    const bool named = description.channels.size() > 1;
    if (photometric == PHOTOMETRIC_MINISWHITE) {
        description.notes.emplace_back(
            "It is marked to be shown inverted (min-is-white); its values are kept as stored.");
    } else if ((photometric == PHOTOMETRIC_RGB || photometric == PHOTOMETRIC_YCBCR) && format.samples >= 3 &&
               !named) {
        description.channels = {{"Red", 0xFF0000}, {"Green", 0x00FF00}, {"Blue", 0x0000FF}};
    }
}

} // namespace

StoredImage assembleTiff(TiffPlan plan, const OpenRequest& request) {
    const std::vector<FileCheck> checks = checkFiles(plan, request.options.acceptPartial);
    StoredImage image;
    image.shortfall = findShortfall(plan, checks);
    image.description = std::move(plan.description);
    image.axes = plan.axes;
    image.axesDoubt = plan.axesDoubt;
    if (!image.shortfall.readable.front()) {
        return image;
    }
    for (std::uint32_t index = 0; index < checks.size(); ++index) {
        if (checks[index].used && checks[index].failure.empty()) {
            image.description.files.push_back(plan.files->path(index));
        }
    }
    const PlaneLocation first = plan.planes.front();
    const TiffPage* page = completePage(plan.files->file(first.file), first.page);
    if (page == nullptr) {
        throw ReadFailure(
            plan.files->blame(first.file, whyUnreadable(plan.files->file(first.file), first.page)));
    }
    const std::shared_ptr<const TiffStream> stream = plan.files->open(first.file);
    const TiffDirectory directory(*stream, page->directory);
    const PageLayout layout(directory, *page->format);
    image.type = layout.format.type();
    if (!layout.raw) {
        // This refuses an unknown compression now rather than at the first read.
        const TiffDecoder decoder(directory, layout);
    }
    describePixels(directory, layout.format, image.description);
    const Axes pageAxes = makeAxes(plan.pageLetters, layout.format.shape());
    for (std::size_t i = 0; i < pageAxes.size(); ++i) {
        const bool absent = pageAxes[i].length == 1 && i != PageFormat::Rows && i != PageFormat::Columns;
        image.axes.push_back(absent ? Axis{} : pageAxes[i]);
    }
    if (request.options.axes.empty() && plan.files->size() == 1) {
        noteChannelsThatMayBePlanes(image, layout.format);
    }
    image.array = std::make_shared<TiffArray>(plan, layout, request.cache);
    return image;
}

} // namespace apr::readers
