#include "engine/formats/readers/limits.h"
#include "engine/formats/readers/read_failure.h"
#include "engine/formats/readers/tiff/ome_members.h"

#include <fmt/format.h>

#include <utility>

namespace apr::readers {
namespace {

/// Follows the TiffData elements of one image to files and pages.
class PlaneFinder {
public:
    PlaneFinder(OmeMembers& members, TiffPlan& plan) : m_members(&members), m_plan(&plan) {
        if (plan.files->size() > 0) {
            m_indices.emplace(plan.files->path(0), 0);
        }
    }

    /// Empty if the file is missing.
    std::optional<std::uint32_t> fileOf(pugi::xml_node tiffData) {
        const pugi::xml_node uuid = childNamed(tiffData, "UUID");
        const std::string name = uuid.attribute("FileName").as_string(uuid.text().get());
        const auto [known, isNew] = m_byName.try_emplace(name);
        if (!isNew) {
            return known->second;
        }
        if (const std::filesystem::path path = m_members->fileOf(tiffData); !path.empty()) {
            const auto found = m_indices.find(path);
            known->second =
                found != m_indices.end() ? found->second : m_indices[path] = m_plan->files->add(path);
        } else if (!std::exchange(m_missedOne, true)) {
            m_plan->shortfallCause = name + " is missing";
        }
        return known->second;
    }

    void place(pugi::xml_node tiffData, std::int64_t samples) {
        const std::optional<std::uint32_t> file = fileOf(tiffData);
        Index position;
        for (const Axis& axis : m_plan->axes) {
            std::int64_t first = tiffData.attribute(std::string("First") + axis.letter).as_int();
            first /= axis.letter == 'C' && first >= axis.length ? samples : 1;
            if (first < 0 || first >= axis.length) {
                fail("its OME-XML lists a plane at {} = {}, outside the image", axis.letter, first);
            }
            position.push_back(first);
        }
        if (!file) {
            return;
        }
        const std::int64_t start = ravel(position, lengthsOf(m_plan->axes));
        const std::int64_t count = std::min(planeCount(tiffData, *file), std::ssize(m_plan->planes) - start);
        const std::uint32_t firstPage = tiffData.attribute("IFD").as_uint();
        if ((m_placed += count) > 2 * limits::planes) {
            fail("its OME-XML lists the same planes over and over");
        }
        for (std::uint32_t i = 0; i < count; ++i) {
            m_plan->planes[start + i] = {*file, firstPage + i};
        }
    }

private:
    [[nodiscard]] std::int64_t planeCount(pugi::xml_node tiffData, std::uint32_t file) const {
        for (const char* name : {"PlaneCount", "NumPlanes"}) {
            if (tiffData.attribute(name)) {
                return tiffData.attribute(name).as_uint();
            }
        }
        return tiffData.attribute("IFD") ? 1 : std::ssize(m_plan->files->file(file).pages());
    }

