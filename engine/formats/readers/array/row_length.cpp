#include "engine/formats/readers/array/row_length.h"

#include "engine/formats/readers/limits.h"
#include "engine/formats/readers/text/plain_text.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace apr::readers {
namespace {

/// How much less values differ from those `lag` further on than from those `otherLag` further on.
struct Likeness {
    double mean = 0;
    double standardErrors = 0;
};

Likeness likenessOf(std::span<const std::uint16_t> values, std::int64_t lag, std::int64_t otherLag) {
    const std::int64_t count = std::ssize(values) - std::max(lag, otherLag);
    std::int64_t sum = 0;
    std::int64_t squares = 0;
    for (std::int64_t i = 0; i < count; ++i) {
        const std::int64_t gain =
            std::abs(values[i + otherLag] - values[i]) - std::abs(values[i + lag] - values[i]);
        sum += gain;
        squares += gain * gain;
    }
    const auto total = static_cast<double>(sum);
    return squares == 0 ? Likeness{}
                        : Likeness{total / static_cast<double>(count), total / std::sqrt(squares)};
}

} // namespace

std::optional<std::int64_t> widthIn(std::string_view axes) {
    const std::size_t x = axes.find_last_of("Xx");
    const auto width = x == std::string_view::npos ? std::nullopt : parseInteger(axes.substr(x + 1));
    return width > 0 && width <= limits::axisLength ? width : std::nullopt;
}

std::optional<std::int64_t> findRowBytes(std::string_view sample, Index candidates, std::int64_t pixelBytes) {
    constexpr double leastStandardErrors = 6;
    constexpr std::int64_t asidePixels = 8;
    std::vector<std::uint16_t> values(sample.size() / 2);
    std::copy_n(sample.begin(), 2 * values.size(), reinterpret_cast<char*>(values.data()));
    const std::int64_t aside = asidePixels * pixelBytes / 2;
    std::erase_if(candidates,
                  [&](std::int64_t bytes) { return bytes / 2 < 2 * aside || bytes > std::ssize(values); });
    std::map<std::int64_t, Likeness> dips;
    double deepest = 0;
    for (const std::int64_t bytes : candidates) {
        const Likeness left = likenessOf(values, bytes / 2, bytes / 2 - aside);
        const Likeness right = likenessOf(values, bytes / 2, bytes / 2 + aside);
        dips[bytes] = {std::min(left.mean, right.mean), std::min(left.standardErrors, right.standardErrors)};
        deepest = std::max(deepest, dips[bytes].mean);
    }
    // Rows that are two or three apart are alike too, so multiples are no rivals.
    std::erase_if(dips, [&](const auto& dip) { return dip.second.mean < deepest / 2; });
    const auto isMultiple = [&](const auto& dip) { return dip.first % dips.begin()->first == 0; };
    if (dips.empty() || dips.begin()->second.standardErrors < leastStandardErrors ||
        !std::ranges::all_of(dips, isMultiple)) {
        return std::nullopt;
    }
    return dips.begin()->first;
}

} // namespace apr::readers
