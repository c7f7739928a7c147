#include "engine/formats/readers/array/axes.h"

#include "engine/base/errors.h"
#include "engine/formats/readers/array/row_length.h"
#include "engine/formats/readers/read_failure.h"
#include "engine/formats/readers/text/plain_text.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace apr::readers {
namespace {

constexpr std::string_view axisLetters = "TCZYXS";
constexpr std::string_view digits = "0123456789";
constexpr auto none = std::string_view::npos;

char meaning(char letter) {
    return letter == 'S' ? 'C' : letter;
}

bool isInPlane(const Axis& axis) {
    return axis.letter == 'Y' || axis.letter == 'X';
}

Axes shownAxes(Axes axes) {
    std::erase_if(axes, [](const Axis& axis) { return axis.length == 1 && !isInPlane(axis); });
    return axes;
}

/// Lengths that were not given are 0.
Axes parseAxes(std::string_view text) {
    Axes axes;
    while (!text.empty()) {
        const std::size_t end = std::min(text.size(), text.find_first_not_of(digits, 1));
        const auto length = end == 1 ? 0 : parseInteger(text.substr(1, end - 1)).value_or(0);
        const Axis axis{text.front(), length};
        if (axisLetters.find(axis.letter) == none || (end > 1 && length == 0)) {
            throw SettingsError("write them with the letters T, C, Z, Y and X, slowest axis first");
        }
        if (std::ranges::count(axes, axis.letter, &Axis::letter) > 0) {
            throw SettingsError(fmt::format("{} occurs twice", axis.letter));
        }
        axes.push_back(axis);
        text.remove_prefix(end);
    }
    return axes;
}

/// Names the axes with `letters`. If there are too few letters, axes of length 1 are skipped.
void rename(std::span<Axis> axes, std::string_view letters) {
    auto surplus =
        std::ranges::count_if(axes, [](const Axis& axis) { return axis.letter != Axis::unnamed; }) -
        std::ssize(letters);
    for (const bool evenIfListed : {false, true}) {
        for (Axis& axis : axes) {
            const bool spare = axis.length == 1 && (evenIfListed || letters.find(axis.letter) == none);
            if (surplus > 0 && spare && axis.letter != Axis::unnamed) {
                axis.letter = Axis::unnamed;
                --surplus;
            }
        }
    }
    if (surplus != 0) {
        throw SettingsError(
            "give one letter for each axis, or split the planes by giving lengths, as in ZC2YX");
    }
    auto next = letters.begin();
    for (Axis& axis : axes) {
        axis.letter = axis.letter == Axis::unnamed ? axis.letter : *next++;
    }
}

} // namespace

Axes makeAxes(std::string_view letters, const Index& lengths) {
    Axes axes(lengths.size());
    std::ranges::transform(letters, lengths, axes.begin(),
                           [](char letter, auto length) { return Axis{letter, length}; });
    return axes;
}

Index lengthsOf(const Axes& axes) {
    Index lengths(axes.size());
    std::ranges::transform(axes, lengths.begin(), &Axis::length);
    return lengths;
}

std::int64_t lengthAlong(const Axes& axes, char letter) {
    Axes along = axes;
    std::erase_if(along, [letter](const Axis& axis) { return meaning(axis.letter) != letter; });
    return product(lengthsOf(along));
}

std::size_t planeRank(const Axes& axes) {
    return std::ranges::find_if(axes, isInPlane) - axes.begin();
}

std::string lettersOf(const Axes& axes) {
    std::string letters;
    std::ranges::transform(shownAxes(axes), std::back_inserter(letters), &Axis::letter);
    return letters;
}

std::string lengthsText(const Index& lengths) {
    return fmt::to_string(fmt::join(lengths, " × "));
}

bool namesAllAxes(std::string_view letters, std::size_t rank) {
    return letters.size() == rank && std::ranges::all_of(letters, [letters](char letter) {
               return axisLetters.find(letter) != none && std::ranges::count(letters, letter) == 1;
           });
}

std::string guessLetters(const Index& shape) {
    constexpr std::int64_t mostChannels = 4;
    const std::size_t rank = shape.size();
    if (rank <= 3) {
        return std::string("ZYX").substr(3 - rank);
    }
    if (rank > 5) {
        return std::string(rank - 5, 'T') + guessLetters({shape.end() - 5, shape.end()});
    }
    const auto few = [&](std::size_t fromEnd) { return shape[rank - fromEnd] <= mostChannels; };
    const std::string time = rank == 5 ? "T" : "";
    if (few(1) && !few(2) && !few(3)) {
        return time + "ZYXC";
    }
    if (few(3) && !few(4)) {
        return time + "ZCYX";
    }
    return rank == 4 && !few(4) ? "TZYX" : time + "CZYX";
}

