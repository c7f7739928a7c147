#include "engine/compute/pipeline/field_stage.h"

#include "engine/compute/steps/step.h"

namespace apr {
namespace {

Range segmentsOfCells(Range cells) {
    return SplineAxis::segmentsCovering({2 * cells.begin, 2 * cells.end});
}

Box smoothedCells(const FieldLayout& layout) {
    const Box voxels{layout.smoothing.planes, layout.smoothing.rows, {0, layout.shape.x}};
    return grownWithin(cellsCovering(voxels, 2), 0, Box::whole(layout.grid));
}

} // namespace

FieldLayout::FieldLayout(Shape volumeShape, const FieldParameters& chosen, const Box& wantedCells)
    : parameters(chosen),
      shape(volumeShape),
      grid(cellsCovering(Box::whole(shape), 2).shape()),
      window(parameters.window, grid),
      scaleIsConstant(parameters.constantScale || window.gain == 0),
      weights{0.5F / parameters.spacing[0], 0.5F / parameters.spacing[1], 0.5F / parameters.spacing[2]},
      cells(wantedCells) {
    const Box extended{window.axis(grid.z).extent, window.axis(grid.y).extent, window.axis(grid.x).extent};
    deviationCells = grownWithin(cells, window.deviationRadius, extended);
    intensityCells = grownWithin(cells, window.deviationRadius + window.meanRadius, Box::whole(grid));
    const Box meanCells = grownWithin(intensityCells, 1, Box::whole(grid));
    const SplineFilter spline = designSplineFilter(parameters.smoothing);
    smoothing = {{shape.z, spline},
                 {shape.y, spline},
                 {shape.x, spline},
                 segmentsOfCells(meanCells.z),
                 segmentsOfCells(meanCells.y)};
    voxels = {smoothing.z.reach(smoothing.planes), smoothing.y.reach(smoothing.rows), {0, shape.x}};
}

FieldStage::FieldStage(Backend& backend, const FieldLayout& layout, int slabPlanes, bool keepsAll,
                       bool keepsMeans, float constantScale)
    : m_backend(backend),
      m_layout(layout),
      m_slabPlanes(std::min(slabPlanes, layout.smoothing.planes.size())),
      m_constantScale(constantScale),
      m_done{PlaneCursor(smoothedCells(layout)), PlaneCursor(layout.intensityCells),
             PlaneCursor(layout.deviationCells), PlaneCursor(layout.cells)} {
    const int outerRadius = layout.window.deviationRadius;
    const int slabAndLag = m_slabPlanes / 2 + 1 + layout.window.meanRadius + outerRadius;
    const int keptPlanes = keepsAll ? maxAxisLength : slabAndLag;
    m_gradient = Grid(backend, m_done.smoothed.box(), keptPlanes, sizeof(float));
    m_coefficientMean = Grid(backend, m_done.smoothed.box(),
                             keepsMeans ? maxAxisLength : m_slabPlanes / 2 + 2, sizeof(float));
    m_intensity = Grid(backend, layout.intensityCells, keptPlanes, sizeof(float));
    m_scale = Grid(backend, layout.cells, keptPlanes, sizeof(float));
    if (!layout.scaleIsConstant) {
        m_deviation = Grid(backend, layout.deviationCells, slabAndLag + 2 * outerRadius, sizeof(float));
    }
    // Last, as only its size depends on λ: the pool can then hand the grids on to the next stage.
    SmoothingRegion slab = layout.smoothing;
    slab.planes.end = slab.planes.begin + m_slabPlanes;
    m_scratchBytes = backend.smoothingScratchBytes(slab);
    m_scratch = backend.allocateScratch(m_scratchBytes);
}

void FieldStage::advance(const VoxelRing& voxels, int planeEnd, const SmoothingShortcut& shortcut) {
    const ScaleWindow& window = m_layout.window;
    Progress done = m_done;
    if (const Box cells = done.smoothed.advanceTo(planeEnd / 2); !cells.empty()) {
        smooth(voxels, cells.z, shortcut);
    }
    filter(CellFilter::Intensity, 1, m_coefficientMean, done.intensity.follow(done.smoothed, 1), m_intensity);
    const Box deviations = done.deviation.follow(done.intensity, window.meanRadius);
    const Box known = done.scale.follow(done.deviation, window.deviationRadius);
    if (!m_layout.scaleIsConstant) {
        filter(CellFilter::Deviation, window.meanRadius, m_intensity, deviations, m_deviation);
        filter(CellFilter::Scale, window.deviationRadius, m_deviation, known, m_scale);
    } else if (!known.empty()) {
        m_backend.run(Fill<float>{known, m_scale.view<float>(), m_constantScale});
    }
    m_done = done;
    m_lastCells = known;
}

void FieldStage::smooth(const VoxelRing& voxels, Range cellPlanes, const SmoothingShortcut& shortcut) {
    const SmoothingRegion& all = m_layout.smoothing;
    const Box slab{segmentsOfCells(cellPlanes), all.rows, segmentsOfCells({0, m_layout.grid.x})};
    for (const Box& part : shortcut ? shortcut(*this, slab) : std::vector{slab}) {
        const SmoothingRegion region{all.z, all.y, all.x, part.z, part.y, part.x};
        visitVoxelType(voxels.type(), [&]<class Voxel>(Voxel) {
            m_backend.run(SmoothAndHalve<Voxel>{region, m_layout.weights, voxels.grid().view<Voxel>(),
                                                m_gradient.view<float>(), m_coefficientMean.view<float>(),
                                                m_scratch.get(), m_scratchBytes});
        });
    }
}

void FieldStage::filter(CellFilter filter, int radius, const Grid& source, const Box& items,
                        const Grid& out) {
    if (items.empty()) {
        return;
    }
    const auto axis = [&](int length, const SplineAxis& spline) {
        return filter == CellFilter::Intensity
                   ? FilterAxis{length, spline.smooths(), Range{0, length}.grown(spline.smooths() ? 1 : 0)}
                   : m_layout.window.axis(length);
    };
    const Shape grid = m_layout.grid;
    const SmoothingRegion& spline = m_layout.smoothing;
    m_backend.run(FilterCells{filter, radius, m_layout.window.gain, axis(grid.z, spline.z),
                              axis(grid.y, spline.y), axis(grid.x, spline.x), source.view<float>(), items,
                              out.view<float>()});
}

} // namespace apr
