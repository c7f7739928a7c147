#include "engine/formats/readers/tiff/tiff_file.h"

#include "engine/formats/readers/array/chunk_cache.h"
#include "engine/formats/readers/limits.h"
#include "engine/formats/readers/read_failure.h"

#include <tiff.h>

#include <algorithm>
#include <numeric>

namespace apr::readers {
namespace {

constexpr std::uint64_t fourGiB = std::uint64_t{1} << 32;

bool isAuxiliary(const TiffDirectory& directory) {
    return (directory.integer(TIFFTAG_SUBFILETYPE, 0) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) != 0 ||
           directory.integer(TIFFTAG_OSUBFILETYPE, 0) == OFILETYPE_REDUCEDIMAGE;
}

/// Writers store chunks in order, so truncation shows in the last one. Reading checks all the others.
bool holdsLastChunk(const TiffDirectory& directory, const PageLayout& layout, bool lsm) {
    const std::int64_t last = layout.chunkCount - 1;
    const std::uint64_t offset = directory.integers(layout.offsetsTag, last, 1).front();
    const std::uint64_t needed = layout.bytesOfChunk(last);
    const bool counted = !layout.raw || directory.find(layout.byteCountsTag) != nullptr;
    const std::uint64_t stored = counted ? directory.integers(layout.byteCountsTag, last, 1).front() : needed;
    const InputFile& file = directory.stream().file;
    if (offset == 0 || stored == 0) {
        return false;
    }
    if (layout.raw) {
        return stored >= needed && file.holds(offset, needed);
    }
    requirePlausibleChunk(static_cast<std::int64_t>(needed), stored);
    return file.holds(offset, lsm ? 1 : stored);
}

} // namespace

TiffFile::TiffFile(const TiffStream& stream) : m_fileSize(stream.file.size()) {
    // Brent's test for a cycle: compare with the directory that was current at the last power of two.
    std::uint64_t landmark = 0;
    for (std::uint64_t offset = stream.firstDirectory; offset != 0;) {
        if (offset == landmark) {
            fail("the file is damaged: its page directories form a loop");
        }
        if (std::ssize(m_pages) == limits::planes) {
            fail("it has more than the {} pages that are supported", limits::planes);
        }
        landmark = std::has_single_bit(m_pages.size() + 1) ? offset : landmark;
        try {
            const TiffDirectory directory(stream, offset);
            m_lsm = m_lsm || (m_pages.empty() && directory.find(tags::lsmInfo) != nullptr);
            m_pages.push_back(describePage(directory));
            offset = directory.next();
        } catch (const ReadFailure& failure) {
            if (m_pages.empty()) {
                throw;
            }
            m_damage = failure.what();
            m_brokenDirectory = offset;
            break;
        }
    }
    if (m_pages.empty()) {
        fail("the file is truncated or was never finished: it lists no pages");
    }
}

TiffPage TiffFile::describePage(const TiffDirectory& directory) {
    constexpr std::int64_t fewStrips = 64;
    TiffPage page{.directory = directory.offset(), .auxiliary = isAuxiliary(directory)};
    page.format = &*m_formats.insert(PageFormat(directory)).first;
    if (page.auxiliary && !m_pages.empty() && !m_pages.front().auxiliary) {
        return page;
    }
    const PageLayout layout(directory, *page.format);
    page.complete = holdsLastChunk(directory, layout, m_lsm);
    if (layout.raw && (layout.chunkCount <= fewStrips || m_pages.empty())) {
        auto offsets = directory.integers(layout.offsetsTag, 0, layout.chunkCount);
        for (std::uint64_t& offset : offsets) {
            offset += m_lsm && m_fileSize > fourGiB && offset < offsets.front() ? fourGiB : 0;
        }
        page.rawOffset = layout.followEachOther(0, offsets) ? offsets.front() : 0;
    }
    return page;
}

std::vector<std::uint32_t> TiffFile::imagePages() const {
    std::vector<std::uint32_t> indices(m_pages.size());
    std::iota(indices.begin(), indices.end(), 0);
    if (!std::ranges::all_of(m_pages, &TiffPage::auxiliary)) {
        std::erase_if(indices, [this](std::uint32_t index) { return m_pages[index].auxiliary; });
    }
    return indices;
}

void TiffFile::addUnlistedPages(std::int64_t count) {
    const TiffPage first = m_pages.front();
    const bool directoriesMissing = m_pages.size() == 1 || !m_damage.empty();
    if (count <= std::ssize(m_pages) || !directoriesMissing || first.rawOffset == 0 || !first.complete) {
        return;
    }
    const std::uint64_t planeBytes = first.format->bytes();
    const auto liesAmongPlanes = [&](std::uint64_t directory) {
        return directory >= first.rawOffset &&
               (directory - first.rawOffset) / planeBytes < static_cast<std::uint64_t>(count);
    };
    if (liesAmongPlanes(m_brokenDirectory) ||
        std::ranges::any_of(m_pages, liesAmongPlanes, &TiffPage::directory)) {
        return;
    }
    const std::uint64_t held =
        std::min<std::uint64_t>(std::min(count, limits::planes), (m_fileSize - first.rawOffset) / planeBytes);
    for (std::uint64_t index = m_pages.size(); index < held; ++index) {
        m_pages.push_back(first);
        m_pages.back().rawOffset += index * planeBytes;
    }
}

void TiffFile::unwrapOffsets(const std::vector<std::uint32_t>& pagesInFileOrder) {
    if (m_fileSize <= fourGiB) {
        return;
    }
    std::uint64_t previous = 0;
    for (const std::uint32_t index : pagesInFileOrder) {
        TiffPage& page = m_pages[index];
        if (page.rawOffset == 0) {
            fail("it is a compressed LSM file over 4 GiB, which is not supported: export it as OME-TIFF");
        }
        page.rawOffset = previous + (page.rawOffset - previous) % fourGiB;
        page.complete = page.rawOffset + page.format->bytes() <= m_fileSize;
        previous = page.rawOffset;
    }
}

} // namespace apr::readers
