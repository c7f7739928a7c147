#pragma once

#include "engine/compute/steps/lattice.h"
#include "engine/tuning/cache/crop_channel.h"

#include <deque>

namespace apr {

/// The outcome of steps 5 and 6 for a crop.
struct CropStructure {
    Recipe recipe;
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

/// Part of a stack, kept on a backend with all that was computed for it, so that a change reruns only the
/// steps that follow it. After Cancelled it resumes; after any other exception it must be discarded.
class CachedCrop {
public:
    /// `supplies` is empty, or has one for each channel.
    CachedCrop(StackInput& input, const CropGeometry& geometry,
               const std::vector<CropChannel::Supply>& supplies = {});

    [[nodiscard]] const CropGeometry& geometry() const { return m_geometry; }
    [[nodiscard]] CropChannel& channel(int index) { return m_channels[index]; }

    /// Keeps the last two, so that trying other thresholds does not lose those on screen.
    [[nodiscard]] std::shared_ptr<const CropStructure> structure(const Recipe& recipe,
                                                                 const RunControl& control);
    /// Later calls of structure() leave this recipe's in place.
    void pin(const Recipe& recipe) { m_pinned = recipe; }

    /// Particles per level of the whole stack, within the region.
    [[nodiscard]] std::vector<double> particlesPerLevel(const Recipe& recipe, const RunControl& control);

    /// The lattice lies in the region. Levels are the whole stack's.
    [[nodiscard]] std::vector<float> valuesAt(const LatticeRequest& request, const Recipe& recipe,
                                              const RunControl& control);

private:
    [[nodiscard]] const VoxelRing* mask(const Recipe& recipe, const RunControl& control);
    [[nodiscard]] std::shared_ptr<CropStructure> buildStructure(const Recipe& recipe,
                                                                const RunControl& control);
    void pickParticles(const LatticeRequest& local, const Recipe& recipe, const RunControl& control);

    StackInput& m_input;
    CropGeometry m_geometry;
    std::deque<CropChannel> m_channels;
    std::shared_ptr<const Volume> m_maskSource;
    std::optional<HeldVoxels> m_mask;
    Recipe m_pinned;
    std::vector<std::shared_ptr<const CropStructure>> m_structures;
};

} // namespace apr
