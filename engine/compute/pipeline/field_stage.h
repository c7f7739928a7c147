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

    FieldLayout(Shape volumeShape, const FieldParameters& parameters, const Box& wantedCells);

    /// A slab's smoothing reads this many planes beyond each of its ends.
    [[nodiscard]] int reachPlanes() const { return smoothing.z.filter.runIn + 1; }
    /// What a ring of voxels must hold for one slab.
    [[nodiscard]] int ringPlanes(int slabPlanes) const { return slabPlanes + 2 * reachPlanes(); }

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

/// Steps 1 to 4 for one channel, slab by slab: gradient, intensity and local intensity scale.
class FieldStage {
public:
    enum class Keep : std::uint8_t {
        /// Only the planes of the last advance() can be read.
        LastSlab,
        Everything,
    };

    /// `slabPlanes` is a multiple of segmentLength.
    FieldStage(Backend& backend, const FieldLayout& layout, int slabPlanes, Keep keep,
               float constantScale = 0);

    [[nodiscard]] const FieldLayout& layout() const { return m_layout; }
    [[nodiscard]] bool finished() const { return m_done.smoothed.finished(); }

    /// Smooths the next slab, and returns the cells whose fields became known. The ring must hold the slab
    /// and its reach. If it is cancelled, it can be called again.
    Box advance(const VoxelRing& voxels);

    [[nodiscard]] const Grid& gradient() const { return m_gradient; }
    [[nodiscard]] const Grid& intensity() const { return m_intensity; }
    [[nodiscard]] const Grid& scale() const { return m_scale; }

private:
    struct Progress {
        PlaneCursor smoothed;
        PlaneCursor intensity;
        PlaneCursor deviation;
        PlaneCursor scale;
    };

    void smooth(const VoxelRing& voxels, Range cellPlanes);
    void filter(CellFilter filter, int radius, const Grid& source, const Box& items, const Grid& out);

    Backend& m_backend;
    FieldLayout m_layout;
    int m_slabPlanes;
    float m_constantScale;
    std::size_t m_scratchBytes = 0;
    BackendMemory m_scratch;
    Grid m_gradient;
    Grid m_coefficientMean;
    Grid m_intensity;
    Grid m_deviation;
    Grid m_scale;
    Progress m_done;
};

} // namespace apr
