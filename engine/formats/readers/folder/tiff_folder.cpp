#include "engine/formats/readers/folder/tiff_folder.h"

#include "engine/formats/readers/folder/file_grid.h"
#include "engine/formats/readers/format_table.h"
#include "engine/formats/readers/read_failure.h"
#include "engine/formats/readers/text/plain_text.h"
#include "engine/formats/readers/tiff/conventions.h"
#include "engine/formats/readers/tiff/ome_xml.h"

#include <fmt/format.h>
#include <tiff.h>

#include <algorithm>
#include <set>
#include <unordered_set>

namespace apr::readers {
namespace fs = std::filesystem;
namespace {

TiffPlan planFile(const fs::path& path, const SourceOptions& options = {}) {
    try {
        return planTiff(OpenedTiff({path, options}));
    } catch (const ReadFailure& failure) {
        fail("{}: {}", path.filename().string(), failure.what());
    }
}

std::string pageFormatOf(const fs::path& path) {
    return planFile(path).files->file(0).pages().front().format->summary();
}

/// Whether the file's own metadata says what belongs to it, so that names do not matter.
bool describesItself(const TiffPlan& plan) {
    return plan.files->size() > 1 || plan.description.series.size() > 1;
}

/// Plans a file as one of many. Programs that split a stack copy its description, which then promises more
/// planes.
TiffPlan planMember(const fs::path& path) {
    TiffPlan plan = planFile(path);
    const TiffFile& file = plan.files->file(0);
    if (!describesItself(plan) && file.imagePages().size() == 1 && file.damage().empty() &&
        plan.description.format != "OME-TIFF") {
        plan.setAxes({}, file.imagePages());
    }
    return plan;
}

bool isStack(const TiffPlan& plan) {
    return lengthAlong(plan.axes, 'Z') > 1 || lengthAlong(plan.axes, 'T') > 1;
}

/// Repeats the plan of the first file for every file of the grid.
TiffPlan planGrid(const FileGrid& grid) {
    const auto first = std::ranges::find_if(grid.files, [](const fs::path& file) { return !file.empty(); });
    const TiffPlan inner = planMember(*first);
    TiffPlan plan = inner;
    plan.files = std::make_shared<TiffSet>();
    plan.files->expectLike(inner.files->file(0));
    Axes axes = grid.axes;
    std::ranges::copy_if(inner.axes, std::back_inserter(axes),
                         [](const Axis& axis) { return axis.length > 1; });
    plan.setAxes(axes);
    auto next = plan.planes.begin();
    for (const fs::path& file : grid.files) {
        const std::uint32_t index = file.empty() ? 0 : plan.files->add(file);
        for (const PlaneLocation& plane : inner.planes) {
            *next++ = {index, file.empty() ? PlaneLocation::nowhere : plane.page};
        }
    }
    plan.shortfallCause = grid.missing.empty()
                              ? first->filename().string() + ": " + inner.shortfallCause
                              : "there is a gap in the numbering: missing " + listSome(grid.missing);
    if (lengthAlong(grid.axes, 'Z') > 1 && lengthAlong(inner.axes, 'Z') > 1) {
        plan.axesDoubt = "both the names of its files and the pages within them seem to count z";
    }
    SourceDescription& description = plan.description;
    if (lengthAlong(grid.axes, 'C') > 1) {
        description.channels.clear();
    }
    if (std::ssize(grid.channelNames) == lengthAlong(axes, 'C')) {
        for (const std::string& name : grid.channelNames) {
            description.channels.push_back({name, {}});
        }
    }
    description.notes.insert(description.notes.end(), grid.notes.begin(), grid.notes.end());
    return plan;
}

TiffPlan planByNames(const OpenRequest& request, std::vector<NameGroup> groups) {
    const TiffPlan firstFile = planMember(groups.front().front().path);
    const std::string example = groups.front().front().path.filename().string();
    std::string taken = lettersOf(firstFile.axes);
    const std::vector<NameFamily> families = findFamilies(std::move(groups), taken, pageFormatOf);
    if (families.empty() || (isStack(firstFile) && !families.front().isLabelled())) {
        fail("it holds separate images, such as {}, rather than numbered planes: open the files themselves",
             example);
    }
    const std::vector<NamedSeries> series = listSeries(families);
    const int chosen = request.series(series.size());
    TiffPlan plan = planGrid(FileGrid(series[chosen]));
    SourceDescription& description = plan.description;
    const bool guessed = !std::ranges::all_of(series[chosen].family->fields, &NameField::labelled);
    description.format = "Folder of TIFF files";
    description.axesOrigin = guessed ? "assumed from the numbers in the file names" : "file names";
    description.files.clear();
    description.seriesIndex = chosen;
    description.series.clear();
    for (const NamedSeries& each : series) {
        description.series.push_back({series.size() > 1 ? each.name : "", {}});
    }
    return plan;
}

void noteSkipped(SourceDescription& description, const FolderListing& listing) {
    std::unordered_set<fs::path::string_type> used;
    for (const fs::path& file : description.files) {
        used.insert(file.filename().native());
    }
    std::vector<std::string> skipped;
    for (const std::vector<fs::path>* entries : {&listing.files, &listing.folders}) {
        for (const fs::path& entry : *entries) {
            if (!used.contains(entry.filename().native())) {
                skipped.push_back(entry.filename().string());
            }
        }
    }
    if (!skipped.empty()) {
        description.notes.push_back(fmt::format("Skipped: {}.", listSome(skipped, 20)));
    }
}

} // namespace

StoredImage openTiffFolder(const OpenRequest& request, const FolderListing& listing) {
    std::vector<NameGroup> groups = groupByPattern(listing.visible(isTiffName));
    const fs::path first = groups.front().front().path;
    TiffPlan plan = planFile(first);
    if (!describesItself(plan) && (groups.size() > 1 || groups.front().size() > 1)) {
        plan = planByNames(request, std::move(groups));
    } else if (request.options.series) {
        plan = planFile(first, request.options);
    }
    StoredImage image = assembleTiff(std::move(plan), request);
    noteSkipped(image.description, listing);
    return image;
}

std::vector<fs::path> planeFilesAmong(const std::vector<fs::path>& tiffs) {
    std::vector<fs::path> planes;
    for (const NameGroup& group : groupByPattern(tiffs)) {
        bool arePlanes = group.size() > 1;
        try {
            if (arePlanes) {
                const TiffPlan plan = planMember(group.front().path);
                arePlanes = !isStack(plan) && !describesItself(plan);
            }
        } catch (const std::runtime_error&) {
            arePlanes = false;
        }
        if (arePlanes) {
            std::ranges::transform(group, std::back_inserter(planes), &NumberedName::path);
        } else if (planes.empty()) {
            break;
        }
    }
    return planes;
}

std::vector<fs::path> linkedFiles(const fs::path& file) {
    if (isTiffName(file)) {
        const TiffStream stream(file);
        const TiffDirectory directory(stream, stream.firstDirectory);
        if (!looksLikeOmeXml(directory.text(TIFFTAG_IMAGEDESCRIPTION)) &&
            directory.find(tags::microManagerPlane) == nullptr) {
            return {};
        }
    }
    const TiffPlan plan = isTiffName(file) ? planFile(file) : planOmeCompanion({file, {}});
    std::set<std::uint32_t> used;
    for (const PlaneLocation& plane : plan.planes) {
        used.insert(plane.file);
    }
    std::vector<fs::path> files;
    std::ranges::transform(used, std::back_inserter(files),
                           [&](std::uint32_t index) { return plan.files->path(index); });
    return files;
}

} // namespace apr::readers
