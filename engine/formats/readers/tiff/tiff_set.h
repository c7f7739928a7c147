#pragma once

#include "engine/formats/readers/array/stored_image.h"
#include "engine/formats/readers/tiff/tiff_file.h"

#include <deque>
#include <mutex>

namespace apr::readers {

/// The files of one image. Each is listed when it is first needed, since there may be tens of thousands.
/// Once all are added, any thread may use it.
class TiffSet {
public:
    /// Returns its index.
    std::uint32_t add(const std::filesystem::path& path);
    /// For a file that is open already. It stays open.
    std::uint32_t add(const std::filesystem::path& path, std::shared_ptr<const TiffStream> stream,
                      std::shared_ptr<const TiffFile> file);

    /// Declares that every file is laid out like `model`, so that one with more planes is an error.
    void expectLike(const TiffFile& model);

    [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(m_members.size()); }
    [[nodiscard]] const std::filesystem::path& path(std::uint32_t index) const {
        return m_members[index].path;
    }
    [[nodiscard]] std::shared_ptr<const TiffStream> open(std::uint32_t index) const;
    [[nodiscard]] const TiffFile& file(std::uint32_t index) const;

    /// Fails unless a file's planes are like the others.
    void requireAlike(const TiffFile& file, const TiffPage& page, const PageFormat& format) const;
    /// Puts the file's name before a cause, if there are several files.
    [[nodiscard]] std::string blame(std::uint32_t index, std::string_view cause) const;

private:
    struct Member {
        std::filesystem::path path;
        std::shared_ptr<const TiffStream> stream;
        std::mutex listing;
        std::shared_ptr<const TiffFile> file;
    };
    mutable std::deque<Member> m_members;
    std::size_t m_expectedPages = 0;
    std::size_t m_expectedPlanes = 0;
};

struct PlaneLocation {
    static constexpr std::uint32_t nowhere = ~std::uint32_t{0};

    std::uint32_t file = 0;
    std::uint32_t page = nowhere;
};

/// What a convention says about the pages of TIFF files.
struct TiffPlan {
    SourceDescription description;
    std::shared_ptr<TiffSet> files = std::make_shared<TiffSet>();
    /// The axes along which pages are counted.
    Axes axes;
    /// One for each position on `axes`.
    std::vector<PlaneLocation> planes;
    /// For the axes of PageFormat::shape().
    std::string pageLetters = "SZYXS";
    /// Why some of `planes` have no page.
    std::string shortfallCause = "the file ends early";
    std::string axesDoubt;

    /// Sets `axes`, and gives no plane a page yet. Fails past the limits.
    void setAxes(Axes pageAxes);
    /// Sets `axes`, and gives out `pages` of file 0 in their order as far as they go.
    void setAxes(Axes pageAxes, std::span<const std::uint32_t> pages);
};

} // namespace apr::readers
