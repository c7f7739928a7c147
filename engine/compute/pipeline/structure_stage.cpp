#include "engine/compute/pipeline/structure_stage.h"

#include "engine/compute/steps/step.h"

namespace apr {

StructureStage::StructureStage(Backend& backend, const LevelPlan& plan, Recipe recipe)
    : m_backend(backend), m_plan(plan), m_recipe(std::move(recipe)), m_levels(plan.levels.finest() + 1) {
    for (int level = 0; level <= plan.keptLevel; ++level) {
        allocate(level, Box::whole(plan.levels.voxels()), maxAxisLength);
    }
    if (plan.keptLevel >= 0) {
        const Grid& required = m_levels[plan.keptLevel].required;
        backend.run(Fill<std::uint8_t>{required.box(), required.view<std::uint8_t>(), flatLevel});
    }
}

void StructureStage::allocate(int level, const Box& region, int planes) {
    const int side = m_plan.levels.cellSide(level);
    const Box neighbourhood = cellsCovering(m_plan.neighbourhood(region), side);
    Level& grids = m_levels[level];
    grids.required = Grid(m_backend, neighbourhood, planes, 1);
    grids.demands = Grid(m_backend, asWords(neighbourhood), planes, sizeof(SplitDemand), Grid::Rows::Packed);
    grids.split =
        Grid(m_backend, asWords(cellsCovering(region, side)), planes, sizeof(CellWord), Grid::Rows::Packed);
}

void StructureStage::restart(int level, const Box& region) {
    const int side = m_plan.levels.cellSide(level);
    m_levels[level].requiredDone = PlaneCursor(cellsCovering(m_plan.neighbourhood(region), side));
    m_levels[level].splitDone = PlaneCursor(cellsCovering(region, side));
}

void StructureStage::beginRegion(const Box& region) {
    const int finest = m_plan.levels.finest();
    for (int level = 0; level <= finest; ++level) {
        if (level > m_plan.keptLevel) {
            m_levels[level] = {};
        }
        const bool isListed = level > m_plan.keptLevel;
        const PlaneCursor rows(isListed ? cellsCovering(region, m_plan.levels.cellSide(level)) : Box{});
        m_levels[level].particlesTaken = m_levels[level].treeTaken = rows;
    }
    for (int level = m_plan.regionLevel(); level < finest; ++level) {
        if (level > m_plan.keptLevel) {
            allocate(level, region, m_plan.ringPlanes(level));
        }
        restart(level, region);
    }
}

void StructureStage::advance(const StructureInputs& inputs) {
    int known = maxAxisLength;
    for (const FieldStage* fields : inputs.fields) {
        known = fields != nullptr ? std::min(known, fields->lastCells().z.end) : known;
    }
    for (const GuardStage* guard : inputs.guards) {
        known = std::min(known, guard->ready());
    }
    const int top = m_plan.levels.finest() - 1;
    const Box cells = m_levels[top].requiredDone.advanceTo(known);
    if (cells.empty()) {
        return;
    }
    requireLevels(cells, inputs);
    pull(top, cells, inputs);
    for (int level = top - 1; level >= m_plan.regionLevel(); --level) {
        pull(level, halveInto(level), inputs);
    }
}

void StructureStage::finish(const StructureInputs& inputs) {
    const Box whole = Box::whole(m_plan.levels.voxels());
    for (int level = m_plan.keptLevel; level >= 0; --level) {
        restart(level, whole);
        Level& kept = m_levels[level];
        kept.particlesTaken = kept.treeTaken = kept.splitDone;
        pull(level, level == m_plan.keptLevel ? kept.requiredDone.advanceTo(maxAxisLength) : halveInto(level),
             inputs);
    }
}

void StructureStage::requireLevels(const Box& cells, const StructureInputs& inputs) {
    const int finest = m_plan.levels.finest();
    const auto required = m_levels[finest - 1].required.view<std::uint8_t>();
    bool raisesOnly = false;
    for (std::size_t channel = 0; channel < inputs.fields.size(); ++channel) {
        if (inputs.fields[channel] != nullptr) {
            const FieldStage& own = *inputs.fields[channel];
            const auto require = [&]<bool RaisesOnly>() {
                m_backend.run(RequireLevels<RaisesOnly>{
                    cells, required, LevelRule(m_recipe.method, *m_recipe.steering[channel], finest),
                    own.gradient().view<float>(), own.intensity().view<float>(), own.scale().view<float>()});
            };
            std::exchange(raisesOnly, true) ? require.operator()<true>() : require.operator()<false>();
        }
    }
    if (!raisesOnly) {
        // The guard alone splits nothing but the root in a blank volume. One of two levels keeps every voxel.
        m_backend.run(Fill<std::uint8_t>{cells, required, finest > 2 ? std::uint8_t{0} : flatLevel});
    } else if (inputs.mask != nullptr) {
        m_backend.run(MaskCells<std::uint8_t>{cells, required, inputs.mask->grid().view<std::uint8_t>(),
                                              m_plan.levels.voxels(), flatLevel});
    }
}

Box StructureStage::halveInto(int level) {
    const Level& children = m_levels[level + 1];
    const Box cells = m_levels[level].requiredDone.follow(children.requiredDone, 0, 2);
    if (!cells.empty()) {
        m_backend.run(HalveLevels{cells, m_levels[level].required.view<std::uint8_t>(),
                                  children.required.view<std::uint8_t>(), m_plan.levels.grid(level + 1)});
    }
    return cells;
}

void StructureStage::pull(int level, const Box& newCells, const StructureInputs& inputs) {
    Level& grids = m_levels[level];
    const Shape grid = m_plan.levels.grid(level);
    const auto demands = grids.demands.view<SplitDemand>();
    if (!newCells.empty()) {
        m_backend.run(PackDemands{asWords(newCells), demands, grids.required.view<std::uint8_t>(), grid.x,
                                  level, m_recipe.method.splitBoundary});
    }
    const Box settled = grids.splitDone.follow(grids.requiredDone, 1);
    if (!settled.empty()) {
        m_backend.run(SplitCells{asWords(settled), grids.split.view<CellWord>(), demands, grid});
        for (const GuardStage* guard : inputs.guards) {
            m_backend.run(AddSplits{asWords(settled), grids.split.view<CellWord>(),
                                    guard->split(level).view<CellWord>()});
        }
    }
}

std::vector<CellRows> StructureStage::takeFinalRows(CellKind kind) {
    const int finest = m_plan.levels.finest();
    const bool isTree = kind == CellKind::Tree;
    std::vector<CellRows> rows;
    for (int level = isTree ? 0 : 1; level <= (isTree ? finest - 1 : finest); ++level) {
        Level& own = m_levels[level];
        CellRows final{kind, level, {}, own.split.view<CellWord>(), {}};
        if (isTree) {
            final.box = own.treeTaken.advanceTo(own.splitDone.ready());
        } else {
            const Level& parents = m_levels[level - 1];
            const int ownReady = level < finest ? own.splitDone.ready() : maxAxisLength;
            final.box = own.particlesTaken.advanceTo(std::min(ownReady, 2 * parents.splitDone.ready()));
            final.parentSplit = parents.split.view<CellWord>();
        }
        if (!final.box.empty()) {
            rows.push_back(final);
        }
    }
    return rows;
}

} // namespace apr
