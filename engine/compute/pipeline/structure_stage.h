#pragma once

#include "engine/compute/pipeline/field_stage.h"
#include "engine/compute/steps/emit_steps.h"

#include <optional>
#include <span>
#include <vector>

namespace apr {

/// How the levels of a volume pass through memory.
struct LevelPlan {
    Levels levels;
    /// Finer levels stream through rings, region by region. This one and the coarser ones are kept for the
    /// whole volume and finished last. From 0 to the finest but two; −1 if there is only level 1.
    int keptLevel;
    /// The most planes of voxels that one advance adds.
    int slabPlanes;
    /// No result is dropped: the rings are as deep as the region, of which there is only one.
    bool keepsAll = false;

    /// The coarsest level that a region works on.
    [[nodiscard]] int regionLevel() const { return std::max(keptLevel, 0); }
    /// Regions begin and end on multiples of this many voxels, or at the volume's end.
    [[nodiscard]] int regionAlignment() const { return levels.cellSide(regionLevel()); }
    /// The voxels whose required levels decide the structure of `region`.
    [[nodiscard]] Box neighbourhood(const Box& region) const;
    /// How many planes of a streamed level can be in use at once.
    [[nodiscard]] int ringPlanes(int level) const;
};

/// What decides the particles of a volume.
struct Recipe {
    MethodParameters method;
    /// For each channel; empty if it does not steer.
    std::vector<std::optional<Thresholds>> steering;
    /// Optional, of the channels' shape and any type.
    std::shared_ptr<const Volume> mask;

    bool operator==(const Recipe&) const = default;
};

/// Steps 5 and 6: which cells are split.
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
    /// Goes as far as the fields of the steering channels are known. `mask` is null, or uint8 and loaded.
    void advance(std::span<const FieldStage* const> fields, const VoxelRing* mask);

    /// Settles the kept levels. Whatever no region covered counts as flat.
    void finish();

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
    void requireLevels(const Box& cells, std::span<const FieldStage* const> fields, const VoxelRing* mask);
    Box halveInto(int level);
    void pull(int level, const Box& newCells);

    Backend& m_backend;
    LevelPlan m_plan;
    Recipe m_recipe;
    /// Indexed by level; the finest has no grids.
    std::vector<Level> m_levels;
};

} // namespace apr
