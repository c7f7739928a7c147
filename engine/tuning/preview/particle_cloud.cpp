#include "engine/tuning/preview/particle_cloud.h"

#include "engine/base/geometry.h"
#include "engine/tuning/cache/crop_cells.h"
#include "engine/tuning/cache/stack_sample.h"

namespace apr {
namespace {

constexpr std::uint64_t batchCells = 1 << 17;
/// Of more particles than this many batches hold, whole batches are skipped.
constexpr std::uint64_t mostBatches = 1 << 10;

/// The row of a particle: its level in the stack, and the voxel at which its first cell begins.
struct RowPlace {
    int level;
    Shape corner;
};

/// Finds the rows of ascending particles, with a window of the row ends in memory.
class RowFinder {
public:
    RowFinder(const CellList& cells, const Levels& levels) : m_cells(cells), m_levels(levels) {}

    RowPlace operator()(std::uint64_t cell) {
        while (endOfRow() <= cell && m_row + 2 < m_cells.rowEndCount()) {
            ++m_row;
        }
        while (m_level < m_levels.finest() && m_row >= m_firstRow + rowsInLevel()) {
            m_firstRow += rowsInLevel();
            ++m_level;
        }
        const int side = m_levels.cellSide(m_level);
        const std::uint64_t row = std::min(m_row - m_firstRow, rowsInLevel() - 1);
        const auto perPlane = static_cast<std::uint64_t>(m_levels.grid(m_level).y);
        return {m_level,
                {static_cast<int>(row / perPlane) * side, static_cast<int>(row % perPlane) * side, 0}};
    }

private:
    [[nodiscard]] std::uint64_t rowsInLevel() const {
        return std::uint64_t{1} * m_levels.grid(m_level).z * m_levels.grid(m_level).y;
    }

    std::uint64_t endOfRow() {
        if (m_row + 1 >= m_windowStart + m_window.size()) {
            m_windowStart = m_row + 1;
            m_window.resize(std::min(batchCells, m_cells.rowEndCount() - m_windowStart));
            m_cells.readRowEnds(m_windowStart, m_window);
        }
        return m_window[m_row + 1 - m_windowStart];
    }

    const CellList& m_cells;
    Levels m_levels;
    std::uint64_t m_row = 0;
    int m_level = 1;
    std::uint64_t m_firstRow = 0;
    std::uint64_t m_windowStart = 0;
    std::vector<std::uint64_t> m_window;
};

ParticlePoint pointAt(const RowPlace& row, int column, float value, const Levels& levels) {
    const int side = levels.cellSide(row.level);
    const auto centre = [side](std::int64_t begin, int length) {
        return static_cast<float>(cellCentre(begin, side, length));
    };
    const Shape stack = levels.voxels();
    return {centre(row.corner.z, stack.z), centre(row.corner.y, stack.y),
            centre(row.corner.x + std::int64_t{column} * side, stack.x), value, row.level};
}

template <class Voxel>
ParticleCloud gather(const CellList& cells, const Levels& levels, int channel, std::size_t maxPoints,
                     const std::function<RowPlace(std::uint64_t)>& placeOf, const RunControl& control) {
    const std::uint64_t batchStride =
        std::max<std::uint64_t>(1, divideUp(cells.size(), batchCells * mostBatches));
    const double spacing =
        std::max(1.0, static_cast<double>(cells.size()) / static_cast<double>(batchStride * maxPoints));
    ParticleCloud cloud{{}, cells.size(), batchStride > 1};
    std::vector<std::uint16_t> columns;
    std::vector<Voxel> values;
    double next = 0;
    for (std::uint64_t first = 0; first < cells.size(); first += batchStride * batchCells) {
        control.advance(static_cast<double>(first) / static_cast<double>(cells.size()));
        columns.resize(std::min(batchCells, cells.size() - first));
        values.resize(columns.size());
        cells.readColumns(first, columns);
        cells.readValues(channel, first, std::as_writable_bytes(std::span(values)));
        const auto size = static_cast<double>(columns.size());
        while (next < size && cloud.points.size() < maxPoints) {
            const auto index = static_cast<std::size_t>(next);
            cloud.points.push_back(pointAt(placeOf(first + index), columns[index], values[index], levels));
            next += spacing;
        }
        next = std::max(0.0, next - size);
    }
    return cloud;
}

} // namespace

ParticleCloud particleCloud(const ParticleSet& particles, int channel, std::size_t maxPoints,
                            const RunControl& control) {
    const Levels levels(particles.shape);
    return visitVoxelType(particles.type, [&]<class Voxel>(Voxel) {
        return gather<Voxel>(*particles.particles, levels, channel, maxPoints,
                             RowFinder(*particles.particles, levels), control);
    });
}

ParticleCloud particleCloud(StackSample& sample, const Recipe& recipe, int channel, std::size_t maxPoints,
                            const RunControl& control) {
    StackInput& input = sample.input();
    const Levels levels(input.shape());
    const CropCells cells(input, sample.keptCrops(control), recipe, CellKind::Particle, {control.stop, {}});
    const auto placeOf = [&](std::uint64_t cell) {
        const CropCells::Place place = cells.placeOf(cell);
        const Box& crop = place.crop->geometry().crop;
        const int shift = Levels(crop.shape()).finest() - place.level;
        return RowPlace{levels.finest() - shift,
                        {crop.z.begin + (place.z << shift), crop.y.begin + (place.y << shift), crop.x.begin}};
    };
    ParticleCloud cloud = visitVoxelType(recipe.valueType(input.type()), [&]<class Voxel>(Voxel) {
        return gather<Voxel>(cells, levels, channel, maxPoints, placeOf, control);
    });
    if (sample.whole() == nullptr) {
        cloud.total = std::llround(sample.particleCount(recipe, {control.stop, {}}));
        cloud.provisional = true;
    }
    return cloud;
}

} // namespace apr
