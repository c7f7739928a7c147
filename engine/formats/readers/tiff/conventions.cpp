#include "engine/formats/readers/tiff/conventions.h"

#include "engine/formats/readers/text/units.h"

#include <tiff.h>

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
    // The last two are tifffile's extension.
    constexpr std::array units{"", "", "inch", "cm", "mm", "um"};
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

} // namespace apr::readers
