#include "engine/compute/pipeline/guard_stage.h"

#include "engine/compute/steps/step.h"

namespace apr {

static_assert(LimitStage::lagVoxels <= FieldLayout::maxLagVoxels,
              "the rings of the levels are sized for the fields");

GuardStage::GuardStage(Backend& backend, const LevelPlan& plan, const GuardSettings& settings)
    : m_backend(backend),
      m_plan(plan),
      m_settings(settings),
      m_levels(plan.levels.finest()),
      m_done(plan.levels.finest()) {
    for (int level = 0; level <= plan.keptLevel; ++level) {
        const Box cells = Box::whole(plan.levels.grid(level));
        m_levels[level] = {
            Grid(backend, cells, maxAxisLength, sizeof(LimitedMean), Grid::Rows::Packed),
            Grid(backend, asWords(cells), maxAxisLength, sizeof(CellWord), Grid::Rows::Packed)};
    }
}

void GuardStage::beginRegion(const Box& region, bool isLast) {
    m_region = region;
    m_isLast = isLast;
    const int top = m_plan.levels.finest() - 1;
    LevelPlan passing = m_plan;
    passing.keepsAll = false;
    for (int level = m_plan.keptLevel; level <= top; ++level) {
        const bool streams = level > m_plan.keptLevel;
        const Box cells =
            cellsCovering(streams ? m_plan.neighbourhood(region) : region, m_plan.levels.cellSide(level));
        m_done[level] = {PlaneCursor(cells), PlaneCursor(cells)};
        if (streams) {
            m_levels[level] = {};
            m_levels[level].split = Grid(m_backend, asWords(cells), m_plan.ringPlanes(level),
                                         sizeof(CellWord), Grid::Rows::Packed);
        }
        if (streams && level < top) {
            m_levels[level].limits =
                Grid(m_backend, cells, passing.ringPlanes(level), sizeof(LimitedMean), Grid::Rows::Packed);
        }
    }
    const Box& cells = m_done[top].split.box();
    const int planes = (m_plan.slabPlanes + LimitStage::lagVoxels) / 2;
    m_surroundMean = {};
    m_flags = {};
    m_cellLimits.emplace(m_backend, m_plan.levels.voxels(), m_settings, cells, m_plan.slabPlanes);
    m_surroundMean = Grid(m_backend, cells, planes, sizeof(float));
    m_flags = Grid(m_backend, cells, planes, 1);
}

void GuardStage::testCells(const Box& cells, const Box& parents) {
    const Shape shape = m_plan.levels.voxels();
    const CellLimits limits = m_cellLimits->limits();
    const auto surround = m_surroundMean.view<float>();
    const auto flags = m_flags.view<std::uint8_t>();
    const auto parentLimits = m_levels[m_levels.size() - 2].limits.view<LimitedMean>();
    m_backend.runInParts(cells, [&](const Box& part) {
        m_backend.run(FilterCells::mirrored(CellFilter::Surround, GuardRule::surroundRadius, shape,
                                            limits.fine.mean, part, surround));
        m_backend.run(TestCells{part, flags, limits, surround});
        m_backend.run(PackFlags{asWords(part), m_levels.back().split.view<CellWord>(), flags, part.x.end});
        if (const Box halved = intersection(cellsCovering(part, 2), parents); !halved.empty()) {
            m_backend.run(HalveLimits<CellLimits>{halved, parentLimits, limits, 2, shape});
        }
    });
}

void GuardStage::settle(int level, Progress& own, const Progress& children) {
    const auto limits = m_levels[level].limits.view<LimitedMean>();
    const Level& finer = m_levels[level + 1];
    if (const Box cells = own.limits.follow(children.limits, 0, 2); !cells.empty()) {
        m_backend.run(HalveLimits<GridView<LimitedMean>>{cells, limits, finer.limits.view<LimitedMean>(),
                                                         m_plan.levels.cellSide(level + 1),
                                                         m_plan.levels.voxels()});
    }
    // A cell waits for the first child of the next one.
    const Box cells =
        own.split.advanceTo(children.split.finished() ? maxAxisLength : (children.split.ready() - 1) / 2);
    if (!cells.empty()) {
        m_backend.run(SplitLimited{asWords(cells), m_levels[level].split.view<CellWord>(), limits,
                                   cells.x.end, finer.split.view<CellWord>(), finer.split.box()});
    }
}

void GuardStage::followLimits() {
    std::vector<Progress> done = m_done;
    const Box cells = done.back().split.advanceTo(m_cellLimits->lastCells().z.end);
    if (cells.empty()) {
        return;
    }
    done.back().limits = done.back().split;
    testCells(cells, done[done.size() - 2].limits.follow(done.back().limits, 0, 2));
    for (int level = m_plan.levels.finest() - 2; level >= m_plan.keptLevel; --level) {
        settle(level, done[level], done[level + 1]);
    }
    for (int level = m_plan.keptLevel - 1; level >= 0 && m_isLast && done.back().split.finished(); --level) {
        const PlaneCursor whole(Box::whole(m_plan.levels.grid(level)));
        done[level] = {whole, whole};
        settle(level, done[level], done[level + 1]);
    }
    m_done = std::move(done);
}

void GuardStage::advance(const VoxelRing& voxels, const VoxelRing* mask, int planeEnd) {
    if (finished()) {
        return;
    }
    // A slab that was cancelled halfway is completed before the next one's limits replace its own.
    followLimits();
    m_cellLimits->advance(voxels, mask, planeEnd);
    followLimits();
    if (finished() && m_plan.keepsAll) {
        m_cellLimits.reset();
        m_surroundMean = {};
        m_flags = {};
    }
}

} // namespace apr
