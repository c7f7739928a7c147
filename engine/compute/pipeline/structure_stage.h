#pragma once

#include "engine/compute/pipeline/guard_stage.h"
#include "engine/compute/steps/emit_steps.h"

#include <optional>
#include <span>
#include <vector>

namespace apr {

/// What decides the particles of a volume and their values.
struct Recipe {
    MethodParameters method;
    /// For each channel; empty if it does not steer.
    std::vector<std::optional<Thresholds>> steering;
    /// Optional, of the channels' shape and any type.
    std::shared_ptr<const Volume> mask;

    /// For each channel; empty for plain means. All agree on whether they keep fractions.
    std::vector<ValueRule> values = {};

    [[nodiscard]] bool needsFields(std::size_t channel) const {
        return steering[channel] && !steering[channel]->guardOnly;
    }
    /// Empty if the channel is not guarded.
    [[nodiscard]] std::optional<GuardSettings> guardOf(std::size_t channel) const {
        const std::optional<Thresholds>& own = steering[channel];
        return own && own->guard ? std::optional(GuardSettings{*own->guard, own->ownNoise, own->intensity})
                                 : std::nullopt;
    }
    [[nodiscard]] ValueRule valueRule(std::size_t channel) const {
        return values.empty() ? ValueRule() : values[channel];
    }
    [[nodiscard]] VoxelType valueType(VoxelType voxels) const {
        return valueRule(0).keepsFractions ? VoxelType::Float32 : voxels;
    }

    bool operator==(const Recipe&) const = default;
};

/// The stages from which a StructureStage reads.
struct StructureInputs {
    /// For each channel; null if the recipe does not need them.
    std::vector<const FieldStage*> fields;
    std::vector<const GuardStage*> guards;
    /// Null, or uint8 and loaded.
    const VoxelRing* mask = nullptr;
};

/// Steps 5 and 6, joined with the guards: which cells are split.
class StructureStage {
public:
    /// The mask is read where the fields have just become known.
    static constexpr Halo maskHalo{0, FieldLayout::maxLagVoxels};

    /// The children of a cell of `side` are settled once its neighbour is complete. That is at most this many
    /// planes of voxels behind the end of the slab.
    [[nodiscard]] static constexpr int lagVoxels(int side) {
        return FieldLayout::maxLagVoxels + 2 * side - 2;
    }

    StructureStage(Backend& backend, const LevelPlan& plan, Recipe recipe);

    [[nodiscard]] const Recipe& recipe() const { return m_recipe; }

    /// Starts on a box of voxels, of full width.
    void beginRegion(const Box& region);
    /// Goes as far as all inputs are known.
    void advance(const StructureInputs& inputs);

    /// Settles the kept levels. Whatever no region covered counts as flat.
    void finish(const StructureInputs& inputs);

    /// The rows that have become final since the last call. They stay readable until the next advance.
    [[nodiscard]] std::vector<CellRows> takeFinalRows(CellKind kind);

    /// One bit per cell in CellWord items, for levels below the finest.
    [[nodiscard]] const Grid& split(int level) const { return m_levels[level].split; }

private:
    struct Level {
        Grid required;
        Grid demands;
        Grid split;
        PlaneCursor requiredDone;
        PlaneCursor splitDone;
        PlaneCursor particlesTaken;
        PlaneCursor treeTaken;
    };

    void allocate(int level, const Box& region, int planes);
    void restart(int level, const Box& region);
    void requireLevels(const Box& cells, const StructureInputs& inputs);
    Box halveInto(int level);
    void pull(int level, const Box& newCells, const StructureInputs& inputs);

    Backend& m_backend;
    LevelPlan m_plan;
    Recipe m_recipe;
    /// Indexed by level; the finest has no grids.
    std::vector<Level> m_levels;
};

} // namespace apr
