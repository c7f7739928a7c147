#pragma once

#include "engine/compute/pipeline/cell_store.h"
#include "engine/compute/pipeline/pass_plan.h"

#include <optional>

namespace apr {

/// Drives the stages of one conversion through its bands and slabs.
class Pass {
public:
    /// `constantScales` has one entry per channel, or none if the scale is not constant.
    Pass(Backend& backend, const Conversion& conversion, const PassPlan& plan,
         std::vector<float> constantScales);

    /// Host memory that a pipeline uses apart from its backend's buffers and the finished particles.
    [[nodiscard]] static std::size_t bookkeepingBytes(const PassPlan& plan);

    void beginBand(const Box& band);
    /// The voxels that the current band reads of each channel.
    [[nodiscard]] const Box& voxelsRead() const { return m_voxels.front().grid().box(); }
    /// The share of the current band that is done.
    [[nodiscard]] double bandProgress() const;
    [[nodiscard]] bool bandFinished() const { return m_fields.front().finished(); }
    void convertNextSlab();

    /// After the last band.
    [[nodiscard]] ParticleSet finish();

private:
    struct Output {
        CellKind kind;
        CellEmitter emitter;
        std::shared_ptr<CellStore> store;
    };

    void loadSlabEndingAt(int planeEnd);
    void countFinalRows();
    void storeFinalRows();

    Backend& m_backend;
    const Conversion& m_conversion;
    PassPlan m_plan;
    std::vector<float> m_constantScales;
    StructureStage m_structure;
    std::vector<ValueStage> m_values;
    std::shared_ptr<SpoolSpace> m_space;
    std::vector<Output> m_outputs;
    std::vector<VoxelRing> m_voxels;
    std::optional<VoxelRing> m_mask;
    std::vector<FieldStage> m_fields;
    std::vector<SteeringFields> m_steering;
    int m_planesDone = 0;
    std::size_t m_lastSlabBytes = 0;
};

} // namespace apr
