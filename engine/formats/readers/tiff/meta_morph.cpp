#include "engine/formats/readers/array/byte_order.h"
#include "engine/formats/readers/text/plain_text.h"
#include "engine/formats/readers/text/units.h"
#include "engine/formats/readers/text/xml.h"
#include "engine/formats/readers/tiff/conventions.h"

#include <tiff.h>

#include <cmath>

namespace apr::readers {
namespace {

/// In an STK file's plane table: the distance in z as a fraction, then the day and millisecond of creation
/// and change.
constexpr std::size_t planeBytes = 24;

double fractionAt(std::string_view bytes, std::size_t at) {
    const double below = numberAt<std::uint32_t>(bytes, at + 4);
    return below == 0 ? 0 : numberAt<std::int32_t>(bytes, at) / below;
}

/// The settings are pairs of a key and a value or offset.
void readCalibration(const TiffDirectory& directory, double zDistance, SourceDescription& description) {
    enum Key : std::uint8_t { Calibrated = 3, SizeX, SizeY, Unit };
    const InputFile& file = directory.stream().file;
    const TiffDirectory::Entry* entry = directory.find(tags::metaMorphSettings);
    const std::string pairs = entry == nullptr ? "" : file.text(entry->offset, 8 * entry->count);
    bool calibrated = true;
    std::array<std::optional<double>, 2> sizes;
    std::string unit;
    for (std::size_t at = 0; at < pairs.size(); at += 8) {
        const auto key = numberAt<std::uint32_t>(pairs, at);
        const std::uint64_t value = numberAt<std::uint32_t>(pairs, at + 4);
        if (key == Calibrated) {
            calibrated = value != 0;
        } else if ((key == SizeX || key == SizeY) && value != 0) {
            sizes[key - SizeX] = fractionAt(file.text(value, 8), 0);
        } else if (key == Unit && value != 0) {
            unit = file.text(value + 4, std::min(64U, numberAt<std::uint32_t>(file.text(value, 4), 0)));
        }
    }
    unit = calibrated ? unit : "";
    // The focus drive reports micrometres, whatever the unit of the camera's calibration.
    description.voxelSizeUm = {toVoxelSize(zDistance, "um"), toVoxelSize(sizes[1], unit),
                               toVoxelSize(sizes[0], unit)};
}

TiffPlan planStack(const OpenedTiff& tiff, const TiffDirectory::Entry& planeTable) {
    TiffPlan plan = tiff.startPlan("MetaMorph STK", "MetaMorph's plane table");
    const auto count = static_cast<std::int64_t>(planeTable.count);
    plan.setAxes({{'Z', count}});
    if (count > 1 && tiff.file->pages().size() == 1 && tiff.file->pages().front().rawOffset == 0) {
        fail("it is a compressed MetaMorph stack, which is not supported: save it uncompressed or as "
             "OME-TIFF");
    }
    tiff.file->addUnlistedPages(count);
    const std::string table = tiff.stream->file.text(planeTable.offset, count * planeBytes);
    const auto secondsAt = [&](std::size_t plane) {
        return 86400.0 * numberAt<std::uint32_t>(table, plane * planeBytes + 8) +
               numberAt<std::uint32_t>(table, plane * planeBytes + 12) / 1000.0;
    };
    const double zDistance = fractionAt(table, count > 1 ? planeBytes : 0);
    const double seconds = secondsAt(count - 1) - secondsAt(0);
    const bool timeSeries = zDistance == 0 && seconds > 0;
    plan.setAxes({{timeSeries ? 'T' : 'Z', count}}, tiff.file->imagePages());
    if (timeSeries) {
        plan.description.timeIntervalSeconds = seconds / static_cast<double>(count - 1);
    }
    readCalibration(tiff.directory, zDistance, plan.description);
    return plan;
}

const char* propertyIn(const pugi::xml_document& document, std::string_view id) {
    const auto hasId = [id](pugi::xml_node node) { return node.attribute("id").value() == id; };
    return document.find_node(hasId).attribute("value").value();
}

std::optional<double> heightUmOf(const OpenedTiff& tiff, PlaneLocation plane) {
    const std::string text =
        TiffDirectory(*tiff.stream, tiff.file->pages()[plane.page].directory).text(TIFFTAG_IMAGEDESCRIPTION);
    return text.starts_with("<MetaData>")
               ? parseNumber(propertyIn(parseXml(text, "MetaMorph description"), "z-position"))
               : std::nullopt;
}

/// Newer versions write ordinary pages, each with an XML list of properties.
TiffPlan planSeries(const OpenedTiff& tiff) {
    const pugi::xml_document document = parseXml(tiff.description, "MetaMorph description");
    TiffPlan plan = planPlainTiff(tiff);
    const auto property = [&](std::string_view id) { return propertyIn(document, id); };
    const auto number = [&](std::string_view id) { return parseNumber(property(id)); };
    SourceDescription& description = plan.description;
    description.format = "MetaMorph TIFF";
    description.voxelSizeOrigin = "MetaMorph description";
    const std::string_view unit = property("spatial-calibration-state") == std::string_view("on")
                                      ? property("spatial-calibration-units")
                                      : "";
    const std::int64_t planes = std::ssize(plan.planes) - (tiff.file->damage().empty() ? 0 : 1);
    description.voxelSizeUm = {
        evenStepUm(planes, [&](std::int64_t plane) { return heightUmOf(tiff, plan.planes[plane]); }),
        toVoxelSize(number("spatial-calibration-y"), unit),
        toVoxelSize(number("spatial-calibration-x"), unit)};
    description.stagePositionUm = {number("z-position"), number("stage-position-y"),
                                   number("stage-position-x")};
    return plan;
}

} // namespace

std::optional<double> evenStepUm(std::int64_t count,
                                 const std::function<std::optional<double>(std::int64_t)>& heightUm) {
    if (count < 2) {
        return std::nullopt;
    }
    const std::optional<double> first = heightUm(0);
    const std::optional<double> second = heightUm(1);
    const std::optional<double> last = heightUm(count - 1);
    if (!first || !second || !last) {
        return std::nullopt;
    }
    // An autofocus also moves the stage, but not by even steps.
    const double step = (*last - *first) / static_cast<double>(count - 1);
    return std::abs(*second - *first - step) <= std::abs(step) / 4 ? toVoxelSize(step, "um") : std::nullopt;
}

std::optional<TiffPlan> planMetaMorph(const OpenedTiff& tiff) {
    const TiffDirectory::Entry* planeTable = tiff.directory.find(tags::metaMorphPlanes);
    if (planeTable != nullptr && planeTable->count >= tiff.file->imagePages().size()) {
        return planStack(tiff, *planeTable);
    }
    return tiff.description.starts_with("<MetaData>") ? std::optional(planSeries(tiff)) : std::nullopt;
}

} // namespace apr::readers
