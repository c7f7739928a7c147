#pragma once

#include "engine/tuning/cache/cached_crop.h"
#include "engine/tuning/cache/sample_choice.h"

#include <deque>

namespace apr {

/// A small sample is for a first estimate, which takes a tenth of the time. A medium one has three times
/// as many crops.
enum class SampleSize : std::uint8_t { Small, Medium, Full };

/// The crops from which figures for a whole stack come: the stack itself if it fits the budget, and
/// otherwise a weighted sample.
class StackSample {
public:
    /// Reads nothing. With `wholeLimit`, a stack of more voxels is sampled even if it fits. Its crops keep
    /// at most `mostBytes`.
    explicit StackSample(StackInput& input, std::int64_t wholeLimit = INT64_MAX,
                         SampleSize size = SampleSize::Full, std::size_t mostBytes = SIZE_MAX);

    [[nodiscard]] StackInput& input() const { return m_input; }
    /// Null if the stack is sampled.
    [[nodiscard]] CachedCrop* whole() const { return m_whole.get(); }
    /// Of the input's budget, what is left for tiles.
    [[nodiscard]] std::size_t spareBytes() const {
        return m_input.budgetBytes() - std::min(m_ownBytes, m_input.budgetBytes());
    }

    /// Calls `visit(crop, weight, control)` for each crop. Those beyond the budget are read again each
    /// time.
    void forEach(const RunControl& control,
                 const std::function<void(CachedCrop&, double, const RunControl&)>& visit);
    /// The crops that stay in memory; at least one.
    [[nodiscard]] std::vector<CachedCrop*> keptCrops(const RunControl& control);

    /// As CachedCrop::pin(), for every crop.
    void pin(const Recipe& recipe);
    [[nodiscard]] std::vector<double> particlesPerLevel(const Recipe& recipe, const RunControl& control);
    [[nodiscard]] double particleCount(const Recipe& recipe, const RunControl& control);
    /// From the kept crops alone, so that many recipes can be tried without reading again.
    [[nodiscard]] double quickParticleCount(const Recipe& recipe, const RunControl& control);

private:
    struct QuickCount {
        Recipe recipe;
        double particles = 0;
    };

    void choose(const RunControl& control);
    [[nodiscard]] double countInKeptCrops(const Recipe& recipe, const RunControl& control);

    StackInput& m_input;
    SampleSize m_size;
    std::unique_ptr<CachedCrop> m_whole;
    /// Of the budget.
    std::size_t m_ownBytes = 0;
    /// The latest first. Searches for different target ratios try many of the same recipes.
    std::deque<QuickCount> m_quickCounts;
    std::vector<ChosenRegion> m_regions;
    /// For the leading regions.
    std::deque<CachedCrop> m_kept;
    Recipe m_pinned;
};

} // namespace apr
