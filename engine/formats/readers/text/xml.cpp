#include "engine/formats/readers/text/xml.h"

#include "engine/formats/readers/limits.h"
#include "engine/formats/readers/read_failure.h"

#include <algorithm>

namespace apr::readers {
namespace {

bool hasName(pugi::xml_node node, std::string_view name) {
    const std::string_view full = node.name();
    return full.substr(full.find(':') + 1) == name;
}

/// No less than pugixml's tree takes: a node for each opening tag and each text between tags.
std::int64_t treeBytes(std::string_view text) {
    constexpr std::int64_t nodeBytes = 64;
    constexpr std::int64_t attributeBytes = 40;
    std::int64_t nodes = 0;
    for (std::size_t end = text.find('<');
         end != std::string_view::npos && nodes < limits::parsedXmlBytes / nodeBytes;) {
        const std::size_t begin = end + 1;
        end = text.find('<', begin);
        const std::string_view tag = text.substr(begin, end - begin);
        nodes += tag.starts_with('/') ? 0 : 1;
        nodes += tag.find('>') != tag.find_last_not_of(" \t\r\n") ? 1 : 0;
    }
    return nodes * nodeBytes + std::ranges::count(text, '=') * attributeBytes;
}

} // namespace

pugi::xml_document parseXml(std::string_view text, std::string_view what) {
    if (2 * std::ssize(text) + treeBytes(text) > limits::parsedXmlBytes) {
        fail("its {} has too many tags and attributes: they would take more than the {} MiB that are "
             "supported",
             what, limits::parsedXmlBytes >> 20);
    }
    pugi::xml_document document;
    const pugi::xml_parse_result result =
        document.load_buffer(text.data(), text.size(), pugi::parse_default | pugi::parse_embed_pcdata);
    if (!result) {
        fail("its {} is damaged at byte {} ({})", what, result.offset, result.description());
    }
    return document;
}

std::vector<pugi::xml_node> childrenNamed(pugi::xml_node parent, std::string_view name) {
    std::vector<pugi::xml_node> children;
    std::copy_if(parent.begin(), parent.end(), std::back_inserter(children),
                 [name](pugi::xml_node child) { return hasName(child, name); });
    return children;
}

pugi::xml_node childNamed(pugi::xml_node parent, std::string_view name) {
    return parent.find_child([name](pugi::xml_node child) { return hasName(child, name); });
}

} // namespace apr::readers