    OmeMembers* m_members;
    TiffPlan* m_plan;
    std::map<std::string, std::optional<std::uint32_t>> m_byName;
    std::map<std::filesystem::path, std::uint32_t> m_indices;
    bool m_missedOne = false;
    std::int64_t m_placed = 0;
};

/// Opening one stage position's file should give that position.
std::size_t firstSeriesInOpenedFile(const OmeMembers& members) {
    const auto found = std::ranges::find_if(members.images(), [&](const OmeImage& image) {
        return std::ranges::any_of(childrenNamed(image.pixels(), "TiffData"),
                                   [&](pugi::xml_node tiffData) { return members.isOpenedFile(tiffData); });
    });
    return found == members.images().end() ? 0 : found - members.images().begin();
}

/// The page that the first element names, if it can be read.
const PageFormat* firstFormat(PlaneFinder& finder, const TiffPlan& plan, pugi::xml_node tiffData) {
    const std::optional<std::uint32_t> file = finder.fileOf(tiffData);
    try {
        const std::uint32_t page = tiffData.attribute("IFD").as_uint();
        return file && page < plan.files->file(*file).pages().size()
                   ? plan.files->file(*file).pages()[page].format
                   : nullptr;
    } catch (const ReadFailure& failure) {
        throw ReadFailure(plan.files->blame(*file, failure.what()));
    }
}

/// With no TiffData, the images follow each other through the file.
void placeInSequence(TiffPlan& plan, const OmeMembers& members) {
    if (plan.files->size() == 0) {
        fail("its OME-XML names no TIFF files");
    }
    const std::vector<std::uint32_t> pages = plan.files->file(0).imagePages();
    std::span<const std::uint32_t> rest = pages;
    for (int series = 0; series <= plan.description.seriesIndex; ++series) {
        const std::int64_t samples =
            rest.empty() ? 1 : plan.files->file(0).pages()[rest.front()].format->samples;
        const Axes axes = members.images()[series].pageAxes(samples);
        if (series == plan.description.seriesIndex) {
            plan.setAxes(axes, rest);
        }
        rest = rest.subspan(std::min(std::ssize(rest), product(lengthsOf(axes))));
    }
}

void placePlanes(TiffPlan& plan, OmeMembers& members, const OmeImage& image) {
    const std::vector<pugi::xml_node> entries = childrenNamed(image.pixels(), "TiffData");
    if (entries.empty()) {
        placeInSequence(plan, members);
        return;
    }
    PlaneFinder finder(members, plan);
    const PageFormat* format = firstFormat(finder, plan, entries.front());
    if (format != nullptr && (format->width != image.size('X') || format->height != image.size('Y'))) {
        fail("its OME-XML describes planes of {} × {}, but its pages are {}", image.size('Y'),
             image.size('X'), format->summary());
    }
    const std::int64_t samples = format != nullptr ? format->samples : image.samplesPerPixel();
    plan.setAxes(image.pageAxes(samples));
    for (const pugi::xml_node tiffData : entries) {
        finder.place(tiffData, samples);
    }
    if (plan.files->size() == 0) {
        throw ReadFailure(plan.shortfallCause);
    }
}

/// OME has five axes, and keeps a further one, such as angles, phases or lifetimes, within one of them.
/// Within z it would make one stack of unrelated planes, so it is counted with time instead.
void unfoldFurtherAxis(TiffPlan& plan, const OmeImage& image) {
    const auto z = std::ranges::find(plan.axes, 'Z', &Axis::letter);
    if (const std::int64_t steps = image.foldedSteps('Z'); steps > 1 && z->length % steps == 0) {
        z->length /= steps;
        plan.axes.insert(z + 1, {'T', steps});
        plan.description.notes.push_back(fmt::format(
            "Its OME-XML folds a further axis of {} steps into z; each step counts as a time point.", steps));
    }
    if (image.foldedSteps('C') > 1 || image.foldedSteps('T') > 1) {
        plan.description.notes.emplace_back("Its channels or time points also count the steps of a further "
                                            "axis, such as angles or lifetimes.");
    }
}

void planImage(TiffPlan& plan, OmeMembers&& members, const OpenRequest& request) {
    SourceDescription& description = plan.description;
    description.format = "OME-TIFF";
    description.axesOrigin = description.voxelSizeOrigin = "OME-XML";
    description.seriesIndex = request.series(members.images().size(), firstSeriesInOpenedFile(members));
    description.series.clear();
    std::ranges::transform(members.images(), std::back_inserter(description.series), &OmeImage::summary);
    const OmeImage& image = members.images()[description.seriesIndex];
    image.describe(description);
    placePlanes(plan, members, image);
    description.files = {request.path, members.xmlFile()};
    unfoldFurtherAxis(plan, image);
    description.metadata.push_back({"ome_xml", std::move(members).releaseText()});
}

/// Pages like the image's own that the XML does not mention would be lost without a word.
std::int64_t countUnlistedPages(const TiffPlan& plan, const TiffFile& file) {
    const std::vector<TiffPage>& pages = file.pages();
    const std::uint32_t first = plan.planes.front().page;
    if (plan.description.series.size() > 1 || plan.files->size() > 1 || first >= pages.size()) {
        return 0;
    }
    const auto alike = [&](const TiffPage& page) {
        return !page.auxiliary && page.format == pages[first].format;
    };
    return std::ranges::count_if(pages, alike) - std::ssize(plan.planes);
}

TiffPlan planOpenedFile(const OpenedTiff& tiff) {
    TiffPlan plan = tiff.startPlan({}, {}, {});
    planImage(plan, OmeMembers(tiff), tiff.request);
    if (const std::int64_t unlisted = countUnlistedPages(plan, *tiff.file); unlisted > 0) {
        TiffPlan plain = planPlainTiff(tiff, fmt::format("its OME-XML leaves out {} of its pages", unlisted));
        plain.description.voxelSizeUm = plan.description.voxelSizeUm;
        plain.description.voxelSizeOrigin = plan.description.voxelSizeOrigin;
        return plain;
    }
    // The directories that tifffile writes after the planes are the first thing that truncation takes.
    if (plan.files->size() == 1 && plan.description.series.size() == 1 && !tiff.file->damage().empty()) {
        tiff.file->addUnlistedPages(std::ssize(plan.planes));
    }
    keepMicroManagerMetadata(tiff, plan.description);
    return plan;
}

} // namespace

std::optional<TiffPlan> planOmeTiff(const OpenedTiff& tiff) {
    if (!looksLikeOmeXml(tiff.description)) {
        return std::nullopt;
    }
    try {
        return planOpenedFile(tiff);
    } catch (const ReadFailure&) {
        // A user who gives the axes can open the file even if its XML is unusable.
        if (tiff.request.options.axes.empty()) {
            throw;
        }
        return planPlainTiff(tiff);
    }
}

TiffPlan planOmeCompanion(const OpenRequest& request) {
    TiffPlan plan;
    plan.shortfallCause = "its OME-XML lists no more";
    planImage(plan, OmeMembers(request.path), request);
    return plan;
}

} // namespace apr::readers
