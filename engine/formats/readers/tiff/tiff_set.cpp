#include "engine/formats/readers/tiff/tiff_set.h"

#include "engine/formats/readers/limits.h"
#include "engine/formats/readers/read_failure.h"

namespace apr::readers {

std::uint32_t TiffSet::add(const std::filesystem::path& path) {
    return add(path, nullptr, nullptr);
}

std::uint32_t TiffSet::add(const std::filesystem::path& path, std::shared_ptr<const TiffStream> stream,
                           std::shared_ptr<const TiffFile> file) {
    Member& member = m_members.emplace_back();
    member.path = path;
    member.stream = std::move(stream);
    member.file = std::move(file);
    return size() - 1;
}

void TiffSet::expectLike(const TiffFile& model) {
    m_expectedPages = model.pages().size();
    m_expectedPlanes = model.imagePages().size();
}

std::shared_ptr<const TiffStream> TiffSet::open(std::uint32_t index) const {
    const Member& member = m_members[index];
    return member.stream ? member.stream : std::make_shared<TiffStream>(member.path);
}

const TiffFile& TiffSet::file(std::uint32_t index) const {
    Member& member = m_members[index];
    const std::scoped_lock lock(member.listing);
    if (!member.file) {
        auto file = std::make_shared<TiffFile>(*open(index));
        file->addUnlistedPages(static_cast<std::int64_t>(m_expectedPlanes));
        member.file = std::move(file);
    }
    return *member.file;
}

void TiffSet::requireAlike(const TiffFile& file, const TiffPage& page, const PageFormat& format) const {
    // Either file may be the wrong one, so the message names both.
    const auto first = [this] { return size() > 1 ? path(0).filename().string() : "the first page"; };
    if (*page.format != format) {
        fail("it has a plane of {} where {} has {}", page.format->summary(), first(), format.summary());
    }
    if (m_expectedPages > 0 && file.pages().size() > m_expectedPages &&
        file.imagePages().size() > m_expectedPlanes) {
        fail("it has {} planes where {} has {}", file.imagePages().size(), first(), m_expectedPlanes);
    }
}

std::string TiffSet::blame(std::uint32_t index, std::string_view cause) const {
    return (size() > 1 ? path(index).filename().string() + ": " : "") + std::string(cause);
}

void TiffPlan::setAxes(Axes pageAxes) {
    const std::int64_t count = product(lengthsOf(pageAxes));
    if (count == 0 || count > limits::planes) {
        fail("it claims {} planes, which is past the limits: from 1 to {} are supported", count,
             limits::planes);
    }
    axes = std::move(pageAxes);
    planes.assign(count, {});
}

void TiffPlan::setAxes(Axes pageAxes, std::span<const std::uint32_t> pages) {
    setAxes(std::move(pageAxes));
    for (std::size_t i = 0; i < std::min(pages.size(), planes.size()); ++i) {
        planes[i].page = pages[i];
    }
}

} // namespace apr::readers
