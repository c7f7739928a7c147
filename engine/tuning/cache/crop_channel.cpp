#include "engine/tuning/cache/crop_channel.h"

#include "engine/base/volume.h"

namespace apr {

int planesPerStep(const Backend& backend, const Box& box) {
    const std::int64_t planes = backend.limits().slabVoxels / box.y.size() / box.x.size();
    return static_cast<int>(std::clamp<std::int64_t>(planes, 1, box.z.size()));
}

HeldVoxels::HeldVoxels(Backend& backend, std::shared_ptr<const Volume> volume, const Box& box,
                       int planeCapacity)
    : m_backend(backend), m_ring(backend, std::move(volume), box, planeCapacity), m_loaded(box) {}

const VoxelRing& HeldVoxels::loadTo(int planeEnd, const RunControl& control) {
    planeEnd = std::min(planeEnd, m_loaded.box().z.end);
    if (m_loaded.ready() >= planeEnd) {
        return m_ring;
    }
    const int step = planesPerStep(m_backend, m_loaded.box());
    const Backend::WorkScope scope(m_backend, {});
    while (m_loaded.ready() < planeEnd) {
        control.throwIfCancelled();
        m_ring.loadTo(m_loaded.advanceTo(std::min(planeEnd, m_loaded.ready() + step)).z.end);
        m_backend.awaitLoads();
        m_backend.finish();
    }
    return m_ring;
}

CropChannel::CropChannel(StackInput& input, int channel, const CropGeometry& geometry, Supply supply)
    : m_input(input),
      m_channel(channel),
      m_geometry(geometry),
      m_supply(std::move(supply)),
      m_summed(geometry.heldVoxels()) {}

std::shared_ptr<const Volume> CropChannel::volume() const {
    if (m_geometry.kind == CropGeometry::Kind::Whole) {
        return m_input.volume(m_channel);
    }
    return m_supply.cropped ? m_supply.cropped : cropVolume(m_input.volume(m_channel), m_geometry.crop);
}

const VoxelRing& CropChannel::loadTo(int planeEnd, const RunControl& control) {
    if (m_supply.lender != nullptr) {
        return m_supply.lender->voxels(control);
    }
    if (!m_voxels) {
        m_voxels.emplace(m_input.backend(), volume(), m_geometry.heldVoxels(), maxAxisLength);
    }
    const bool wasComplete = m_voxels->complete();
    const VoxelRing& ring = m_voxels->loadTo(planeEnd, control);
    if (!wasComplete && m_voxels->complete() && m_geometry.kind == CropGeometry::Kind::Whole &&
        !m_input.backend().isGpu()) {
        m_input.readFromCopy(m_channel, ring.grid().view<std::byte>());
    }
    return ring;
}

const VoxelRing& CropChannel::voxels(const RunControl& control) {
    return loadTo(maxAxisLength, control);
}

const ValueStage& CropChannel::values(const RunControl& control) {
    if (m_supply.lender != nullptr) {
        return m_supply.lender->values(control);
    }
    const VoxelRing& ring = voxels(control);
    Backend& backend = m_input.backend();
    if (!m_values) {
        m_values.emplace(backend, m_geometry.levelPlan(), m_input.type());
        m_values->beginRegion(m_summed.box(), ring);
    }
    while (!m_summed.finished()) {
        control.throwIfCancelled();
        m_values->advance(
            m_summed.advanceTo(m_summed.ready() + planesPerStep(backend, m_summed.box())).z.end);
        if (m_summed.finished() && m_geometry.kind != CropGeometry::Kind::Tile) {
            m_values->finish();
        }
        backend.finish();
    }
    return *m_values;
}

bool CropChannel::hasFields(const FieldParameters& parameters) const {
    return m_fields && m_parameters == parameters && m_fields->finished();
}

void CropChannel::beginFields(const FieldParameters& parameters, const RunControl& control) {
    const float constantScale = m_input.constantScale(m_channel, parameters, control);
    Backend& backend = m_input.backend();
    const Box cells = cellsCovering(m_geometry.levelPlan().neighbourhood(m_geometry.localRegion()), 2);
    const FieldLayout layout(m_geometry.crop.shape(), parameters, cells);
    m_passing.reset();
    m_fields.reset();
    m_parameters = parameters;
    m_smoothedEnd = layout.smoothing.planes.begin;
    // Thin slabs keep the rings small, and a card has work enough in an eighth of the planes.
    const int planes = std::min(planesPerStep(backend, layout.voxels), divideUp(layout.voxels.z.size(), 8));
    m_slabPlanes = roundUp(planes, segmentLength);
    m_fields.emplace(backend, layout, m_slabPlanes, FieldStage::Keep::Everything, constantScale);
    if (m_geometry.kind == CropGeometry::Kind::Tile && m_supply.lender == nullptr) {
        m_passing.emplace(backend, volume(), layout.voxels, layout.ringPlanes(m_slabPlanes));
    }
}

const FieldStage& CropChannel::fields(const FieldParameters& parameters, const RunControl& control) {
    if (!m_fields || m_parameters != parameters) {
        beginFields(parameters, control);
    }
    const SmoothingRegion& smoothing = m_fields->layout().smoothing;
    while (!m_fields->finished()) {
        control.advance(static_cast<double>(m_smoothedEnd - smoothing.planes.begin) /
                        smoothing.planes.size());
        const int readEnd = m_smoothedEnd + m_slabPlanes + m_fields->layout().reachPlanes();
        const VoxelRing& ring = m_passing ? m_passing->loadTo(readEnd, control) : loadTo(readEnd, control);
        const Backend::WorkScope scope(m_input.backend(), control.stop);
        m_fields->advance(ring);
        m_smoothedEnd += m_slabPlanes;
        m_input.backend().finish();
    }
    m_passing.reset();
    return *m_fields;
}

} // namespace apr
