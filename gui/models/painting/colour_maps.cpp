#include "gui/models/painting/colour_maps.h"

#include <cmath>

namespace apr::gui {
namespace {

std::vector<Colour> stopsOf(ColourMap map, Colour own) {
    switch (map) {
    case ColourMap::Green:
        return {0x000000, 0x00ff00};
    case ColourMap::Magenta:
        return {0x000000, 0xff00ff};
    case ColourMap::Fire:
    case ColourMap::Field:
        return {0x000004, 0x210c4a, 0x57106e, 0x8a226a, 0xbc3754, 0xe45a31, 0xf98e09, 0xf9cb35, 0xfcffa4};
    case ColourMap::Signed:
        return {0xa8e1ff, 0x2a6fd0, 0x000000, 0xd0482a, 0xffd9a8};
    case ColourMap::Own:
        return {0x000000, own};
    case ColourMap::Grey:
        break;
    }
    return {0x000000, 0xffffff};
}

} // namespace

std::array<Colour, 256> ColourRamp::colours() const {
    const std::vector<Colour> stops = stopsOf(map, own);
    std::array<Colour, 256> table{};
    for (std::size_t i = 0; i < table.size(); ++i) {
        const double share = static_cast<double>(inverted ? 255 - i : i) / 255;
        // The fields span decades; the root keeps faint objects visible beside bright ones.
        const double position =
            (map == ColourMap::Field ? std::sqrt(share) : share) * static_cast<double>(stops.size() - 1);
        const std::size_t stop = std::min(static_cast<std::size_t>(position), stops.size() - 2);
        for (const int shift : {0, 8, 16}) {
            const double part = std::lerp(stops[stop] >> shift & 0xff, stops[stop + 1] >> shift & 0xff,
                                          position - static_cast<double>(stop));
            table[i] |= static_cast<Colour>(std::lround(part)) << shift;
        }
    }
    return table;
}

Colour cellColour(int sideExponent) {
    constexpr Colour colours[largestCellExponent + 1] = {0xfde725, 0x6ccd5a, 0x1f9e89, 0x2f6c9e,
                                                         0x45408f, 0x3c1a63, 0x210c38};
    return colours[std::clamp(sideExponent, 0, largestCellExponent)];
}

QString cellSizeText(int sideExponent) {
    return QString::number(1 << sideExponent) + (sideExponent == largestCellExponent ? "+" : "");
}

std::span<const Tint> tintTable() {
    static constexpr Tint table[] = {{ByMask, 0xd55e6a, "Masked"},
                                     {ByIntensityThreshold, 0xcc66c0, "Too dark"},
                                     {ByScaleCutoff, 0x8f7bf0, "Below cut-off"},
                                     {ByGradientThreshold, 0x1fa8b8, "Too flat"},
                                     {ByScaleFloor, 0xe0942a, "Damped"}};
    return table;
}

const Tint& tintFor(Suppression flag) {
    return *std::ranges::find(tintTable(), flag, &Tint::flag);
}

} // namespace apr::gui
