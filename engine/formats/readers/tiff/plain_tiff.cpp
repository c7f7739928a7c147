#include "engine/formats/readers/read_failure.h"
#include "engine/formats/readers/text/plain_text.h"
#include "engine/formats/readers/tiff/conventions.h"

#include <fmt/format.h>

#include <algorithm>

namespace apr::readers {
namespace {

struct PageGroup {
    const PageFormat* format;
    std::vector<std::uint32_t> pages;
};

std::vector<PageGroup> groupByFormat(const TiffFile& file) {
    constexpr std::size_t mostGroups = 1000;
    std::vector<PageGroup> groups;
    for (const std::uint32_t index : file.imagePages()) {
        const PageFormat* format = file.pages()[index].format;
        auto group = std::ranges::find(groups, format, &PageGroup::format);
        if (group == groups.end()) {
            group = groups.insert(group, {format, {}});
        }
        group->pages.push_back(index);
        if (groups.size() > mostGroups) {
            fail("its pages are of more than {} different sizes", mostGroups);
        }
    }
    return groups;
}

/// For writers that do not mark them: at most half the size, and either one for each plane or apart from the
/// planes.
bool areThumbnails(const PageGroup& small, const PageGroup& image) {
    const auto amongPlanes = [&](std::uint32_t page) {
        return page > image.pages.front() && page < image.pages.back();
    };
    return 2 * small.format->width <= image.format->width + 1 &&
           2 * small.format->height <= image.format->height + 1 &&
           (small.pages.size() == image.pages.size() ||
            (small.pages.size() == 1 && !amongPlanes(small.pages.front())));
}

} // namespace

TiffPlan planPlainTiff(const OpenedTiff& tiff, std::string doubt) {
    TiffPlan plan = tiff.startPlan(tiff.stream->big ? "BigTIFF" : "TIFF", "assumed: pages are z");
    SourceDescription& description = plan.description;
    std::vector<PageGroup> groups = groupByFormat(*tiff.file);
    const PageGroup largest = std::ranges::max(
        groups, {}, [](const PageGroup& group) { return group.format->width * group.format->height; });
    std::erase_if(groups, [&](const PageGroup& group) {
        return group.format->width < largest.format->width && areThumbnails(group, largest);
    });
    std::size_t skipped = tiff.file->pages().size();
    description.series.clear();
    for (const PageGroup& group : groups) {
        description.series.push_back(
            {"", fmt::format("{} × {}", group.pages.size(), group.format->summary())});
        skipped -= group.pages.size();
    }
    if (groups.size() > 1 && !tiff.request.options.series) {
        fail("its pages differ: page {} is {}, but page {} is {}. Choose the pages of one size with --series",
             groups[0].pages.front(), groups[0].format->summary(), groups[1].pages.front(),
             groups[1].format->summary());
    }
    if (skipped > 0) {
        description.notes.push_back(fmt::format("Thumbnails and reduced pages were skipped: {}.", skipped));
    }
    description.seriesIndex = tiff.request.series(groups.size());
    const std::vector<std::uint32_t>& pages = groups[description.seriesIndex].pages;
    const bool damaged = !tiff.file->damage().empty();
    plan.setAxes({{'Z', std::ssize(pages) + (damaged ? 1 : 0)}}, pages);
    plan.shortfallCause += ", and more planes may have followed";
    plan.axesDoubt = pages.size() > 1 ? std::move(doubt) : "";
    description.voxelSizeUm = tiff.sizeFromResolution();
    description.voxelSizeOrigin = "TIFF resolution tags";
    return plan;
}

} // namespace apr::readers
