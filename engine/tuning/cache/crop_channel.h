#pragma once

#include "engine/compute/pipeline/value_stage.h"
#include "engine/tuning/cache/crop_geometry.h"
#include "engine/tuning/cache/stack_input.h"

namespace apr {

/// The voxels of a box on a backend, loaded in steps between which the work can stop and later resume.
class HeldVoxels {
public:
    HeldVoxels(Backend& backend, std::shared_ptr<const Volume> volume, const Box& box, int planeCapacity);

    /// Checks the control's token, but reports no progress.
    const VoxelRing& loadTo(int planeEnd, const RunControl& control);
    [[nodiscard]] bool complete() const { return m_loaded.finished(); }

private:
    Backend& m_backend;
    VoxelRing m_ring;
    PlaneCursor m_loaded;
};

/// One channel of a crop: its voxels, their sums and its fields, each computed when first asked for.
class CropChannel {
public:
    /// Where the voxels come from; by default they are read from the input.
    struct Supply {
        /// The geometry's crop, if it has been read already.
        std::shared_ptr<const Volume> cropped;
        /// For a tile whose crop is the whole stack: the channel that holds all voxels and their sums.
        CropChannel* lender = nullptr;
    };

    CropChannel(StackInput& input, int channel, const CropGeometry& geometry, Supply supply);

    [[nodiscard]] const VoxelRing& voxels(const RunControl& control);
    [[nodiscard]] const ValueStage& values(const RunControl& control);
    /// Replaces the fields for other parameters.
    [[nodiscard]] const FieldStage& fields(const FieldParameters& parameters, const RunControl& control);

    [[nodiscard]] bool hasVoxels() const { return m_voxels && m_voxels->complete(); }
    [[nodiscard]] bool hasFields(const FieldParameters& parameters) const;

private:
    [[nodiscard]] std::shared_ptr<const Volume> volume() const;
    const VoxelRing& loadTo(int planeEnd, const RunControl& control);
    void beginFields(const FieldParameters& parameters, const RunControl& control);

    StackInput& m_input;
    int m_channel;
    CropGeometry m_geometry;
    Supply m_supply;
    std::optional<HeldVoxels> m_voxels;
    std::optional<ValueStage> m_values;
    PlaneCursor m_summed;
    FieldParameters m_parameters;
    std::optional<FieldStage> m_fields;
    /// A tile's halo passes through this ring and is not kept.
    std::optional<HeldVoxels> m_passing;
    int m_slabPlanes = 0;
    int m_smoothedEnd = 0;
};

/// The planes of `box` in a step of work that is short enough to wait for when stopping.
[[nodiscard]] int planesPerStep(const Backend& backend, const Box& box);

} // namespace apr
