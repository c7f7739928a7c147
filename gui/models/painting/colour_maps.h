#pragma once

#include "engine/tuning/preview/slice.h"

#include <QString>

#include <array>
#include <span>

namespace apr::gui {

/// 0xRRGGBB.
using Colour = std::uint32_t;

/// Images are judged against the same dark surround in both themes.
inline constexpr Colour backdropColour = 0x111317;

enum class ColourMap : std::uint8_t { Grey, Green, Magenta, Fire, Field, Signed, Own };

/// Gives each value a colour.
struct ColourRamp {
    ColourMap map = ColourMap::Grey;
    double low = 0;
    double high = 1;
    bool inverted = false;
    /// What ColourMap::Own leads up to from black.
    Colour own = 0xffffff;

    /// The colours of 256 even steps from `low` to `high`.
    [[nodiscard]] std::array<Colour, 256> colours() const;
    bool operator==(const ColourRamp&) const = default;
};

/// Cells of side 2^`sideExponent`. Those of `largestCellExponent` and above share a colour.
inline constexpr int largestCellExponent = 6;
[[nodiscard]] Colour cellColour(int sideExponent);
[[nodiscard]] QString cellSizeText(int sideExponent);

struct Tint {
    Suppression flag;
    Colour colour;
    const char* label;
};

/// Where several apply, the first is shown.
[[nodiscard]] std::span<const Tint> tintTable();
[[nodiscard]] const Tint& tintFor(Suppression flag);

/// Blends two colours. A `share` of 0 gives `from`, and 256 gives `to`.
[[nodiscard]] constexpr Colour mix(Colour from, Colour to, unsigned share) {
    const Colour redBlue = ((from & 0xff00ff) * (256 - share) + (to & 0xff00ff) * share) >> 8;
    const Colour green = ((from & 0x00ff00) * (256 - share) + (to & 0x00ff00) * share) >> 8;
    return (redBlue & 0xff00ff) | (green & 0x00ff00);
}

/// The light of both together.
[[nodiscard]] constexpr Colour addLight(Colour a, Colour b) {
    const auto sum = [a, b](Colour mask) { return std::min(mask, (a & mask) + (b & mask)); };
    return sum(0xff0000) | sum(0x00ff00) | sum(0x0000ff);
}

} // namespace apr::gui
