#include "engine/compute/pipeline/pass.h"

namespace apr {
namespace {

/// The two finest levels take their values from the voxels, and are final this far behind the smoothing.
constexpr int valueLagPlanes = FieldLayout::maxLagVoxels + 6;

std::int64_t maxRowsOf(const PassPlan& plan) {
    return CellEmitter::maxRowsOf(plan.levelPlan, std::min(plan.bandRows, plan.levelPlan.levels.voxels().y));
}

} // namespace

Pass::Pass(Backend& backend, const Conversion& conversion, const PassPlan& plan,
           std::vector<float> constantScales)
    : m_backend(backend),
      m_conversion(conversion),
      m_plan(plan),
      m_constantScales(std::move(constantScales)),
      m_structure(backend, plan.levelPlan, conversion.method) {
    const VoxelType type = conversion.channels.front().volume->type();
    const auto channelCount = static_cast<int>(conversion.channels.size());
    m_constantScales.resize(channelCount);
    for (int channel = 0; channel < channelCount; ++channel) {
        m_values.emplace_back(backend, plan.levelPlan, type);
    }
    m_space = std::make_shared<SpoolSpace>(plan.spoolBytes, conversion.spillFolder);
    const auto addOutput = [&](CellKind kind) {
        m_outputs.push_back({kind, CellEmitter(backend, maxRowsOf(plan), plan.batchCells, type),
                             std::make_shared<CellStore>(m_space, type, channelCount)});
    };
    addOutput(CellKind::Particle);
    if (conversion.withTree) {
        addOutput(CellKind::Tree);
    }
}

std::size_t Pass::bookkeepingBytes(const PassPlan& plan) {
    // The row ends of both outputs, the buffer on the way to disk, and the stores' index of planes.
    constexpr std::size_t indexBytesPerPlane = 400;
    const std::size_t rowEndBytes = maxRowsOf(plan) * sizeof(std::uint64_t);
    return 2 * rowEndBytes + SpoolSpace::largestFilePiece +
           indexBytesPerPlane * plan.levelPlan.levels.voxels().z * plan.bands().size();
}

void Pass::beginBand(const Box& band) {
    m_steering.clear();
    m_fields.clear();
    m_voxels.clear();
    m_mask.reset();
    m_planesDone = 0;

    const int slabPlanes = m_plan.levelPlan.slabPlanes;
    const FieldLayout layout(m_plan.levelPlan.levels.voxels(), m_conversion.method.fields,
                             m_structure.beginRegion(band));
    const int reach = layout.reachPlanes();
    const int ringPlanes = slabPlanes * (m_backend.isGpu() ? 2 : 1) + reach + std::max(reach, valueLagPlanes);
    m_fields.reserve(m_conversion.channels.size());
    for (std::size_t channel = 0; channel < m_conversion.channels.size(); ++channel) {
        const ChannelInput& input = m_conversion.channels[channel];
        m_values[channel].beginRegion(
            band, m_voxels.emplace_back(m_backend, input.volume, layout.voxels, ringPlanes));
        if (input.steers) {
            m_fields.emplace_back(m_backend, layout, slabPlanes, FieldStage::Keep::LastSlab,
                                  m_constantScales[channel]);
            m_steering.push_back({&m_fields.back(), input.thresholds});
        }
    }
    if (m_conversion.mask) {
        m_mask.emplace(m_backend, asByteMask(m_conversion.mask), m_plan.levelPlan.neighbourhood(band),
                       ringPlanes);
    }
}

double Pass::bandProgress() const {
    return std::min(1.0, static_cast<double>(m_planesDone) / m_plan.levelPlan.levels.voxels().z);
}

void Pass::convertNextSlab() {
    const int slabPlanes = m_plan.levelPlan.slabPlanes;
    m_planesDone += slabPlanes;
    loadSlabEndingAt(m_planesDone);
    Box cells;
    auto fields = m_fields.begin();
    for (std::size_t channel = 0; channel < m_voxels.size(); ++channel) {
        if (m_conversion.channels[channel].steers) {
            cells = (fields++)->advance(m_voxels[channel]);
        }
        m_values[channel].advance(m_planesDone);
    }
    m_structure.advance(cells, m_steering, m_mask ? &*m_mask : nullptr);
    countFinalRows();
    if (m_backend.isGpu()) {
        // While the card works on this slab.
        loadSlabEndingAt(m_planesDone + slabPlanes);
        m_space->prepare(2 * m_lastSlabBytes);
    }
    storeFinalRows();
}

void Pass::loadSlabEndingAt(int planeEnd) {
    for (VoxelRing& voxels : m_voxels) {
        voxels.loadTo(planeEnd + m_fields.front().layout().reachPlanes());
    }
    if (m_mask) {
        m_mask->loadTo(planeEnd);
    }
}

void Pass::countFinalRows() {
    for (Output& output : m_outputs) {
        output.emitter.count(m_structure.takeFinalRows(output.kind));
    }
}

void Pass::storeFinalRows() {
    m_lastSlabBytes = 0;
    for (Output& output : m_outputs) {
        m_lastSlabBytes += output.store->append(m_backend, output.emitter, m_values);
    }
    m_backend.finish();
}

ParticleSet Pass::finish() {
    m_structure.finish();
    for (ValueStage& values : m_values) {
        values.finish();
    }
    countFinalRows();
    storeFinalRows();
    for (Output& output : m_outputs) {
        output.store->seal();
    }
    return {m_plan.levelPlan.levels.voxels(), m_values.front().type(), static_cast<int>(m_values.size()),
            m_outputs.front().store, m_conversion.withTree ? m_outputs.back().store : nullptr};
}

} // namespace apr
