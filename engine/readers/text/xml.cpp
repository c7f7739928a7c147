#include "engine/readers/text/xml.h"

#include "engine/readers/limits.h"
#include "engine/readers/read_failure.h"

#include <algorithm>

namespace apr::readers {
namespace {

bool hasName(pugi::xml_node node, std::string_view name) {
    const std::string_view full = node.name();
    return full.substr(full.find(':') + 1) == name;
}

} // namespace

pugi::xml_document parseXml(std::string_view text, std::string_view what) {
    if (std::ranges::count(text, '<') + std::ranges::count(text, '=') > limits::xmlItems) {
        fail("its {} has more than the {} tags and attributes that are supported", what, limits::xmlItems);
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
