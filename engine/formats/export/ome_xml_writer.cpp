#include "engine/formats/export/ome_xml_writer.h"

#include "engine/base/version.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <pugixml.hpp>

#include <sstream>

namespace apr {
namespace {

/// XML holds neither invalid UTF-8 nor control characters, not even escaped.
std::string xmlText(std::string text) {
    const auto isForbidden = [](unsigned char byte) {
        return byte < ' ' && byte != '\t' && byte != '\n' && byte != '\r';
    };
    std::ranges::replace_if(text, isForbidden, ' ');
    using Json = nlohmann::json;
    return Json::parse(Json(text).dump(-1, ' ', false, Json::error_handler_t::replace));
}

template <class Value>
void set(pugi::xml_node node, const std::string& name, const Value& value) {
    node.append_attribute(name.c_str()) = xmlText(fmt::to_string(value)).c_str();
}

void setLengths(pugi::xml_node node, const std::string& prefix, const LengthsUm& lengths) {
    for (int axis = 2; axis >= 0; --axis) {
        if (lengths[axis]) {
            const std::string name = prefix + "ZYX"[axis];
            set(node, name, *lengths[axis]);
            set(node, name + "Unit", "µm");
        }
    }
}

void addChannels(pugi::xml_node pixels, const SourceDescription& image) {
    for (int index = 0; index < image.channelCount(); ++index) {
        const ChannelDescription& description = image.channels[index];
        const pugi::xml_node channel = pixels.append_child("Channel");
        set(channel, "ID", fmt::format("Channel:0:{}", index));
        set(channel, "SamplesPerPixel", 1);
        if (!description.name.empty()) {
            set(channel, "Name", description.name);
        }
        if (description.colour) {
            // RGBA as a signed number.
            set(channel, "Color", static_cast<std::int32_t>(*description.colour << 8 | 0xFF));
        }
    }
}

void addPixels(pugi::xml_node parent, const SourceDescription& image) {
    pugi::xml_node pixels = parent.append_child("Pixels");
    set(pixels, "ID", "Pixels:0");
    set(pixels, "DimensionOrder", "XYZCT");
    set(pixels, "Type", image.type == VoxelType::Float32 ? "float" : voxelTypeName(image.type));
    set(pixels, "BigEndian", false);
    set(pixels, "SizeX", image.shape.x);
    set(pixels, "SizeY", image.shape.y);
    set(pixels, "SizeZ", image.shape.z);
    set(pixels, "SizeC", image.channelCount());
    set(pixels, "SizeT", image.timePoints);
    setLengths(pixels, "PhysicalSize", image.voxelSizeUm);
    if (image.timeIntervalSeconds) {
        set(pixels, "TimeIncrement", *image.timeIntervalSeconds);
        set(pixels, "TimeIncrementUnit", "s");
    }
    addChannels(pixels, image);
    const pugi::xml_node pages = pixels.append_child("TiffData");
    set(pages, "IFD", 0);
    set(pages, "PlaneCount", std::int64_t{image.shape.z} * image.channelCount() * image.timePoints);
    if (image.stagePositionUm != LengthsUm{}) {
        const pugi::xml_node plane = pixels.append_child("Plane");
        for (const char* index : {"TheZ", "TheC", "TheT"}) {
            set(plane, index, 0);
        }
        setLengths(plane, "Position", image.stagePositionUm);
    }
}

/// In the form that Bio-Formats lists as an image's original metadata.
void addMetadata(pugi::xml_node root, pugi::xml_node image, const std::vector<MetadataText>& metadata) {
    pugi::xml_node annotations = root.append_child("StructuredAnnotations");
    for (std::size_t index = 0; index < metadata.size(); ++index) {
        const std::string id = fmt::format("Annotation:{}", index);
        set(image.append_child("AnnotationRef"), "ID", id);
        pugi::xml_node annotation = annotations.append_child("XMLAnnotation");
        set(annotation, "ID", id);
        set(annotation, "Namespace", "openmicroscopy.org/OriginalMetadata");
        pugi::xml_node entry = annotation.append_child("Value").append_child("OriginalMetadata");
        entry.append_child("Key").text() = xmlText(metadata[index].name).c_str();
        entry.append_child("Value").text() = xmlText(metadata[index].text).c_str();
    }
}

} // namespace

std::string omeXmlFor(const SourceDescription& image) {
    constexpr std::string_view schema = "http://www.openmicroscopy.org/Schemas/OME/2016-06";
    pugi::xml_document document;
    const pugi::xml_node declaration = document.append_child(pugi::node_declaration);
    set(declaration, "version", "1.0");
    set(declaration, "encoding", "UTF-8");
    pugi::xml_node root = document.append_child("OME");
    set(root, "xmlns", schema);
    set(root, "xmlns:xsi", "http://www.w3.org/2001/XMLSchema-instance");
    set(root, "xsi:schemaLocation", fmt::format("{0} {0}/ome.xsd", schema));
    set(root, "Creator", fmt::format("APR Studio {}", version()));
    const pugi::xml_node node = root.append_child("Image");
    set(node, "ID", "Image:0");
    set(node, "Name", image.name);
    addPixels(node, image);
    if (!image.metadata.empty()) {
        addMetadata(root, node, image.metadata);
    }
    std::ostringstream text;
    document.save(text, "", pugi::format_raw);
    return std::move(text).str();
}

} // namespace apr
