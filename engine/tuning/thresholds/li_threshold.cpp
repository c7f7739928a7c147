#include "engine/tuning/thresholds/li_threshold.h"

#include <tbb/enumerable_thread_specific.h>
#include <tbb/parallel_for.h>

#include <cmath>

namespace apr {

void FloatHistogram::add(const FloatHistogram& other) {
    std::ranges::transform(m_counts, other.m_counts, m_counts.begin(), std::plus());
}

float FloatHistogram::liThreshold() const {
    // For the bins in use: the middle value, and the count and sum of the values up to that bin.
    std::vector<double> middles;
    std::vector<double> counts{0};
    std::vector<double> sums{0};
    for (std::uint32_t bin = 0; bin < binCount; ++bin) {
        const float middle =
            bin == 0 ? 0 : std::bit_cast<float>(bin << droppedBits | 1U << (droppedBits - 1));
        if (m_counts[bin] > 0 && std::isfinite(middle)) {
            middles.push_back(middle);
            counts.push_back(counts.back() + static_cast<double>(m_counts[bin]));
            sums.push_back(sums.back() + static_cast<double>(m_counts[bin]) * middle);
        }
    }
    if (middles.empty()) {
        return 0;
    }
    // LibAPR stops at the same change, which matters where the iteration creeps.
    const double settled = std::min(0.01, 1e-4 * (middles.back() - middles.front()));
    constexpr int mostRounds = 1000;
    double threshold = sums.back() / counts.back();
    for (int round = 0; round < mostRounds; ++round) {
        const std::size_t below = std::ranges::upper_bound(middles, threshold) - middles.begin();
        if (below == middles.size() || sums[below] == 0) {
            break;
        }
        const double low = sums[below] / counts[below];
        const double high = (sums.back() - sums[below]) / (counts.back() - counts[below]);
        const double last = std::exchange(threshold, (high - low) / std::log(high / low));
        if (std::abs(threshold - last) <= settled) {
            break;
        }
    }
    return static_cast<float>(threshold);
}

void FieldHistograms::add(const FieldStage& fields, const Box& cells, float intensityThreshold,
                          const RunControl& control) {
    constexpr int cellsAtOnce = 1 << 20;
    constexpr std::size_t cellsPerTask = 1 << 15;
    const int rowsAtOnce = cellsAtOnce / cells.x.size();
    std::vector<float> gradients;
    std::vector<float> intensities;
    std::vector<float> scales;
    tbb::enumerable_thread_specific<FieldHistograms> parts;
    for (int z = cells.z.begin; z < cells.z.end; ++z) {
        for (int y = cells.y.begin; y < cells.y.end; y += rowsAtOnce) {
            control.throwIfCancelled();
            const Box part{{z, z + 1}, Range{y, y + rowsAtOnce}.clippedTo(cells.y), cells.x};
            const auto download = [&](const Grid& grid, std::vector<float>& values) {
                values.resize(part.shape().count());
                grid.download(part, values.data());
            };
            download(fields.gradient(), gradients);
            download(fields.intensity(), intensities);
            download(fields.scale(), scales);
            tbb::parallel_for(tbb::blocked_range<std::size_t>(0, scales.size(), cellsPerTask),
                              [&](const auto& range) {
                                  FieldHistograms& own = parts.local();
                                  for (std::size_t cell = range.begin(); cell < range.end(); ++cell) {
                                      if (intensities[cell] > intensityThreshold) {
                                          own.gradient.add(gradients[cell]);
                                          own.scale.add(scales[cell]);
                                      }
                                  }
                              });
        }
    }
    for (const FieldHistograms& part : parts) {
        gradient.add(part.gradient);
        scale.add(part.scale);
    }
}

} // namespace apr
