#include "engine/tuning/thresholds/ratio_search.h"

#include <algorithm>
#include <cmath>
#include <optional>

namespace apr {
namespace {

/// A rung is the logarithm of a factor. Coarse rungs are a quarter of an octave apart.
constexpr int rungsPerOctave = 256;
constexpr int coarsestStride = 64;
constexpr int refinement = 4;
constexpr int lowestRung = -16 * rungsPerOctave;
constexpr int highestRung = 32 * rungsPerOctave;

double factorOf(double rung) {
    return std::exp2(rung / rungsPerOctave);
}

struct Rung {
    int index;
    double ratio;
};

/// The highest rung known to fall short of the target, and the lowest known to reach it.
struct Bracket {
    std::optional<Rung> low;
    std::optional<Rung> high;

    /// From 0 at the low rung to 1 at the high one.
    [[nodiscard]] double shareOf(double target) const {
        return std::log(target / low->ratio) / std::log(high->ratio / low->ratio);
    }
    [[nodiscard]] double rungAt(double share) const { return std::lerp(low->index, high->index, share); }
};

/// Up to `count` multiples of `stride` around `centre` that lie inside the bracket.
std::vector<int> rungsAround(double centre, int stride, int count, const Bracket& bracket) {
    const int first = bracket.low ? bracket.low->index + stride : lowestRung;
    const int last = bracket.high ? bracket.high->index - stride : highestRung;
    count = std::min(count, (last - first) / stride + 1);
    const int wanted = static_cast<int>(std::lround(centre / stride - (count - 1) / 2.0)) * stride;
    const int start = std::clamp(wanted, first, last - (count - 1) * stride);
    std::vector<int> rungs(count);
    std::ranges::generate(rungs, [next = start - stride, stride]() mutable { return next += stride; });
    return rungs;
}

} // namespace

RatioSearch::Result RatioSearch::run() const {
    Bracket known;
    int stride = coarsestStride;
    double centre = std::log2(guess) * rungsPerOctave;
    double leap = coarsestStride * batch;
    for (;; leap *= 2) {
        const std::vector<int> rungs = rungsAround(centre, stride, batch, known);
        std::vector<double> factors(rungs.size());
        std::ranges::transform(rungs, factors.begin(), factorOf);
        const std::vector<double> measured = ratios(factors);
        for (std::size_t index = 0; index < rungs.size(); ++index) {
            (measured[index] < target ? known.low : known.high) = Rung{rungs[index], measured[index]};
            if (measured[index] >= target) {
                break;
            }
        }
        if (!known.low || !known.high) {
            const Rung end = known.low ? *known.low : *known.high;
            if (end.index == (known.low ? highestRung : lowestRung)) {
                return {factorOf(end.index), end.ratio};
            }
            centre = end.index + (known.low ? leap : -leap);
            continue;
        }
        const double share = known.shareOf(target);
        if (known.high->index - known.low->index == stride) {
            if (known.high->ratio <= bracket * known.low->ratio) {
                return {factorOf(known.rungAt(share)), target};
            }
            if (stride == 1) {
                const Rung nearer = share < 0.5 ? *known.low : *known.high;
                return {factorOf(nearer.index), nearer.ratio};
            }
            stride /= refinement;
        }
        // Staying off the ends keeps a bent curve from slowing the search.
        centre = known.rungAt(std::clamp(share, 0.2, 0.8));
    }
}

} // namespace apr
