#include "engine/formats/readers/folder/tiff_folder.h"

#include "engine/formats/readers/format_table.h"
#include "engine/formats/readers/read_failure.h"
#include "engine/formats/readers/text/plain_text.h"
#include "engine/formats/readers/tiff/conventions.h"
#include "engine/formats/readers/tiff/ome_xml.h"

#include <fmt/format.h>
#include <tiff.h>

#include <algorithm>
#include <set>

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

bool linksFiles(const TiffPlan& plan) {
    return plan.files->size() > 1 || plan.description.series.size() > 1;
}

/// Plans a file as one of many, whose name gives its place. Programs that split a stack copy its description,
/// which then promises more planes.
TiffPlan planMember(const fs::path& path) {
    TiffPlan plan = planFile(path);
    if (linksFiles(plan)) {
        const LengthsUm size = plan.description.voxelSizeUm;
        const std::string origin = plan.description.voxelSizeOrigin;
        plan = planPlainTiff(OpenedTiff({path, {}}),
                             "the metadata of its files describes more than their own pages");
        plan.description.voxelSizeUm = size;
        plan.description.voxelSizeOrigin = origin;
    }
    const TiffFile& file = plan.files->file(0);
    if (file.imagePages().size() == 1 && file.damage().empty() && plan.description.format != "OME-TIFF") {
        plan.setAxes({}, file.imagePages());
    }
    return plan;
}

/// MetaMorph gives each plane its height, and no step.
std::optional<double> metaMorphStepUm(const fs::path& folder, const FileGrid& grid) {
    const auto z = std::ranges::find(grid.axes, 'Z', &Axis::letter);
    if (z == grid.axes.end() || !grid.gap.empty()) {
        return std::nullopt;
    }
    const std::int64_t stride = product(lengthsOf({z + 1, grid.axes.end()}));
    return evenStepUm(z->length, [&](std::int64_t plane) {
        try {
            return planFile(folder / grid.files[plane * stride]).description.stagePositionUm[0];
        } catch (const ReadFailure&) {
            return std::optional<double>();
        }
    });
}

} // namespace

StoredImage openTiffGrid(const OpenRequest& request, const FileGrid& grid) {
    const TiffPlan inner = planMember(request.path / grid.firstFile());
    TiffPlan plan = inner;
    plan.files = std::make_shared<TiffSet>();
    plan.files->expectLike(inner.files->file(0));
    Axes axes = grid.axes;
    std::ranges::copy_if(inner.axes, std::back_inserter(axes),
                         [](const Axis& axis) { return axis.length > 1; });
    plan.setAxes(axes);
    auto next = plan.planes.begin();
    for (const std::string& file : grid.files) {
        const std::uint32_t index = file.empty() ? 0 : plan.files->add(request.path / file);
        for (const PlaneLocation& plane : inner.planes) {
            *next++ = {index, file.empty() ? PlaneLocation::nowhere : plane.page};
        }
    }
    plan.shortfallCause = grid.gap.empty() ? grid.firstFile() + ": " + inner.shortfallCause : grid.gap;
    SourceDescription& description = plan.description;
    if (lengthAlong(grid.axes, 'Z') > 1 && lengthAlong(inner.axes, 'Z') > 1) {
        if (request.options.pattern.empty()) {
            plan.axesDoubt = "both the names of its files and the pages within them seem to count z";
        } else {
            description.notes.emplace_back("Its files hold stacks, which are joined along z.");
        }
    } else if (description.format == "MetaMorph TIFF" && !description.voxelSizeUm[0]) {
        description.voxelSizeUm[0] = metaMorphStepUm(request.path, grid);
    }
    description.format = "Folder of TIFF files";
    description.files.clear();
    return assembleTiff(std::move(plan), request);
}

StoredImage openTiffInFolder(const OpenRequest& request, const std::string& name) {
    return assembleTiff(planFile(request.path / name, request.options), request);
}

FileKind kindOfTiff(const fs::path& file) {
    const TiffPlan plan = planMember(file);
    return {fmt::format("{} × {}", plan.planes.size(), plan.files->file(0).pages().front().format->summary()),
            lengthAlong(plan.axes, 'Z') > 1 || lengthAlong(plan.axes, 'T') > 1};
}

bool describesItself(const fs::path& file) {
    return linksFiles(planFile(file));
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