std::string abbreviateAxes(std::string_view names) {
    constexpr auto words =
        std::to_array<std::pair<std::string_view, std::string_view>>({{"WAVELENGTH", "E"},
                                                                      {"LAMBDA", "E"},
                                                                      {"SPECTRAL", "E"},
                                                                      {"SPECTRUM", "E"},
                                                                      {"EMISSION", "E"},
                                                                      {"EXCITATION", "E"},
                                                                      {"LIFETIME", "H"},
                                                                      {"ANGLE", "A"},
                                                                      {"PHASE", "P"},
                                                                      {"VIEW", "V"},
                                                                      {"ILLUMINATION", "V"},
                                                                      {"TILE", "R"},
                                                                      {"POSITION", "R"},
                                                                      {"CHANNEL", "C"},
                                                                      {"TIME", "T"}});
    std::string letters = upperCase(names);
    for (const auto& [word, letter] : words) {
        if (const std::size_t at = letters.find(word); at != none) {
            letters.replace(at, word.size(), letter);
        }
    }
    return letters;
}

std::string completeLetters(std::string letters, std::size_t rank) {
    constexpr std::string_view spectral = "EWL";
    constexpr std::string_view otherNotSpatial = "AHMPRV";
    std::string named;
    const bool hasPlane = letters.find('Y') != none && letters.find('X') != none;
    char* unknown = nullptr;
    for (char& letter : letters) {
        if (hasPlane && (spectral.find(letter) != none || otherNotSpatial.find(letter) != none)) {
            letter = spectral.find(letter) != none ? 'C' : 'T';
        } else if (axisLetters.find(letter) == none && unknown == nullptr) {
            unknown = &letter;
        } else {
            named += letter;
        }
    }
    constexpr std::string_view likeliest = "ZTC";
    if (const std::size_t unused = likeliest.find_first_not_of(letters); unknown != nullptr) {
        named += * unknown = unused != none ? likeliest[unused] : '?';
    }
    return letters.size() == rank && namesAllAxes(named, named.size()) ? letters : std::string();
}

AxisMap::AxisMap(const Axes& stored, std::string_view wanted) : m_axes(stored) {
    if (widthIn(wanted) == lengthAlong(stored, 'X')) {
        wanted = wanted.substr(0, wanted.find_last_of("Xx") + 1);
    }
    if (wanted.empty() || wanted == lettersOf(stored)) {
        return;
    }
    const std::string text = upperCase(wanted);
    try {
        const Axes axes = parseAxes(text);
        const auto pixelAxes = std::ranges::find_if(axes, isInPlane);
        if (text.find_first_of(digits) == none) {
            rename(m_axes, text);
        } else if (pixelAxes != axes.end() && text.find_last_of(digits) < text.find_first_of("YX")) {
            regroup({axes.begin(), pixelAxes}, std::string_view(text).substr(text.find_first_of("YX")));
        } else {
            throw SettingsError("only the axes before Y and X take a length other than their own");
        }
    } catch (const SettingsError& error) {
        throw SettingsError(fmt::format("The axes \"{}\" do not fit its {} ({}): {}", plainText(wanted),
                                        lettersOf(stored), lengthsText(lengthsOf(shownAxes(stored))),
                                        error.what()));
    }
}

void AxisMap::regroup(Axes planeAxes, std::string_view pixelLetters) {
    const auto pixelAxes = std::ranges::find_if(m_axes, isInPlane);
    m_replaced = lengthsOf({m_axes.begin(), pixelAxes});
    m_regrouped = planeAxes.size();
    const std::int64_t planes = product(m_replaced);
    if (const auto open = std::ranges::find(planeAxes, 0, &Axis::length); open != planeAxes.end()) {
        open->length = 1;
        open->length = planes / std::max<std::int64_t>(1, product(lengthsOf(planeAxes)));
    }
    if (product(lengthsOf(planeAxes)) != planes) {
        throw SettingsError(
            fmt::format("give lengths for all but one of the axes that share the {} planes, so "
                        "that none is left over",
                        planes));
    }
    rename({pixelAxes, m_axes.end()}, pixelLetters);
    planeAxes.insert(planeAxes.end(), pixelAxes, m_axes.end());
    m_axes = std::move(planeAxes);
}

Index AxisMap::position(int time, int channel, int z) const {
    Index position(m_axes.size());
    for (std::size_t i = m_axes.size(); i-- > 0;) {
        const char letter = meaning(m_axes[i].letter);
        if (int* rest = letter == 'T' ? &time : letter == 'C' ? &channel : letter == 'Z' ? &z : nullptr) {
            position[i] = *rest % m_axes[i].length;
            *rest = static_cast<int>(*rest / m_axes[i].length);
        }
    }
    const auto regrouped = static_cast<std::ptrdiff_t>(m_regrouped);
    Index stored =
        unravel(ravel(position, lengthsOf({m_axes.begin(), m_axes.begin() + regrouped})), m_replaced);
    stored.insert(stored.end(), position.begin() + regrouped, position.end());
    return stored;
}

int AxisMap::storedAxis(char letter) const {
    const std::int64_t length = lengthAlong(m_axes, letter);
    for (std::size_t i = m_regrouped; i < m_axes.size(); ++i) {
        if (m_axes[i].letter == letter && m_axes[i].length == length) {
            return static_cast<int>(i - m_regrouped + m_replaced.size());
        }
    }
    return -1;
}

} // namespace apr::readers
