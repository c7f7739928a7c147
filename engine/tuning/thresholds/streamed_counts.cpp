#include "engine/tuning/thresholds/streamed_counts.h"

#include "engine/compute/pipeline/cell_emitter.h"
#include "engine/compute/pipeline/pass_plan.h"

#include <deque>
#include <numeric>

namespace apr {
namespace {

/// The plan of a conversion, with room left for the further structures.
PassPlan planFor(const StackInput& input, const Recipe& recipe) {
    Conversion conversion;
    for (int channel = 0; channel < input.channelCount(); ++channel) {
        if (recipe.steering[channel]) {
            conversion.channels.push_back({input.volume(channel), *recipe.steering[channel], true});
        }
    }
    conversion.mask = recipe.mask;
    conversion.method = recipe.method;
    conversion.withTree = false;
    const std::size_t least = std::min(input.memoryBytes(), leastMemoryBytes(input.backend(), conversion));
    conversion.memoryBytes = std::max(least, input.memoryBytes() / 4 * 3);
    return planPass(input.backend(), conversion);
}

class CountingPass {
public:
    CountingPass(StackInput& input, std::span<const Recipe> recipes, const RunControl& control)
        : m_input(input),
          m_recipes(recipes),
          m_plan(planFor(input, recipes.front())),
          m_totals(recipes.size()),
          m_emitter(input.backend(),
                    CellEmitter::maxRowsOf(m_plan.levelPlan, std::min(m_plan.bandRows, input.shape().y)), 1,
                    input.type()) {
        for (int channel = 0; channel < input.channelCount(); ++channel) {
            if (recipes.front().steering[channel]) {
                m_steering.emplace_back(channel,
                                        input.constantScale(channel, recipes.front().method.fields, control));
            }
        }
        for (const Recipe& recipe : recipes) {
            m_structures.emplace_back(input.backend(), m_plan.levelPlan, recipe.method);
        }
    }

    std::vector<std::uint64_t> run(const RunControl& control) {
        const std::vector<Box> bands = m_plan.bands();
        for (std::size_t index = 0; index < bands.size(); ++index) {
            countBand(bands[index], partOf(control, index, bands.size()));
        }
        for (std::size_t index = 0; index < m_structures.size(); ++index) {
            m_structures[index].finish();
            countFinalRows(index);
        }
        return m_totals;
    }

private:
    void countBand(const Box& band, const RunControl& control) {
        Backend& backend = m_input.backend();
        Box wanted;
        for (StructureStage& structure : m_structures) {
            wanted = structure.beginRegion(band);
        }
        const FieldLayout layout(m_input.shape(), m_recipes.front().method.fields, wanted);
        const int slabPlanes = m_plan.levelPlan.slabPlanes;
        std::deque<VoxelRing> voxels;
        std::deque<FieldStage> fields;
        for (const auto& [channel, constantScale] : m_steering) {
            voxels.emplace_back(backend, m_input.volume(channel), layout.voxels,
                                layout.ringPlanes(slabPlanes));
            fields.emplace_back(backend, layout, slabPlanes, FieldStage::Keep::LastSlab, constantScale);
        }
        std::optional<VoxelRing> mask;
        if (m_recipes.front().mask) {
            mask.emplace(backend, asByteMask(m_recipes.front().mask), m_plan.levelPlan.neighbourhood(band),
                         slabPlanes + FieldLayout::maxLagVoxels + 2);
        }
        const Backend::WorkScope scope(backend, control.stop);
        for (int planeEnd = slabPlanes; !fields.front().finished(); planeEnd += slabPlanes) {
            Box cells;
            for (std::size_t index = 0; index < fields.size(); ++index) {
                voxels[index].loadTo(planeEnd + layout.reachPlanes());
                cells = fields[index].advance(voxels[index]);
            }
            if (mask) {
                mask->loadTo(planeEnd);
            }
            countSlab(cells, fields, mask ? &*mask : nullptr);
            backend.finish();
            control.advance(static_cast<double>(cells.z.end) / layout.grid.z);
        }
    }

    void countSlab(const Box& cells, const std::deque<FieldStage>& fields, const VoxelRing* mask) {
        for (std::size_t index = 0; index < m_structures.size(); ++index) {
            std::vector<SteeringFields> steering;
            for (const FieldStage& own : fields) {
                steering.push_back({&own, *m_recipes[index].steering[m_steering[steering.size()].first]});
            }
            m_structures[index].advance(cells, steering, mask);
            countFinalRows(index);
        }
    }

    void countFinalRows(std::size_t index) {
        m_emitter.count(m_structures[index].takeFinalRows(CellKind::Particle));
        const std::vector<std::uint64_t> perLevel = m_emitter.fetchTotals();
        m_totals[index] = std::accumulate(perLevel.begin(), perLevel.end(), m_totals[index]);
    }

    StackInput& m_input;
    std::span<const Recipe> m_recipes;
    PassPlan m_plan;
    std::vector<std::uint64_t> m_totals;
    CellEmitter m_emitter;
    /// The steering channels with their constant scales.
    std::vector<std::pair<int, float>> m_steering;
    std::deque<StructureStage> m_structures;
};

} // namespace

std::vector<std::uint64_t> countInOnePass(StackInput& input, std::span<const Recipe> recipes,
                                          const RunControl& control) {
    return CountingPass(input, recipes, control).run(control);
}

} // namespace apr
