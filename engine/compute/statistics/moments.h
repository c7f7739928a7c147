#pragma once

#include "engine/base/host_device.h"

#include <cfloat>
#include <cmath>
#include <cstdint>

/// The arithmetic of the statistics, which the CPU and the card share so that they give the same bits.
namespace apr {

struct Moments {
    std::int64_t count = 0;
    /// Exact for integers, up to 2⁵³.
    double sum = 0;
    /// The sum of the squared distances from the mean.
    double scatter = 0;

    /// Both are NaN without values. The deviation is the population's.
    [[nodiscard]] APR_HOST_DEVICE double mean() const { return sum / static_cast<double>(count); }
    [[nodiscard]] APR_HOST_DEVICE double deviation() const {
        return std::sqrt(scatter / static_cast<double>(count));
    }
    bool operator==(const Moments&) const = default;
};

/// The pairwise update of Chan, Golub and LeVeque (1979).
APR_HOST_DEVICE Moments merge(const Moments& a, const Moments& b) {
    if (a.count == 0 || b.count == 0) {
        return a.count == 0 ? b : a;
    }
    const std::int64_t count = a.count + b.count;
    const double step = b.mean() - a.mean();
    const double weight = static_cast<double>(a.count) * static_cast<double>(b.count) / count;
    return {count, a.sum + b.sum, a.scatter + b.scatter + step * step * weight};
}

/// Values are summed in chunks of this many, in row-major order. Chunks merge in a binary tree: neighbours,
/// then neighbouring pairs, and so on.
inline constexpr int momentChunkLength = 16384;
/// Within a chunk of floats, value i goes to sum i mod 128; then the upper half of the sums is added to the
/// lower until one is left.
inline constexpr int momentLanes = 128;

/// A chunk's integer sums, which are exact in any order.
APR_HOST_DEVICE Moments integerMoments(std::uint64_t count, std::uint64_t sum, std::uint64_t squares) {
    if (count == 0) {
        return {};
    }
    return {static_cast<std::int64_t>(count), static_cast<double>(sum),
            static_cast<double>(count * squares - sum * sum) / static_cast<double>(count)};
}

/// A chunk's float sums, of distances from its first accepted value so that a large offset costs no digits.
APR_HOST_DEVICE Moments shiftedMoments(std::int64_t count, double origin, double sum, double squares) {
    if (count == 0) {
        return {};
    }
    const auto n = static_cast<double>(count);
    const double scatter = squares - sum * sum / n;
    return {count, origin * n + sum, scatter > 0 ? scatter : 0};
}

/// The values that count. It never holds NaN or an infinity.
struct AcceptedRange {
    float lowest = -FLT_MAX;
    float highest = FLT_MAX;

    [[nodiscard]] APR_HOST_DEVICE bool contains(float value) const {
        return static_cast<bool>((value >= lowest) & (value <= highest));
    }
};

/// Adds a float to a lane's sums if it is accepted, and returns how many values that adds.
APR_HOST_DEVICE int addToLane(float value, AcceptedRange accepted, float origin, double& sum,
                              double& squares) {
    const bool inside = accepted.contains(value);
    const double distance = double{inside ? value : origin} - origin;
    sum += distance;
    squares += distance * distance;
    return inside ? 1 : 0;
}

/// Leaves out values beyond `deviations` standard deviations of the mean, again and again until none is left
/// out or `rounds` is reached. With no rounds, every finite value counts.
struct Rejection {
    double deviations = 3;
    int rounds = 0;

    bool operator==(const Rejection&) const = default;
};

/// Where the rejection of one item of a batch stands.
struct RejectionState {
    Moments moments;
    AcceptedRange accepted;
    bool settled = false;

    /// Takes the moments of the values in `accepted`, and narrows it for the next round.
    APR_HOST_DEVICE void advance(const Moments& latest, double deviations) {
        if (latest.count == 0 || latest.count == moments.count) {
            settled = true;
            return;
        }
        moments = latest;
        const double reach = deviations * latest.deviation();
        accepted.lowest = static_cast<float>(std::fmax(latest.mean() - reach, double{accepted.lowest}));
        accepted.highest = static_cast<float>(std::fmin(latest.mean() + reach, double{accepted.highest}));
    }
};

} // namespace apr
