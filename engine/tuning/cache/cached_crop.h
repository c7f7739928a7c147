#pragma once

#include "engine/compute/pipeline/pass.h"
#include "engine/compute/steps/lattice.h"
#include "engine/compute/steps/particle_steps.h"
#include "engine/tuning/cache/crop_geometry.h"
#include "engine/tuning/cache/stack_input.h"

namespace apr {

/// The outcome of steps 5 and 6 for a crop.
struct CropStructure {
    StructureStage stage;
    /// By ascending level. A tile has no coarse levels here.
    std::vector<CellRows> particleRows;
    std::vector<CellRows> treeRows;
};

/// What a crop can tell of a voxel.
enum class Quantity : std::uint8_t { Voxel, Gradient, Intensity, Scale, Level, Value };

struct LatticeRequest {
    Quantity quantity = Quantity::Voxel;
    int channel = 0;
    /// In the stack's voxels.
    Lattice lattice;
    /// A Value is the largest from its point up to the next, or 32 voxels on. The steps are powers of two.
    bool peaks = false;

    bool operator==(const LatticeRequest&) const = default;
};

/// What a CachedCrop takes of its backend's memory, with all channels in use.
struct CropMemory {
    std::size_t held = 0;
    /// Besides, while it computes.
    std::size_t passing = 0;
};

[[nodiscard]] CropMemory memoryOf(const StackInput& input, const CropGeometry& geometry);

/// Part of a stack with a Pass that keeps all its results, so that a change reruns only the stages that
/// follow it. Each call computes what it lacks. After Cancelled it resumes; after any other exception it must
/// be discarded.
class CachedCrop {
public:
    /// `copies` has each channel's voxels of the crop if they have been read already, and is empty otherwise.
    /// A tile whose crop is the whole stack can use the voxels and sums of `whole`.
    CachedCrop(StackInput& input, const CropGeometry& geometry, Volumes copies = {},
               CachedCrop* whole = nullptr);

    [[nodiscard]] const CropGeometry& geometry() const { return m_geometry; }

    [[nodiscard]] bool hasVoxels(int channel) const { return m_pass && m_voxels[channel]->complete(); }
    [[nodiscard]] bool hasFields(int channel, const FieldParameters& parameters) const {
        return m_pass && m_pass->hasFields(channel, parameters);
    }
    /// What a tile has smoothed so far, if anything.
    [[nodiscard]] std::optional<SmoothedPart> smoothedPart(int channel,
                                                           const FieldParameters& parameters) const;
    [[nodiscard]] const VoxelRing& voxels(int channel, const RunControl& control);
    [[nodiscard]] const ValueStage& values(int channel, const RunControl& control);
    /// Replaces the fields for other parameters.
    [[nodiscard]] const FieldStage& fields(int channel, const FieldParameters& parameters,
                                           const RunControl& control);

    /// Keeps the last two, so that trying other thresholds does not lose those on screen.
    [[nodiscard]] std::shared_ptr<const CropStructure> structure(const Recipe& recipe,
                                                                 const RunControl& control);
    /// Later calls of structure() leave this recipe's in place.
    void pin(const Recipe& recipe) { m_pinned = recipe; }

    /// Particles per level of the whole stack, within the region.
    [[nodiscard]] std::vector<double> particlesPerLevel(const Recipe& recipe, const RunControl& control);

    /// Calls `visit` with the first voxel, within the crop, of each block that loses something of a channel.
    /// The blocks are those of the region's planes and rows, over the crop's width.
    void findLosses(int channel, const Recipe& recipe, const GuardSettings& settings, const LossRule& rule,
                    const RunControl& control,
                    const std::function<void(Shape corner, const BlockLoss&)>& visit);

    /// The lattice lies in the region. Levels are the whole stack's.
    [[nodiscard]] std::vector<float> valuesAt(const LatticeRequest& request, const Recipe& recipe,
                                              const RunControl& control);

private:
    /// Allocates at the first call.
    [[nodiscard]] Pass& pass();
    void reach(PassGoal goal, const RunControl& control, const std::function<void()>& afterSlab = {});
    /// Without `sums` it gives levels only.
    template <class Voxel>
    [[nodiscard]] ParticleLookup<Voxel> lookup(const CropStructure& built, const ValueStage* sums,
                                               const ValueRule& rule) const;
    void pickParticles(const LatticeRequest& local, const Recipe& recipe, const RunControl& control);

    StackInput& m_input;
    CropGeometry m_geometry;
    Volumes m_copies;
    CachedCrop* m_whole;
    std::vector<std::shared_ptr<VoxelRing>> m_voxels;
    std::optional<Pass> m_pass;
    Recipe m_pinned;
    std::vector<std::shared_ptr<const CropStructure>> m_structures;
};

} // namespace apr
