#pragma once

#include "engine/base/parameters.h"
#include "engine/compute/pipeline/voxel_ring.h"
#include "engine/compute/steps/field_steps.h"

namespace apr {

/// What steps 1 to 4 must touch to give the fields of a box of cells. Cells are those of the finest level
/// but one, and every box spans the full width.
struct FieldLayout {
    /// The fields trail the smoothing by at most this many voxels.
    static constexpr int maxLagVoxels = 2 * (ScaleWindow::maxReach + 1);

    FieldLayout(Shape volumeShape, const FieldParameters& chosen, const Box& wantedCells);

    [[nodiscard]] Halo halo() const { return {smoothing.z.filter.runIn + 1, smoothing.z.filter.runIn + 1}; }

    FieldParameters parameters;
    Shape shape;
    Shape grid;
    ScaleWindow window;
    /// True if the scale is one number for the whole volume, which measureConstantScale() gives.
    bool scaleIsConstant;
    SlopeWeights weights;
    Box cells;
    Box deviationCells;
    Box intensityCells;
    /// All that is smoothed.
    SmoothingRegion smoothing;
    /// All that is read.
    Box voxels;
};

class FieldStage;

/// Is given whole segments of voxels that a stage is about to smooth. It fills the stage's gradient() and
/// coefficientMean() for some of them in another way, and returns the others.
using SmoothingShortcut = std::function<std::vector<Box>(const FieldStage& stage, const Box& segments)>;

/// Steps 1 to 4 for one channel, slab by slab: gradient, intensity and local intensity scale.
class FieldStage {
public:
    /// `slabPlanes` is a multiple of segmentLength. Unless it `keepsAll`, only lastCells() can be read.
    /// Unless it `keepsMeans`, coefficientMean() holds only the last slab.
    FieldStage(Backend& backend, const FieldLayout& layout, int slabPlanes, bool keepsAll, bool keepsMeans,
               float constantScale);

    [[nodiscard]] const FieldLayout& layout() const { return m_layout; }
    [[nodiscard]] bool finished() const { return m_done.smoothed.finished(); }

    /// The planes of voxels that it has yet to smooth.
    [[nodiscard]] Range planesLeft() const {
        return {2 * m_done.smoothed.ready(), m_layout.smoothing.planes.end};
    }

    /// Works on the slab that ends at `planeEnd`, unless it has done so before. The ring must hold the slab
    /// and its halo. If it is cancelled, it can be called again.
    void advance(const VoxelRing& voxels, int planeEnd, const SmoothingShortcut& shortcut);
    /// The cells whose fields the last advance() found. No fields are known beyond them yet.
    [[nodiscard]] const Box& lastCells() const { return m_lastCells; }

    [[nodiscard]] const Grid& gradient() const { return m_gradient; }
    [[nodiscard]] const Grid& coefficientMean() const { return m_coefficientMean; }
    [[nodiscard]] const Grid& intensity() const { return m_intensity; }
    [[nodiscard]] const Grid& scale() const { return m_scale; }

private:
    struct Progress {
        PlaneCursor smoothed;
        PlaneCursor intensity;
        PlaneCursor deviation;
        PlaneCursor scale;
    };

    void smooth(const VoxelRing& voxels, Range cellPlanes, const SmoothingShortcut& shortcut);
    void filter(CellFilter filter, int radius, const Grid& source, const Box& items, const Grid& out);

    Backend& m_backend;
    FieldLayout m_layout;
    int m_slabPlanes;
    float m_constantScale;
    std::size_t m_scratchBytes = 0;
    std::shared_ptr<std::byte> m_scratch;
    Grid m_gradient;
    Grid m_coefficientMean;
    Grid m_intensity;
    Grid m_deviation;
    Grid m_scale;
    Progress m_done;
    Box m_lastCells;
};

} // namespace apr
