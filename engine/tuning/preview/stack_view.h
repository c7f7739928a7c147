#pragma once

#include "engine/tuning/cache/stack_sample.h"

#include <list>
#include <map>

namespace apr {

struct LatticeValues {
    std::vector<float> values;
    /// They come from tiles, whose coarse cells may differ from those of the whole stack.
    bool fromTiles = false;
};

/// Answers for any points of a stack: from the whole stack's crop if that is ready or soon done, and
/// otherwise from tiles around the points, of which it keeps the most recent.
class StackView {
public:
    explicit StackView(StackSample& sample) : m_sample(sample) {}

    /// For a field, a recipe with the method alone will do.
    [[nodiscard]] LatticeValues valuesAt(const LatticeRequest& request, const Recipe& recipe,
                                         const RunControl& control);

private:
    /// All quantities of a view whose tiles do not fit in memory together, so that each is computed only
    /// once.
    struct Overview {
        LatticeRequest request;
        Recipe recipe;
        std::vector<Box> regionsLeft;
        std::map<Quantity, std::vector<float>> values;
    };

    [[nodiscard]] bool prefersWhole(const LatticeRequest& request, const Recipe& recipe) const;
    [[nodiscard]] std::vector<Box> regionsFor(const Lattice& lattice) const;
    [[nodiscard]] bool isKept(const Box& region) const;
    [[nodiscard]] CropMemory tileMemory(const Box& region) const;
    [[nodiscard]] CachedCrop& tile(const Box& region);
    void pickFromTile(const Box& region, const LatticeRequest& request, const Recipe& recipe,
                      std::vector<float>& values, const RunControl& control);
    [[nodiscard]] std::vector<float> fromOverview(const LatticeRequest& request, const Recipe& recipe,
                                                  const std::vector<Box>& regions, const RunControl& control);

    StackSample& m_sample;
    /// The most recently used first.
    std::list<CachedCrop> m_tiles;
    Overview m_overview;
};

} // namespace apr
