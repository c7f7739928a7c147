#pragma once

#include "engine/tuning/cache/stack_sample.h"
#include "engine/tuning/preview/lattice_reading.h"
#include "engine/tuning/preview/slice.h"

#include <list>
#include <map>

namespace apr {

/// Answers for any points of a stack: from the whole stack's crop if that is ready or soon done, and
/// otherwise from tiles around the points, of which it keeps the most recent.
class StackView {
public:
    /// While it lives, the crops of the sample's input copy what its tiles have smoothed.
    explicit StackView(StackSample& sample);
    ~StackView();
    StackView(const StackView&) = delete;
    StackView& operator=(const StackView&) = delete;

    /// For a field, a recipe with the method alone will do. If much must be computed, the first of the
    /// `parts` is a small tile in the middle, and each other one is a tile or the whole stack.
    [[nodiscard]] LatticeValues valuesAt(const LatticeRequest& request, const Recipe& recipe,
                                         const RunControl& control, int parts = allParts);

    /// What neither the sample nor the tiles hold of the budget.
    [[nodiscard]] std::size_t freeBytes() const;

private:
    /// All quantities of a view whose tiles do not fit in memory together, so that each is computed only
    /// once.
    struct Overview {
        LatticeRequest request;
        Recipe recipe;
        std::size_t regionCount = 0;
        /// The next one first.
        std::vector<Box> regionsLeft;
        std::map<Quantity, std::vector<float>> values;
    };

    [[nodiscard]] bool isWholeQuick(const LatticeRequest& request, const Recipe& recipe) const;
    /// Its tile is kept, with all that takes long for the request.
    [[nodiscard]] bool isReady(const Box& region, const LatticeRequest& request, const Recipe& recipe) const;
    /// Those that are ready, and then the others from the middle outwards.
    [[nodiscard]] std::vector<Box> regionsFor(const LatticeRequest& request, const Recipe& recipe) const;
    [[nodiscard]] bool fitTogether(const std::vector<Box>& regions) const;
    [[nodiscard]] CropMemory tileMemory(const Box& region) const;
    [[nodiscard]] CachedCrop& tile(const Box& region);
    void pickFromTile(const Box& region, const LatticeRequest& request, const Recipe& recipe,
                      std::vector<float>& values, const RunControl& control);
    [[nodiscard]] Overview& overviewFor(const LatticeRequest& request, const Recipe& recipe,
                                        const std::vector<Box>& regions);
    /// Goes on until `count` of its regions are done.
    void advance(Overview& overview, std::size_t count, const RunControl& control);

    StackSample& m_sample;
    /// The most recently used first.
    std::list<CachedCrop> m_tiles;
    /// The last of each channel, and of each axis that a cut lies across.
    std::map<std::pair<int, int>, Overview> m_overviews;
};

} // namespace apr
