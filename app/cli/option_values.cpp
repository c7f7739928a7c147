#include "app/cli/option_values.h"

#include "engine/base/errors.h"
#include "engine/base/text.h"

#include <fmt/format.h>

#include <cctype>
#include <cmath>
#include <limits>

namespace apr::cli {
namespace {

[[noreturn]] void refuse(std::string_view text, std::string_view expected) {
    throw SettingsError(fmt::format("\"{}\" is not {}", text, expected));
}

} // namespace

double parseNumber(std::string_view text) {
    const auto value = toNumber<double>(text);
    if (!value || !std::isfinite(*value)) {
        refuse(text, "a finite number");
    }
    return *value;
}

int parseIndex(std::string_view text) {
    const auto value = toNumber<int>(text);
    if (!value || *value < 0) {
        refuse(text, "a whole number from 0 up");
    }
    return *value;
}

std::vector<int> parseIndexList(std::string_view text) {
    constexpr std::size_t mostIndices = 1'000'000;
    constexpr std::string_view expected = "a list of up to a million indices, such as 0,2,5-7";
    std::vector<int> indices;
    for (const std::string_view item : splitAt(text, ',')) {
        const auto ends = splitAt(item, '-');
        if (ends.size() > 2 || ends.front().empty()) {
            refuse(text, expected);
        }
        const int first = parseIndex(ends.front());
        const int last = parseIndex(ends.back());
        if (last < first || indices.size() + (last - first) >= mostIndices) {
            refuse(text, expected);
        }
        for (int step = 0; step <= last - first; ++step) {
            indices.push_back(first + step);
        }
    }
    return indices;
}

LengthsUm parseLengths(std::string_view text) {
    const auto parts = splitAt(text, ',');
    LengthsUm lengths;
    if (parts.size() != lengths.size()) {
        refuse(text, "three lengths Z,Y,X");
    }
    for (std::size_t axis = 0; axis < lengths.size(); ++axis) {
        if (!parts[axis].empty()) {
            lengths[axis] = parseNumber(parts[axis]);
            if (*lengths[axis] <= 0) {
                refuse(parts[axis], "a positive length");
            }
        }
    }
    return lengths;
}

Box parseRegion(std::string_view text) {
    constexpr std::string_view expected = "a region Z0:Z1,Y0:Y1,X0:X1 with each start below its end";
    std::vector<Range> ranges;
    for (const std::string_view axis : splitAt(text, ',')) {
        const auto ends = splitAt(axis, ':');
        if (ends.size() != 2) {
            refuse(text, expected);
        }
        ranges.push_back({ends[0].empty() ? 0 : parseIndex(ends[0]),
                          ends[1].empty() ? std::numeric_limits<int>::max() : parseIndex(ends[1])});
    }
    if (ranges.size() != 3 || std::ranges::any_of(ranges, &Range::empty)) {
        refuse(text, expected);
    }
    return {ranges[0], ranges[1], ranges[2]};
}

std::size_t parseBytes(std::string_view text) {
    constexpr std::string_view units = "KMGT";
    const std::size_t unitStart = std::min(text.find_first_not_of("0123456789."), text.size());
    const auto amount = toNumber<double>(text.substr(0, unitStart));
    std::string unit(text.substr(unitStart));
    std::ranges::transform(unit, unit.begin(), [](unsigned char c) { return std::toupper(c); });
    for (std::size_t power = 0; amount && power < units.size(); ++power) {
        const std::string letter(1, units[power]);
        const double bytes = *amount * std::pow(1024.0, power + 1);
        if ((unit == letter || unit == letter + "B" || unit == letter + "IB") && bytes >= 1 && bytes < 1e18) {
            return static_cast<std::size_t>(bytes);
        }
    }
    refuse(text, "a size such as 512M or 2G");
}

} // namespace apr::cli
