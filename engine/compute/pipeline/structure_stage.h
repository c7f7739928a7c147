#pragma once

#include "engine/compute/pipeline/field_stage.h"
#include "engine/compute/steps/emit_steps.h"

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

    /// The coarsest level that a region works on.
    [[nodiscard]] int regionLevel() const { return std::max(keptLevel, 0); }
    /// Regions begin and end on multiples of this many voxels, or at the volume's end.
    [[nodiscard]] int regionAlignment() const { return levels.cellSide(regionLevel()); }
    /// The voxels whose required levels decide the structure of `region`.
    [[nodiscard]] Box neighbourhood(const Box& region) const;
    /// How many planes of a streamed level can be in use at once.
    [[nodiscard]] int ringPlanes(int level) const;
};

struct SteeringFields {
    const FieldStage* fields;
    Thresholds thresholds;
};

/// Steps 5 and 6: which cells are split.
class StructureStage {
public:
    StructureStage(Backend& backend, const LevelPlan& plan, const MethodParameters& method);

    /// Starts on a box of voxels, of full width. Returns the cells whose fields it needs.
    Box beginRegion(const Box& region);

    /// Takes the next planes of those cells. `mask` is null, or uint8 and loaded for them.
    void advance(const Box& cells, std::span<const SteeringFields> channels, const VoxelRing* mask);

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
    void requireLevels(const Box& cells, std::span<const SteeringFields> channels, const VoxelRing* mask);
    Box halveInto(int level);
    void pull(int level, const Box& newCells);

    Backend& m_backend;
    LevelPlan m_plan;
    MethodParameters m_method;
    /// Indexed by level; the finest has no grids.
    std::vector<Level> m_levels;
};

} // namespace apr
