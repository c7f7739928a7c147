#include "engine/compute/statistics/noise_curve.h"

#include "engine/compute/statistics/patch_noise.h"

#include <tbb/parallel_for.h>

#include <array>
#include <bit>
#include <cfloat>
#include <numeric>
#include <vector>

namespace apr {
namespace {

constexpr int octaveCount = 16;
constexpr std::size_t leastQuads = 400;

/// Of 2×2 voxels, or of two along a line.
struct Quad {
    float difference;
    /// Of the means of the 3×3 quads around it: their mean above the background, and their range.
    float brightness;
    float relief;
};

using Octaves = std::array<std::vector<Quad>, octaveCount>;

/// The mean of each quad, in rows whose first and last items are repeated beyond both ends.
std::vector<float> paddedMeans(const float* voxels, Shape patch, int rows, int columns) {
    const int nextRow = patch.y > 1 ? patch.x : 0;
    std::vector<float> means(std::size_t{1} * rows * (columns + 2));
    for (int y = 0; y < rows; ++y) {
        float* row = &means[y * (columns + 2) + 1];
        for (int x = 0; x < columns; ++x) {
            const float* first = &voxels[2 * y * patch.x + 2 * x];
            row[x] = (first[0] / 4 + first[1] / 4) + (first[nextRow] / 4 + first[nextRow + 1] / 4);
        }
        row[-1] = row[0];
        row[columns] = row[columns - 1];
    }
    return means;
}

void addQuads(const float* voxels, Shape patch, const NoiseCurve& curve, Octaves& octaves) {
    const int rows = std::max(1, patch.y / 2);
    const int columns = patch.x / 2;
    const std::vector<float> means = paddedMeans(voxels, patch, rows, columns);
    std::vector<float> differences;
    appendDifferences(voxels, patch, differences);
    // Filled for a whole row before any is sorted into an octave, so that the loop is vectorised.
    std::vector<float> brightness(columns);
    std::vector<float> relief(columns);
    for (int y = 0; y < rows; ++y) {
        const auto rowAt = [&](int row) { return &means[std::clamp(row, 0, rows - 1) * (columns + 2)]; };
        const std::array around{rowAt(y - 1), rowAt(y), rowAt(y + 1)};
        for (int x = 0; x < columns; ++x) {
            float mean = 0;
            float lowest = FLT_MAX;
            float highest = -FLT_MAX;
            for (int index = 0; index < 9; ++index) {
                const float near = around[index / 3][x + index % 3];
                mean += near * (1.0F / 9);
                lowest = near < lowest ? near : lowest;
                highest = near > highest ? near : highest;
            }
            brightness[x] = mean - curve.background;
            relief[x] = highest - lowest;
        }
        for (int x = 0; x < columns; ++x) {
            if (const float steps = brightness[x] / curve.dark; steps >= 1 && steps < 1 << octaveCount) {
                octaves[std::bit_width(static_cast<unsigned>(steps)) - 1].push_back(
                    {differences[y * columns + x], brightness[x], relief[x]});
            }
        }
    }
}

/// The 10th percentile of the patches' means. Those are not clipped, as rare photons belong to the
/// background.
float darkLevel(std::span<const float> patches, Shape patch) {
    std::vector<double> sums;
    for (auto first = patches.begin(); first != patches.end(); first += patch.count()) {
        sums.push_back(std::reduce(first, first + patch.count(), 0.0, std::plus<double>()));
    }
    const auto tenth = sums.begin() + std::ssize(sums) / 10;
    std::nth_element(sums.begin(), tenth, sums.end());
    return static_cast<float>(*tenth / static_cast<double>(patch.count()));
}

struct Slope {
    double estimate = 0;
    /// Four standard errors above it.
    double upperLimit = HUGE_VAL;
    /// Otherwise the octave holds only spots of a few voxels, whose own shape would pass for noise.
    bool isEvenlyBright = false;
};

/// From the flatter half of an octave's quads.
Slope slopeOf(const std::vector<Quad>& quads, double dark) {
    std::vector<float> reliefs(quads.size());
    std::ranges::transform(quads, reliefs.begin(), &Quad::relief);
    const auto median = reliefs.begin() + std::ssize(reliefs) / 2;
    std::nth_element(reliefs.begin(), median, reliefs.end());
    std::vector<float> differences;
    double brightness = 0;
    for (const Quad& quad : quads) {
        if (quad.relief <= *median) {
            differences.push_back(quad.difference);
            brightness += quad.brightness;
        }
    }
    const auto count = static_cast<double>(differences.size());
    const double variance = std::pow(clippedDeviation(differences), 2);
    const auto slope = [&](double of) { return (of - dark * dark) / (brightness / count); };
    return {slope(variance), slope(variance * (1 + 4 * std::sqrt(2 / count))),
            *median <= 3 * brightness / count};
}

} // namespace

NoiseCurve measureNoiseCurve(float dark, std::span<const float> patches, Shape patch) {
    NoiseCurve curve{dark, darkLevel(patches, patch)};
    const std::size_t patchCount = patches.size() / patch.count();
    std::array<Octaves, 16> parts;
    tbb::parallel_for(std::size_t{0}, parts.size(), [&](std::size_t part) {
        for (std::size_t index = part * patchCount / parts.size();
             index < (part + 1) * patchCount / parts.size(); ++index) {
            addQuads(&patches[index * patch.count()], patch, curve, parts[part]);
        }
    });
    Octaves octaves;
    std::array<Slope, octaveCount> slopes;
    curve.top = curve.background;
    tbb::parallel_for(0, octaveCount, [&](int octave) {
        for (const Octaves& part : parts) {
            octaves[octave].insert(octaves[octave].end(), part[octave].begin(), part[octave].end());
        }
        if (octaves[octave].size() >= leastQuads) {
            slopes[octave] = slopeOf(octaves[octave], curve.dark);
        }
    });
    for (int octave = 0; octave < octaveCount; ++octave) {
        if (octaves[octave].size() >= leastQuads) {
            curve.top = static_cast<float>(
                std::min<double>(FLT_MAX, curve.background + std::ldexp(double{curve.dark}, octave + 1)));
        }
    }
    if (std::ranges::any_of(slopes, &Slope::isEvenlyBright)) {
        curve.slope = std::max(0.0, std::ranges::min(slopes, {}, &Slope::upperLimit).estimate);
    }
    return curve;
}

} // namespace apr
