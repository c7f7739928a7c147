#include "engine/tuning/preview/projection.h"

#include "engine/tuning/preview/view_lattices.h"

#include <bit>

namespace apr {
namespace {

constexpr std::int64_t keptPixels = std::int64_t{1} << 24;
/// In each plane.
constexpr int bandVoxels = 1 << 20;
/// What is kept begins and ends on multiples of this, so that a small pan reads nothing.
constexpr int slack = 256;
constexpr int runsAtOnce = 8;
/// The steps of a source stop at 32, and this is enough for the largest plane.
constexpr int coarsestStep = 16;
/// Fewer are read so soon that parts would only flicker.
constexpr std::int64_t quickVoxels = std::int64_t{1} << 27;

/// The lengths across a cut, and along its rows and columns, as z, y and x.
Shape seenAs(Orientation orientation, Shape shape) {
    return orientation == Orientation::XY   ? shape
           : orientation == Orientation::XZ ? Shape{shape.y, shape.z, shape.x}
                                            : Shape{shape.x, shape.z, shape.y};
}

/// The voxels that the points stand for.
Range spanOf(const LatticeAxis& axis, int length) {
    return {axis.first, std::min(axis.at(axis.count), length)};
}

bool serves(const LatticeAxis& kept, const LatticeAxis& wanted, int length) {
    const Range span = spanOf(wanted, length);
    return kept.step <= wanted.step && span.clippedTo(spanOf(kept, length)) == span;
}

/// The next planes to read: runs whose length is a power of two that divides their position.
LatticeAxis nextRuns(Range planes, int longestRun) {
    const int fitting = static_cast<int>(std::bit_floor(static_cast<unsigned>(planes.size())));
    const int run =
        std::min(fitting, 1 << std::countr_zero(static_cast<unsigned>(planes.begin | longestRun)));
    return {planes.begin, run, run < longestRun ? 1 : std::min(planes.size() / run, runsAtOnce)};
}

} // namespace

PeakSource peaksOf(const Volume& volume) {
    // A run of whole chunks is held by each thread.
    constexpr std::int64_t runVoxels = std::int64_t{1} << 24;
    const std::int64_t fitting = runVoxels / volume.chunkShape().y / volume.shape().x;
    const auto run = std::bit_floor(static_cast<unsigned>(std::clamp<std::int64_t>(fitting, 1, 8)));
    return {volume.shape(), volume.chunkShape(), static_cast<int>(run),
            [&volume](const Lattice& points, const RunControl& control) {
                return readLattice(volume, points, {points.z.step, points.y.step, points.x.step}, control);
            }};
}

void Projection::begin(Range planes, const LatticeAxis& rows, const LatticeAxis& columns,
                       const PeakSource& source) {
    const Shape stack = seenAs(m_orientation, source.shape);
    const auto kept = [](const LatticeAxis& wanted, int length, int step) {
        const Range span = spanOf(wanted, length);
        return LatticeAxis::covering({span.begin / slack * slack, std::min(roundUp(span.end, slack), length)},
                                     std::min(step, wanted.step));
    };
    m_planes = {};
    for (int step = source.isHeld ? coarsestStep : 1;; step *= 2) {
        m_rows = kept(rows, stack.y, step);
        m_columns = kept(columns, stack.x, step);
        if (std::int64_t{m_rows.count} * m_columns.count <= keptPixels || step == coarsestStep) {
            break;
        }
    }
    m_values.assign(static_cast<std::size_t>(m_rows.count) * m_columns.count, NAN);
    const int chunkRows = divideUp(seenAs(m_orientation, source.chunk).y, m_rows.step);
    const int voxelRows = roundUp(divideUp(bandVoxels, m_columns.count * m_columns.step), slack);
    const int bandRows = roundUp(voxelRows / m_rows.step, chunkRows);
    m_bands.clear();
    for (const Range band : cutAtMultiples({0, m_rows.count}, bandRows)) {
        m_bands.push_back({band, planes.begin});
    }
    m_planes = planes;
}

void Projection::finishBand(Band& band, const PeakSource& source, const RunControl& control) {
    while (band.nextPlane < m_planes.end) {
        control.throwIfCancelled();
        const LatticeAxis runs = nextRuns({band.nextPlane, m_planes.end}, source.longestRun);
        const std::vector<float> peaks =
            source.read(latticeOf(m_orientation, runs, m_rows.part(band.rows), m_columns), control);
        const std::size_t width = m_columns.count;
        const std::size_t count = runs.count;
        const std::size_t columnStride = m_orientation == Orientation::YZ ? count : 1;
        const std::size_t rowStride = m_orientation == Orientation::XY ? width : width * count;
        const std::size_t runStride = m_orientation == Orientation::XY   ? width * band.rows.size()
                                      : m_orientation == Orientation::XZ ? width
                                                                         : 1;
        for (int row = 0; row < band.rows.size(); ++row) {
            float* out = &m_values[(band.rows.begin + row) * width];
            for (std::size_t run = 0; run < count; ++run) {
                const float* in = &peaks[row * rowStride + run * runStride];
                for (std::size_t column = 0; column < width; ++column) {
                    out[column] = largerNumber(out[column], in[column * columnStride]);
                }
            }
        }
        band.nextPlane = runs.at(runs.count);
    }
}

LatticeValues Projection::valuesOf(const Cut& cut, const PeakSource& source, const RunControl& control,
                                   int parts) {
    m_orientation = cut.orientation;
    const Shape stack = seenAs(m_orientation, source.shape);
    const SliceImage image = layOutCut(cut, source.shape).image;
    const LatticeAxis rows{image.firstRow, image.rowStep, image.height};
    const LatticeAxis columns{image.firstColumn, image.columnStep, image.width};
    const Range planes = Range{cut.position, cut.position + cut.depth}.clippedTo({0, stack.z});
    if (m_planes.empty() || planes != m_planes || !serves(m_rows, rows, stack.y) ||
        !serves(m_columns, columns, stack.x)) {
        begin(planes, rows, columns, source);
    }

    const Range shown = m_rows.indicesIn(spanOf(rows, stack.y));
    std::vector<Band*> left;
    std::int64_t voxels = 0;
    int finished = 0;
    for (Band& band : m_bands) {
        if (band.rows.clippedTo(shown).empty()) {
            continue;
        }
        if (band.nextPlane < planes.end) {
            left.push_back(&band);
            voxels += Shape{planes.size(), band.rows.size() * m_rows.step, m_columns.count * m_columns.step}
                          .count();
        } else {
            ++finished;
        }
    }
    std::ranges::stable_sort(left, {}, [shown](const Band* band) {
        return std::abs(band->rows.begin + band->rows.end - shown.begin - shown.end);
    });
    const auto count = voxels <= quickVoxels
                           ? std::ssize(left)
                           : std::clamp<std::ptrdiff_t>(parts - finished, 0, std::ssize(left));
    for (std::ptrdiff_t index = 0; index < count; ++index) {
        finishBand(*left[index], source, control);
    }

    const auto within = [](const LatticeAxis& wanted, const LatticeAxis& kept) {
        return LatticeAxis{(wanted.first - kept.first) / kept.step, wanted.step / kept.step, wanted.count};
    };
    const Lattice pixels{{}, within(rows, m_rows), within(columns, m_columns)};
    return {readLattice(MemoryVolume({1, m_rows.count, m_columns.count}, VoxelType::Float32, m_values.data()),
                        pixels, {1, pixels.y.step, pixels.x.step}, control),
            false, count < std::ssize(left)};
}

} // namespace apr
