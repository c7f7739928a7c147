#include "engine/base/text.h"

#include "engine/base/errors.h"

#include <fmt/format.h>

#include <numeric>

namespace apr {

std::vector<int> chosenOrAll(std::vector<int> chosen, int count, std::string_view what,
                             std::string_view owner) {
    std::vector<bool> seen(count);
    for (const int index : chosen) {
        if (index < 0 || index >= count) {
            throw SettingsError(owner,
                                fmt::format("it has no {} {}: its last is {}", what, index, count - 1));
        }
        if (seen[index]) {
            throw SettingsError(fmt::format("{} {} is chosen twice", what, index));
        }
        seen[index] = true;
    }
    if (chosen.empty()) {
        chosen.resize(count);
        std::iota(chosen.begin(), chosen.end(), 0);
    }
    return chosen;
}

std::string indexListText(std::span<const int> indices) {
    std::string text;
    for (std::size_t first = 0, last = 0; first < indices.size(); first = ++last) {
        while (last + 1 < indices.size() && indices[last + 1] - 1LL == indices[last]) {
            ++last;
        }
        text += fmt::format("{}{}", first > 0 ? "," : "", indices[first]);
        text += last > first ? fmt::format("-{}", indices[last]) : "";
    }
    return text;
}

} // namespace apr
