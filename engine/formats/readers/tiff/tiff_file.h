#pragma once

#include "engine/formats/readers/tiff/page_layout.h"

#include <set>

namespace apr::readers {

namespace tags {
inline constexpr int metaMorphSettings = 33628;
inline constexpr int metaMorphPlanes = 33629;
inline constexpr int fluoViewHeader = 34361;
inline constexpr int lsmInfo = 34412;
inline constexpr int feiSettings = 34682;
inline constexpr int imageJByteCounts = 50838;
inline constexpr int imageJMetadata = 50839;
inline constexpr int microManagerPlane = 51123;
} // namespace tags

struct TiffPage {
    std::uint64_t directory = 0;
    /// The offset of its elements if they are known to lie raw and in one piece, and otherwise 0.
    std::uint64_t rawOffset = 0;
    const PageFormat* format = nullptr;
    /// A thumbnail, a level of a pyramid or a mask.
    bool auxiliary = false;
    /// Whether the file holds its data.
    bool complete = false;
};

/// The list of a file's pages. It does not keep the file open.
class TiffFile {
public:
    /// Fails if not even the first page's directory can be read, or if the directories form a loop.
    explicit TiffFile(const TiffStream& stream);
    TiffFile(const TiffFile&) = delete;
    TiffFile& operator=(const TiffFile&) = delete;

    [[nodiscard]] const std::vector<TiffPage>& pages() const { return m_pages; }
    /// The indices of the pages that are not auxiliary, or of all if every page claims to be.
    [[nodiscard]] std::vector<std::uint32_t> imagePages() const;
    /// Why the list ends early; empty if it is whole.
    [[nodiscard]] const std::string& damage() const { return m_damage; }
    /// LSM gives the size of compressed strips as it is after decoding.
    [[nodiscard]] bool isLsm() const { return m_lsm; }

    /// Lists up to `count` pages where the planes follow each other with no directories of their own, as in
    /// ImageJ's large files and MetaMorph stacks, or where truncation has cut off directories that came last.
    void addUnlistedPages(std::int64_t count);

    /// LSM files over 4 GiB keep only the low 32 bits of offsets. `pagesInFileOrder` lets them be completed.
    void unwrapOffsets(const std::vector<std::uint32_t>& pagesInFileOrder);

private:
    TiffPage describePage(const TiffDirectory& directory);

    std::uint64_t m_fileSize;
    bool m_lsm = false;
    std::set<PageFormat> m_formats;
    std::vector<TiffPage> m_pages;
    std::string m_damage;
    std::uint64_t m_brokenDirectory = 0;
};

} // namespace apr::readers
