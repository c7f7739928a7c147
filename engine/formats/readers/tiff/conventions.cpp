#include "engine/formats/readers/tiff/conventions.h"

#include "engine/formats/readers/read_failure.h"
#include "engine/formats/readers/text/plain_text.h"
#include "engine/formats/readers/text/units.h"

#include <fmt/format.h>
#include <tiff.h>

#include <algorithm>

namespace apr::readers {

OpenedTiff::OpenedTiff(OpenRequest openRequest)
    : request(std::move(openRequest)),
      stream(std::make_shared<TiffStream>(request.path)),
      file(std::make_shared<TiffFile>(*stream)),
      directory(*stream, file->pages()[file->imagePages().front()].directory),
      description(directory.text(TIFFTAG_IMAGEDESCRIPTION)) {}

TiffPlan OpenedTiff::startPlan(std::string format, std::string axesOrigin,
                               std::string descriptionName) const {
    TiffPlan plan;
    plan.files->add(request.path, stream, file);
    plan.description.format = std::move(format);
    plan.description.axesOrigin = axesOrigin;
    plan.description.voxelSizeOrigin = std::move(axesOrigin);
    if (!descriptionName.empty()) {
        plan.description.metadata.push_back({std::move(descriptionName), description});
    }
    plan.shortfallCause = file->damage().empty() ? "the file holds no more" : file->damage();
    return plan;
}

LengthsUm OpenedTiff::sizeFromResolution(std::string_view unitY, std::string_view unitX) const {
    // The third is the inch. The last two are tifffile's extension.
    constexpr std::array units{"", "", "", "cm", "mm", "um"};
    const std::uint64_t code = directory.integer(TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH);
    const auto size = [&](int tag, std::string_view unit) {
        const std::optional<double> resolution = directory.rational(tag);
        unit = unit.empty() && code < units.size() ? units[code] : unit;
        return resolution ? toVoxelSize(1 / *resolution, unit) : std::nullopt;
    };
    return {std::nullopt, size(TIFFTAG_YRESOLUTION, unitY), size(TIFFTAG_XRESOLUTION, unitX)};
}

TiffPlan planTiff(const OpenedTiff& tiff) {
    for (const auto convention :
         {planOmeTiff, planMicroManager, planLsm, planMetaMorph, planScanImage, planImageJ, planShaped}) {
        if (std::optional<TiffPlan> plan = convention(tiff)) {
            return std::move(*plan);
        }
    }
    if (tiff.directory.isCutOff(TIFFTAG_IMAGEDESCRIPTION)) {
        return planPlainTiff(tiff, "the file is truncated, and its description is lost");
    }
    const bool fluoView = tiff.directory.find(tags::fluoViewHeader) != nullptr;
    return planPlainTiff(tiff,
                         fluoView ? "it is an Olympus FluoView TIFF, whose axes are not understood" : "");
}

namespace {

/// The microscopes of FEI and Thermo Fisher give the pixel size in metres, among their settings.
void readElectronMicroscopeSettings(const TiffDirectory& directory, SourceDescription& description) {
    const std::string text = directory.text(tags::feiSettings);
    if (const KeyValues keys(text); keys.number("PixelWidth")) {
        description.voxelSizeUm = {std::nullopt, toVoxelSize(keys.number("PixelHeight"), "m"),
                                   toVoxelSize(keys.number("PixelWidth"), "m")};
        description.voxelSizeOrigin = "FEI settings";
        description.metadata.push_back({"fei_settings", text});
    }
}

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

/// Recognises thumbnails that the writer did not mark. They have at most half the size, and either there is
/// one for each plane or they lie apart from the planes.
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
        throw ReadFailure(
            fmt::format("its pages differ: page {} is {}, but page {} is {}. Each size is a series",
                        groups[0].pages.front(), groups[0].format->summary(), groups[1].pages.front(),
                        groups[1].format->summary()),
            Remedy::ChooseSeries);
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
    readElectronMicroscopeSettings(tiff.directory, description);
    return plan;
}

} // namespace apr::readers
