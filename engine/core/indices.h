#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

/// Lists of channels or time points. `what` is "channel" or "time point".
namespace apr {

/// `chosen`, or all `count` indices if it is empty. Throws a SettingsError that names `owner` for an index
/// that is out of range or stands twice.
[[nodiscard]] std::vector<int> chosenOrAll(std::vector<int> chosen, int count, std::string_view what,
                                           std::string_view owner);

/// Such as "0,2,5-7", as the command line takes them.
[[nodiscard]] std::string indexListText(std::span<const int> indices);

} // namespace apr
