#include "tests/engine/compute/oracle.h"

#include "tests/support/test_volumes.h"

#include <array>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

namespace apr::test {
namespace {

using Line = std::vector<double>;

std::array<int, 3> lengths(Shape shape) {
    return {shape.z, shape.y, shape.x};
}

template <class Visit>
void forEachIndex(Shape shape, const Visit& visit) {
    for (int z = 0; z < shape.z; ++z) {
        for (int y = 0; y < shape.y; ++y) {
            for (int x = 0; x < shape.x; ++x) {
                visit(z, y, x);
            }
        }
    }
}

/// Replaces each line along `axis` by one of `newLength`, given by `value(line, index)`.
template <class Value>
Dense mapLines(const Dense& field, int axis, int newLength, const Value& value) {
    std::array size = lengths(field.shape);
    Line line(std::exchange(size[axis], newLength));
    Dense result({size[0], size[1], size[2]});
    size[axis] = 1;
    forEachIndex({size[0], size[1], size[2]}, [&](int z, int y, int x) {
        std::array at{z, y, x};
        for (at[axis] = 0; at[axis] < std::ssize(line); ++at[axis]) {
            line[at[axis]] = field.at(at[0], at[1], at[2]);
        }
        for (at[axis] = 0; at[axis] < newLength; ++at[axis]) {
            result.at(at[0], at[1], at[2]) = value(line, at[axis]);
        }
    });
    return result;
}

template <class Value>
Dense mapLines(const Dense& field, int axis, const Value& value) {
    return mapLines(field, axis, lengths(field.shape)[axis], value);
}

double mirrored(const Line& line, int index) {
    const int last = static_cast<int>(line.size()) - 1;
    index = last == 0 ? 0 : index;
    while (index < 0 || index > last) {
        index = index < 0 ? -index : 2 * last - index;
    }
    return line[index];
}

double clamped(const Line& line, int index) {
    return line[std::clamp(index, 0, static_cast<int>(line.size()) - 1)];
}

/// From the frequency response, by numerical integration.
Line impulseResponse(double lambda) {
    constexpr int frequencies = 1024;
    Line response;
    while (response.size() < 3 || std::abs(response.back()) + std::abs(response.end()[-2]) > 1e-11) {
        double sum = 0;
        for (int k = 0; k < frequencies; ++k) {
            const double omega = 2 * std::numbers::pi * k / frequencies;
            const double inverse =
                (4 + 2 * std::cos(omega)) / 6 + lambda * std::pow(2 - 2 * std::cos(omega), 2);
            sum += std::cos(omega * static_cast<double>(response.size())) / inverse;
        }
        response.push_back(sum / frequencies);
    }
    return response;
}

template <class Reduce>
Dense halve(Dense field, const Reduce& reduce) {
    for (int axis = 0; axis < 3; ++axis) {
        field = mapLines(field, axis, (lengths(field.shape)[axis] + 1) / 2, [&](const Line& line, int i) {
            return reduce(line[2 * i], clamped(line, 2 * i + 1));
        });
    }
    return field;
}

Dense halveByMaximum(const Dense& field) {
    return halve(field, [](double a, double b) { return std::max(a, b); });
}

Dense boxMean(Dense field, int radius, const std::vector<int>& axes) {
    for (const int axis : axes) {
        field = mapLines(field, axis, [&](const Line& line, int i) {
            const Range taps = Range{i, i + 1}.grown(radius).clippedTo({0, static_cast<int>(line.size())});
            return std::accumulate(line.begin() + taps.begin, line.begin() + taps.end, 0.0) / taps.size();
        });
    }
    return field;
}

Dense localScale(Dense field, const FieldParameters& parameters) {
    constexpr std::array<std::array<double, 6>, 3> gains{
        {{13.9040, 31.2843, 57.4037, 30.3767, 45.9930, 29.0890},
         {13.2421, 28.7069, 52.0385, 24.4272, 34.9565, 21.1891},
         {12.8214, 26.1256, 40.2795, 23.3692, 36.2061, 27.0385}}};
    const int inner = std::array{1, 1, 1, 2, 2, 3}[parameters.window - 1];
    const int outer = std::array{2, 3, 4, 4, 5, 6}[parameters.window - 1];
    const std::array size = lengths(field.shape);
    std::vector<int> axes{0, 1, 2};
    std::erase_if(axes, [&](int axis) { return size[axis] <= outer; });
    if (parameters.constantScale || axes.empty()) {
        const double mean = std::reduce(field.values.begin(), field.values.end()) / std::ssize(field.values);
        std::ranges::fill(field.values, mean - std::ranges::min(field.values));
        return field;
    }
    for (const int axis : axes) {
        field = mapLines(field, axis, size[axis] + 2 * outer,
                         [&](const Line& line, int i) { return mirrored(line, i - outer); });
    }
    std::ranges::transform(field.values, boxMean(field, inner, axes).values, field.values.begin(),
                           [&](double value, double mean) {
                               return gains[axes.size() - 1][parameters.window - 1] * std::abs(value - mean);
                           });
    field = boxMean(field, outer, axes);
    for (const int axis : axes) {
        field = mapLines(field, axis, size[axis], [&](const Line& line, int i) { return line[i + outer]; });
    }
    return field;
}

Dense requiredLevels(const Conversion& conversion, const ChannelInput& channel, int finest) {
    const OracleFields fields = oracleFields(*channel.volume, conversion.method.fields);
    const Thresholds& limit = channel.thresholds;
    Dense levels(fields.gradient.shape);
    const Dense mask = conversion.mask ? halveByMaximum(Dense(*conversion.mask)) : levels;
    for (std::size_t i = 0; i < levels.values.size(); ++i) {
        const double gradient = fields.gradient.values[i];
        const double scale = fields.scale.values[i];
        const double growth = limit.seriesNoise.dark > 0
                                  ? limit.seriesNoise.at(fields.intensity.values[i]) / limit.seriesNoise.dark
                                  : 1;
        const double floor = limit.scaleFloor * (limit.scaleFloorFollowsNoise ? growth : 1);
        const bool flat =
            gradient == 0 || gradient < limit.gradient * (limit.gradientFollowsNoise ? growth : 1) ||
            fields.intensity.values[i] <= limit.intensity ||
            scale < std::min<double>(limit.scaleCutoff, floor) || (conversion.mask && mask.values[i] == 0);
        const double demand = gradient / std::max(scale, floor) * std::exp2(finest) *
                              std::ranges::min(conversion.method.fields.spacing) /
                              conversion.method.relativeError;
        levels.values[i] = flat ? 1 : std::clamp<double>(std::floor(std::log2(demand)), 1, finest - 1);
    }
    return levels;
}

Dense cellMeans(const Dense& voxels, int side) {
    Dense means(
        {divideUp(voxels.shape.z, side), divideUp(voxels.shape.y, side), divideUp(voxels.shape.x, side)});
    forEachIndex(means.shape,
                 [&](int z, int y, int x) { means.at(z, y, x) = oracleMean(voxels, side, z, y, x); });
    return means;
}

/// The means of the cells of `side` under [1 2 1] / 4, and the share of white noise that is left in them.
std::pair<Dense, Dense> localMeans(const Dense& voxels, int side) {
    Dense means = cellMeans(voxels, side);
    Dense shares(means.shape);
    std::ranges::fill(shares.values, 1);
    for (int axis = 0; axis < 3; ++axis) {
        const auto filter = [](const Line& line, int i) {
            return (mirrored(line, i - 1) + 2 * line[i] + mirrored(line, i + 1)) / 4;
        };
        const int cells = lengths(means.shape)[axis];
        Line variances(cells);
        for (int source = 0; source < cells; ++source) {
            Line impulse(cells);
            impulse[source] = 1;
            for (int i = std::max(0, source - 1); i < std::min(cells, source + 2); ++i) {
                variances[i] += std::pow(filter(impulse, i), 2) /
                                std::min(side, lengths(voxels.shape)[axis] - source * side);
            }
        }
        means = mapLines(means, axis, filter);
        shares = mapLines(shares, axis,
                          [&](const Line& line, int i) { return line[i] * std::sqrt(variances[i]); });
    }
    return {means, shares};
}

Dense halveByMinimum(const Dense& field) {
    return halve(field, [](double a, double b) { return std::min(a, b); });
}

/// For each level from the finest but one down, 1 where a cell is split for its own sake. The voxels are
/// finite.
std::vector<Dense> guardSplits(const Conversion& conversion, const ChannelInput& channel, int finest) {
    const Dense voxels(*channel.volume);
    const Thresholds& own = channel.thresholds;
    const bool lossless = *own.guard * own.ownNoise.dark == 0;
    const auto [fine, fineShares] = localMeans(voxels, 1);
    const auto [coarse, coarseShares] = localMeans(voxels, 2);
    const std::array highest{halveByMaximum(voxels), halveByMaximum(fine), coarse};
    const std::array lowest{halveByMinimum(voxels), halveByMinimum(fine), coarse};
    const Dense fineShare = halveByMaximum(fineShares);
    const Dense mask = conversion.mask ? halveByMaximum(Dense(*conversion.mask)) : coarse;
    const Dense means = cellMeans(voxels, 2);
    Dense surround = means;
    for (int axis = 0; axis < 3; ++axis) {
        surround = mapLines(surround, axis, [](const Line& line, int i) {
            return (mirrored(line, i - 2) + mirrored(line, i - 1) + line[i] + mirrored(line, i + 1) +
                    mirrored(line, i + 2)) /
                   5;
        });
    }
    std::vector<Dense> splits{Dense(means.shape)};
    Dense low(means.shape);
    Dense high(means.shape);
    for (std::size_t i = 0; i < means.values.size(); ++i) {
        low.values[i] = -HUGE_VAL;
        high.values[i] = HUGE_VAL;
        const bool exempt = coarse.values[i] <= own.intensity || (conversion.mask && mask.values[i] == 0);
        for (int scale = 0; scale < (exempt ? 0 : lossless ? 1 : 3); ++scale) {
            const double reach =
                *own.guard * std::array{1.5, fineShare.values[i], coarseShares.values[i]}[scale];
            const double least = highest[scale].values[i] - reach * own.ownNoise.at(highest[scale].values[i]);
            low.values[i] = std::max(low.values[i], least);
            high.values[i] = std::min(high.values[i], lowest[scale].values[i] +
                                                          reach * own.ownNoise.at(lowest[scale].values[i]));
            const bool outside = means.values[i] < low.values[i] || means.values[i] > high.values[i];
            if ((scale < 2 && outside) || (scale == 1 && least > surround.values[i])) {
                splits.front().values[i] = 1;
            }
        }
    }
    for (int level = finest - 2; level >= 1; --level) {
        low = halveByMaximum(low);
        high = halveByMinimum(high);
        Dense& split = splits.emplace_back(cellMeans(voxels, 1 << (finest - level)));
        for (std::size_t i = 0; i < split.values.size(); ++i) {
            split.values[i] = split.values[i] < low.values[i] || split.values[i] > high.values[i] ? 1 : 0;
        }
    }
    return splits;
}

Dense largestNearby(Dense field) {
    for (int axis = 0; axis < 3; ++axis) {
        field = mapLines(field, axis, [](const Line& line, int i) {
            return std::max({clamped(line, i - 1), line[i], clamped(line, i + 1)});
        });
    }
    return field;
}

void raiseToGuard(const Conversion& conversion, const ChannelInput& channel, std::vector<int>& levels) {
    const Shape shape = channel.volume->shape();
    std::vector<Dense> splits = guardSplits(conversion, channel, Levels(shape).finest());
    for (std::size_t finer = 0; finer + 1 < splits.size(); ++finer) {
        Line& coarser = splits[finer + 1].values;
        std::ranges::transform(coarser, halveByMaximum(largestNearby(splits[finer])).values, coarser.begin(),
                               std::ranges::max);
    }
    auto voxel = levels.begin();
    forEachIndex(shape, [&](int z, int y, int x) {
        int level = 1;
        for (int shift = 1; shift <= std::ssize(splits); ++shift) {
            level += static_cast<int>(splits[shift - 1].at(z >> shift, y >> shift, x >> shift));
        }
        *voxel = std::max(*voxel, level);
        ++voxel;
    });
}

} // namespace

Dense::Dense(const Volume& volume) : Dense(volume.shape()) {
    std::ranges::copy(voxelsAsFloats(volume), values.begin());
}

OracleFields oracleFields(const Volume& volume, const FieldParameters& parameters) {
    Dense smoothed(volume);
    std::ranges::replace_if(smoothed.values, [](double value) { return !std::isfinite(value); }, 0.0);
    std::vector<int> smoothedAxes{0, 1, 2};
    std::erase_if(smoothedAxes,
                  [&](int axis) { return parameters.smoothing == 0 || lengths(volume.shape())[axis] <= 2; });
    const Line response = impulseResponse(parameters.smoothing);
    for (const int axis : smoothedAxes) {
        smoothed = mapLines(smoothed, axis, [&](const Line& line, int i) {
            double sum = line[i];
            for (int k = 1; k < std::ssize(response); ++k) {
                sum += response[k] * (mirrored(line, i - k) + mirrored(line, i + k) - 2 * line[i]);
            }
            return sum;
        });
    }
    Dense slope(smoothed.shape);
    for (int axis = 0; axis < 3; ++axis) {
        const Dense along = mapLines(smoothed, axis, [&](const Line& line, int i) {
            return (clamped(line, i + 1) - clamped(line, i - 1)) / (2.0 * parameters.spacing[axis]);
        });
        std::ranges::transform(slope.values, along.values, slope.values.begin(),
                               [](double a, double b) { return std::sqrt(a * a + b * b); });
    }
    Dense intensity = halve(smoothed, [](double a, double b) { return (a + b) / 2; });
    for (const int axis : smoothedAxes) {
        intensity = mapLines(intensity, axis, [](const Line& line, int i) {
            return (mirrored(line, i - 1) + 4 * line[i] + mirrored(line, i + 1)) / 6;
        });
    }
    return {smoothed, halveByMaximum(slope), intensity, localScale(intensity, parameters)};
}

std::vector<int> oracleLevels(const Conversion& conversion) {
    const Shape shape = conversion.channels.front().volume->shape();
    const int finest = Levels(shape).finest();
    std::vector<int> result(shape.count(), finest <= 2 ? finest : 1);
    if (finest <= 2) {
        return result;
    }
    Dense required(Levels(shape).grid(finest - 1));
    for (const ChannelInput& channel : conversion.channels) {
        if (channel.steers && !channel.thresholds.guardOnly) {
            std::ranges::transform(required.values, requiredLevels(conversion, channel, finest).values,
                                   required.values.begin(), std::ranges::max);
        }
    }
    for (int level = finest - 1; level >= 1; --level) {
        const Dense nearby = largestNearby(required);
        const Dense& own = conversion.method.splitBoundary ? nearby : required;
        const int shift = finest - level;
        auto voxel = result.begin();
        forEachIndex(shape, [&](int z, int y, int x) {
            const bool split = nearby.at(z >> shift, y >> shift, x >> shift) > level ||
                               own.at(z >> shift, y >> shift, x >> shift) >= level;
            *voxel++ += split ? 1 : 0;
        });
        required = halveByMaximum(required);
    }
    for (const ChannelInput& channel : conversion.channels) {
        if (channel.steers && channel.thresholds.guard) {
            raiseToGuard(conversion, channel, result);
        }
    }
    return result;
}

double oracleMean(const Dense& voxels, int side, int z, int y, int x) {
    const Shape inside{std::min(side, voxels.shape.z - z * side), std::min(side, voxels.shape.y - y * side),
                       std::min(side, voxels.shape.x - x * side)};
    double sum = 0;
    double count = 0;
    forEachIndex(inside, [&](int dz, int dy, int dx) {
        if (const double value = voxels.at(z * side + dz, y * side + dy, x * side + dx);
            std::isfinite(value)) {
            sum += value;
            ++count;
        }
    });
    return sum / count;
}

} // namespace apr::test
