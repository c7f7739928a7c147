#include "engine/formats/readers/tiff/ome_xml.h"

#include "engine/formats/readers/array/stored_image.h"
#include "engine/formats/readers/read_failure.h"
#include "engine/formats/readers/text/plain_text.h"
#include "engine/formats/readers/text/units.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace apr::readers {
namespace {

using Conversion = std::optional<double> (*)(std::optional<double>, std::string_view);

std::optional<double> quantity(pugi::xml_node node, const std::string& name, const char* defaultUnit,
                               Conversion convert) {
    return convert(parseNumber(node.attribute(name).value()),
                   node.attribute(name + "Unit").as_string(defaultUnit));
}

LengthsUm lengths(pugi::xml_node node, const std::string& prefix, const char* defaultUnit,
                  Conversion convert) {
    const auto along = [&](char letter) { return quantity(node, prefix + letter, defaultUnit, convert); };
    return {along('Z'), along('Y'), along('X')};
}

} // namespace

bool looksLikeOmeXml(std::string_view text) {
    const std::string_view start = text.substr(0, 4096);
    // A byte-order mark or blank lines may come first.
    return start.find('<') < 8 &&
           (start.find("<OME") != std::string_view::npos || start.find(":OME ") != std::string_view::npos);
}

std::string omeUuid(const pugi::xml_document& document) {
    return std::string(trimmed(document.document_element().attribute("UUID").value()));
}

std::int64_t OmeImage::size(char letter) const {
    const std::string name = std::string("Size") + letter;
    const auto size = parseInteger(m_pixels.attribute(name).as_string("1"));
    if (!(size > 0)) {
        fail("its OME-XML gives \"{}\" as {}", m_pixels.attribute(name).value(), name);
    }
    return *size;
}

Axes OmeImage::pageAxes(std::int64_t samplesPerPage) const {
    const std::string_view order = m_pixels.attribute("DimensionOrder").as_string("XYZCT");
    if (!order.starts_with("XY") || !std::ranges::is_permutation(order, std::string_view("XYZCT"))) {
        fail("its OME-XML gives \"{}\" as DimensionOrder", order);
    }
    Axes axes;
    for (const char letter : {order[4], order[3], order[2]}) {
        axes.push_back(
            {letter, std::max<std::int64_t>(1, size(letter) / (letter == 'C' ? samplesPerPage : 1))});
    }
    return axes;
}

std::int64_t OmeImage::samplesPerPixel() const {
    return std::max(1, childNamed(m_pixels, "Channel").attribute("SamplesPerPixel").as_int());
}

std::int64_t OmeImage::foldedSteps(char letter) const {
    std::set<std::string_view> ids;
    for (const pugi::xml_node owner : {m_image, m_pixels}) {
        for (const pugi::xml_node reference : childrenNamed(owner, "AnnotationRef")) {
            ids.insert(reference.attribute("ID").value());
        }
    }
    for (const pugi::xml_node annotation : childNamed(m_image.parent(), "StructuredAnnotations")) {
        const pugi::xml_node along = childNamed(childNamed(childNamed(annotation, "Value"), "Modulo"),
                                                std::string("ModuloAlong") + letter);
        if (along && ids.contains(annotation.attribute("ID").value())) {
            const auto number = [&](const char* name, double fallback) {
                return parseNumber(along.attribute(name).value()).value_or(fallback);
            };
            const double steps = std::round((number("End", 0) - number("Start", 0)) / number("Step", 1)) + 1;
            const std::int64_t labels = std::ssize(childrenNamed(along, "Label"));
            return labels > 0 ? labels : steps > 1 && steps < 1e9 ? static_cast<std::int64_t>(steps) : 1;
        }
    }
    return 1;
}

SeriesDescription OmeImage::summary() const {
    std::string text;
    for (const char letter : std::string_view("TCZYX")) {
        const std::string size = m_pixels.attribute(std::string("Size") + letter).as_string("1");
        if (size != "1" || letter == 'Y' || letter == 'X') {
            text += letter + (" " + size) + (letter == 'X' ? ", " : " × ");
        }
    }
    return {m_image.attribute("Name").value(), text + m_pixels.attribute("Type").value()};
}

void OmeImage::describe(SourceDescription& description) const {
    const std::string_view schema = m_image.parent().attribute("xmlns").value();
    if (const std::string_view version = schema.substr(schema.rfind('/') + 1);
        schema.find("/Schemas/OME/") != std::string_view::npos && version > "2016-06") {
        description.notes.push_back(unknownVersionNote("OME-XML", version));
    }
    description.voxelSizeUm = lengths(m_pixels, "PhysicalSize", "um", toVoxelSize);
    description.timeIntervalSeconds = timeInterval();
    // A position without a unit is in the stage's own "reference frame".
    description.stagePositionUm = lengths(childNamed(m_pixels, "Plane"), "Position", "", toMicrometres);
    if (description.stagePositionUm == LengthsUm{}) {
        description.stagePositionUm = lengths(childNamed(m_image, "StageLabel"), "", "", toMicrometres);
    }
    description.channels.clear();
    if (samplesPerPixel() > 1) {
        return;
    }
    for (const pugi::xml_node channel : childrenNamed(m_pixels, "Channel")) {
        const auto rgba = parseInteger(channel.attribute("Color").value());
        description.channels.push_back(
            {channel.attribute("Name").as_string(channel.attribute("Fluor").value()),
             rgba ? std::optional(static_cast<std::uint32_t>(*rgba) >> 8) : std::nullopt});
    }
}

std::optional<double> OmeImage::timeInterval() const {
    if (const auto stated = quantity(m_pixels, "TimeIncrement", "s", toSeconds)) {
        return stated;
    }
    std::map<int, double> startSeconds;
    for (const pugi::xml_node plane : childrenNamed(m_pixels, "Plane")) {
        if (plane.attribute("DeltaT") && plane.attribute("TheZ").as_int() == 0 &&
            plane.attribute("TheC").as_int() == 0) {
            startSeconds[plane.attribute("TheT").as_int()] =
                quantity(plane, "DeltaT", "s", toSeconds).value_or(0);
        }
    }
    if (startSeconds.size() < 2) {
        return std::nullopt;
    }
    const auto [firstTime, first] = *startSeconds.begin();
    const auto [lastTime, last] = *startSeconds.rbegin();
    return toSeconds((last - first) / (static_cast<double>(lastTime) - firstTime), "s");
}

} // namespace apr::readers
