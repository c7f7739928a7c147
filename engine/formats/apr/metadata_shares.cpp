#include "engine/formats/apr/metadata_shares.h"

#include "engine/base/platform/input_file.h"
#include "engine/base/text.h"
#include "engine/formats/readers/text/xml.h"

#include <map>
#include <set>
#include <sstream>

namespace apr {
namespace {

using Divided = MetadataShares::Divided;
using readers::childNamed;
using readers::childrenNamed;

/// Any file can afford a text of this length.
constexpr std::size_t shortTextBytes = 8 << 10;

std::string textOf(pugi::xml_node node) {
    std::ostringstream text;
    node.print(text, "", pugi::format_raw);
    return std::move(text).str();
}

/// The IDs that the elements below `node` refer to.
void addReferences(pugi::xml_node node, std::set<std::string>& ids) {
    for (const pugi::xpath_node& found : node.select_nodes(".//*[contains(name(), 'Ref')]/@ID")) {
        ids.insert(found.attribute().value());
    }
}

/// pugixml removes a child in constant time.
template <class Test>
void removeChildren(pugi::xml_node parent, const Test& unwanted) {
    for (const pugi::xml_node child : std::vector(parent.begin(), parent.end())) {
        if (unwanted(child)) {
            parent.remove_child(child);
        }
    }
}

/// Keeps one Image, and drops the wells and annotations that belong only to the others.
void removeOtherImages(pugi::xml_node root, pugi::xml_node image) {
    std::set<std::string> ofOthers;
    for (const pugi::xml_node other : childrenNamed(root, "Image")) {
        if (other != image) {
            addReferences(other, ofOthers);
            root.remove_child(other);
        }
    }
    for (const pugi::xml_node plate : childrenNamed(root, "Plate")) {
        removeChildren(plate, [&](pugi::xml_node well) {
            std::set<std::string> ids;
            addReferences(well, ids);
            return childNamed(well, "WellSample") && !ids.contains(image.attribute("ID").value());
        });
    }
    std::set<std::string> used;
    addReferences(root, used);
    removeChildren(childNamed(root, "StructuredAnnotations"), [&](pugi::xml_node annotation) {
        const std::string id = annotation.attribute("ID").value();
        return ofOthers.contains(id) && !used.contains(id);
    });
}

/// Takes the elements on single planes, and their annotations, out of the document.
std::vector<std::vector<std::string>> takePlanes(pugi::xml_node image, int timePoints) {
    const pugi::xml_node pixels = childNamed(image, "Pixels");
    pugi::xml_node annotations = childNamed(image.parent(), "StructuredAnnotations");
    std::map<std::string, pugi::xml_node> byId;
    for (const pugi::xml_node annotation : annotations) {
        byId[annotation.attribute("ID").value()] = annotation;
    }
    // With corrected axes, the XML's time points are not the source's.
    const bool timesAgree = pixels.attribute("SizeT").as_int(1) == timePoints;
    std::vector own(2, std::vector<std::string>(timePoints));
    std::vector<std::set<std::string>> referred(timePoints);
    for (const auto& [name, timeAttribute] : {std::pair{"TiffData", "FirstT"}, std::pair{"Plane", "TheT"}}) {
        for (const pugi::xml_node element : childrenNamed(pixels, name)) {
            const int time = element.attribute(timeAttribute).as_int();
            if (timesAgree && time >= 0 && time < timePoints) {
                own[0][time] += textOf(element);
                addReferences(element, referred[time]);
            }
            element.parent().remove_child(element);
        }
    }
    std::set<std::string> common;
    addReferences(image.parent(), common);
    std::set<std::string> taken;
    for (int time = 0; time < timePoints; ++time) {
        for (const std::string& id : referred[time]) {
            if (byId.contains(id) && !common.contains(id)) {
                own[1][time] += textOf(byId[id]);
                taken.insert(id);
            }
        }
    }
    removeChildren(annotations,
                   [&](pugi::xml_node each) { return taken.contains(each.attribute("ID").value()); });
    return own;
}

/// Vendors' converters list facts of every plane in annotations that say nothing of their time point.
void removeAnnotationsAndRegions(pugi::xml_node image) {
    const auto grows = [](pugi::xml_node node) {
        const std::string_view name = node.name();
        return name.ends_with("Annotation") || name.ends_with("AnnotationRef") || name.ends_with("ROI") ||
               name.ends_with("ROIRef");
    };
    for (const pugi::xml_node parent :
         {image, image.parent(), childNamed(image.parent(), "StructuredAnnotations")}) {
        removeChildren(parent, grows);
    }
}

/// Empty if the XML cannot be matched with the source's series.
std::optional<Divided> divideOmeXml(MetadataText& xml, const SourceDescription& source,
                                    std::size_t mostBytes) {
    pugi::xml_document document;
    try {
        document = readers::parseXml(xml.text, "OME-XML");
    } catch (const ReadFailure&) {
        return std::nullopt;
    }
    const pugi::xml_node root = document.document_element();
    const std::vector<pugi::xml_node> images = childrenNamed(root, "Image");
    if (images.size() != source.series.size() || !childNamed(images[source.seriesIndex], "Pixels")) {
        return std::nullopt;
    }
    const pugi::xml_node image = images[source.seriesIndex];
    removeOtherImages(root, image);
    if (source.seriesIndex > 0) {
        xml.text = textOf(root);
    }
    Divided divided{xml.name, {}, takePlanes(image, source.timePoints)};
    if (textOf(root).size() > mostBytes) {
        removeAnnotationsAndRegions(image);
    }
    // Comments were dropped in parsing, so these two mark the gaps.
    constexpr std::string_view gap = "<!---->";
    childNamed(image, "Pixels").append_child(pugi::node_comment);
    childNamed(root, "StructuredAnnotations").append_child(pugi::node_comment);
    const std::string text = textOf(root);
    for (std::size_t begin = 0; begin <= text.size();) {
        const std::size_t end = divided.common.size() < divided.own.size()
                                    ? std::min(text.find(gap, begin), text.size())
                                    : text.size();
        divided.common.push_back(text.substr(begin, end - begin));
        begin = end + gap.size();
    }
    return divided;
}

/// ImageJ has a line for each plane, with time as the slowest axis.
std::optional<Divided> divideLabels(const MetadataText& labels, const SourceDescription& source) {
    const std::vector<std::string_view> lines = splitAt(labels.text, '\n');
    const std::size_t each = source.channels.size() * source.shape.z;
    if (lines.size() != each * source.timePoints + 1) {
        return std::nullopt;
    }
    Divided divided{labels.name, {"", ""}, {std::vector<std::string>(source.timePoints)}};
    for (std::size_t line = 0; line + 1 < lines.size(); ++line) {
        divided.own[0][line / each].append(lines[line]) += '\n';
    }
    return divided;
}

} // namespace

MetadataShares::MetadataShares(const SourceDescription& source) : m_whole(source.metadata) {
    constexpr std::size_t voxelBytesPerTextByte = 256;
    const std::size_t mostBytes =
        std::max<std::size_t>(shortTextBytes, source.shape.count() * source.channels.size() *
                                                  bytesPerVoxel(source.type) / voxelBytesPerTextByte);
    if (source.timePoints == 1 && source.series.size() == 1) {
        return;
    }
    for (MetadataText& entry : m_whole) {
        std::optional<Divided> divided;
        if (entry.text.size() > shortTextBytes) {
            divided = entry.name == "ome_xml"         ? divideOmeXml(entry, source, mostBytes)
                      : entry.name == "imagej_labels" ? divideLabels(entry, source)
                                                      : std::nullopt;
        }
        if (divided || entry.text.size() <= mostBytes) {
            m_divided.push_back(divided ? std::move(*divided) : Divided{entry.name, {entry.text}, {}});
        }
    }
}

std::vector<MetadataText> MetadataShares::ofTimePoint(int time) const {
    std::vector<MetadataText> texts;
    for (const Divided& divided : m_divided) {
        std::string text = divided.common.front();
        for (std::size_t gap = 0; gap + 1 < divided.common.size(); ++gap) {
            text += divided.own[gap].at(time) + divided.common[gap + 1];
        }
        texts.push_back({divided.name, std::move(text)});
    }
    return texts;
}

} // namespace apr
