#include "engine/formats/readers/text/units.h"

#include "engine/formats/readers/text/plain_text.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

namespace apr::readers {
namespace {

constexpr double inchUm = 25400;

/// A value in this unit, times `factor` and divided by `divisor`, is in the base unit. Dividing keeps 650 nm
/// at exactly 0.65 µm.
struct Unit {
    std::string_view spellings;
    double factor = 1;
    double divisor = 1;
};

constexpr std::array lengthUnits{
    Unit{"um micron micrometer micrometre"},
    Unit{"nm nanometer nanometre", 1, 1e3},
    Unit{"pm picometer picometre", 1, 1e6},
    Unit{"\u00C5 \u212B \\u00c5 angstrom", 1, 1e4},
    Unit{"mm millimeter millimetre", 1e3},
    Unit{"cm centimeter centimetre", 1e4},
    Unit{"m meter metre", 1e6},
    Unit{"in inch inches", inchUm},
};

constexpr std::array timeUnits{
    Unit{"s sec second"},
    Unit{"ms msec millisecond", 1, 1e3},
    Unit{"us usec microsecond", 1, 1e6},
    Unit{"ns nanosecond", 1, 1e9},
    Unit{"min minute", 60},
    Unit{"h hr hour", 3600},
    Unit{"d day", 86400},
};

/// Lower case, with "u" for micro: the sign or the Greek letter, in UTF-8, Latin-1, escaped or encoded twice.
std::string normalised(std::string_view unit) {
    std::string name = lowerCase(trimmed(unit));
    for (const std::string_view micro :
         {"\u00B5", "\u03BC", "\xB5", "\\u00b5", "\\u03bc", "\\xb5", "\u00C2\u00B5", "&#181;", "&micro;"}) {
        if (name.starts_with(micro)) {
            return name.replace(0, micro.size(), "u");
        }
    }
    return name;
}

std::optional<double> convert(std::optional<double> value, std::string_view unit,
                              std::span<const Unit> units) {
    const std::string name = normalised(unit);
    for (const Unit& known : units) {
        for (const std::string_view spelling : splitText(known.spellings, " ")) {
            const bool plural = spelling.size() > 2 && name == std::string(spelling) + 's';
            if (value && (name == spelling || plural) && std::isfinite(*value * known.factor)) {
                return *value * known.factor / known.divisor;
            }
        }
    }
    return std::nullopt;
}

bool isPrintResolution(double sizeUm) {
    constexpr std::array dotsPerInch{1.0,  2.54,  64.0,  72.0,  75.0,  93.0,
                                     96.0, 120.0, 144.0, 150.0, 300.0, 600.0};
    return std::ranges::any_of(dotsPerInch,
                               [&](double dots) { return std::abs(sizeUm * dots / inchUm - 1) < 1e-3; });
}

} // namespace

std::optional<double> toMicrometres(std::optional<double> value, std::string_view unit) {
    return convert(value, unit, lengthUnits);
}

std::optional<double> toVoxelSize(std::optional<double> value, std::string_view unit) {
    // Zeiss writes 1e-19 m as the depth of a single plane.
    constexpr double leastUm = 1e-7;
    const double size = std::abs(toMicrometres(value, unit).value_or(0));
    const bool paperUnit = toMicrometres(1, unit) == inchUm || toMicrometres(1, unit) == 1e4;
    return size < leastUm || (paperUnit && isPrintResolution(size)) ? std::nullopt : std::optional(size);
}

std::optional<double> toSeconds(std::optional<double> value, std::string_view unit) {
    return value > 0 ? convert(value, unit, timeUnits) : std::nullopt;
}

} // namespace apr::readers
