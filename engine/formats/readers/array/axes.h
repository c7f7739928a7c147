#pragma once

#include "engine/formats/readers/array/region.h"

#include <string>
#include <string_view>

namespace apr::readers {

struct Axis {
    /// For an axis of length 1 that only the reader knows of.
    static constexpr char unnamed = '-';

    /// One of TCZYX, or S for the samples of a pixel, which count as channels.
    char letter = unnamed;
    std::int64_t length = 1;
};

/// Slowest first. Several axes of one letter count as one, like the digits of a number; Y and X occur once.
using Axes = std::vector<Axis>;

[[nodiscard]] Axes makeAxes(std::string_view letters, const Index& lengths);
[[nodiscard]] Index lengthsOf(const Axes& axes);
[[nodiscard]] std::int64_t lengthAlong(const Axes& axes, char letter);

/// How many axes come before Y and X.
[[nodiscard]] std::size_t planeRank(const Axes& axes);

/// The letters of Y, X and the axes longer than 1.
[[nodiscard]] std::string lettersOf(const Axes& axes);
/// "32 × 128 × 128".
[[nodiscard]] std::string lengthsText(const Index& lengths);

/// Whether `letters` gives each axis one of TCZYXS, and none twice.
[[nodiscard]] bool namesAllAxes(std::string_view letters, std::size_t rank);
/// The likeliest meaning of the axes of an array that does not name them.
[[nodiscard]] std::string guessLetters(const Index& shape);

/// In upper case, with a letter in place of each word such as "time" or "wavelength". Axes other than TCZYX
/// get tifffile's letters.
[[nodiscard]] std::string abbreviateAxes(std::string_view names);

/// Makes channels of wavelengths, and time points of angles, phases and the like. Then replaces one unknown
/// letter by the likeliest one that is unused. Empty if an axis still has no name.
[[nodiscard]] std::string completeLetters(std::string letters, std::size_t rank);

/// Finds a time point, channel and plane in a stored array.
class AxisMap {
public:
    /// `wanted` is SourceOptions::axes. Throws SettingsError, as a clause, if it does not fit.
    AxisMap(const Axes& stored, std::string_view wanted);

    [[nodiscard]] const Axes& axes() const { return m_axes; }
    /// On the stored axes, with row and column 0.
    [[nodiscard]] Index position(int time, int channel, int z) const;
    /// The stored axis that alone makes up `letter`; -1 if there is none.
    [[nodiscard]] int storedAxis(char letter) const;

private:
    void regroup(Axes planeAxes, std::string_view pixelLetters);

    Axes m_axes;
    /// The lengths of the stored axes that the user's first `m_regrouped` axes replace.
    std::size_t m_regrouped = 0;
    Index m_replaced;
};

} // namespace apr::readers
