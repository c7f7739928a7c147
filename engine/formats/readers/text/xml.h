#pragma once

#include <pugixml.hpp>

#include <string_view>
#include <vector>

namespace apr::readers {

/// Fails on text that is malformed or past the limits. `what` names it in the message.
[[nodiscard]] pugi::xml_document parseXml(std::string_view text, std::string_view what);

/// These match names whatever their namespace prefix.
[[nodiscard]] std::vector<pugi::xml_node> childrenNamed(pugi::xml_node parent, std::string_view name);
[[nodiscard]] pugi::xml_node childNamed(pugi::xml_node parent, std::string_view name);

} // namespace apr::readers
