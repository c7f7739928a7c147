#include "engine/formats/apr/cell_summary.h"

#include <tbb/blocked_range2d.h>
#include <tbb/parallel_for.h>

#include <cmath>

namespace apr {
namespace {

/// Adds the particles of one level to the cells that hold them.
class LevelAdder {
public:
    LevelAdder(const Levels& levels, int level, int cellLevel)
        : m_voxels(levels.voxels()),
          m_grid(levels.grid(level)),
          m_level(level),
          m_side(levels.cellSide(level)),
          m_shift(level - cellLevel) {}

    /// `Voxel` is void if `rows` reads no values.
    template <class Voxel>
    void add(RowReader& rows, const CellGrid<CellSummary>& cells) const {
        constexpr int rowsAtOnce = 128;
        const Box box = refined(cells.box, m_shift, m_grid);
        for (int z = box.z.begin; z < box.z.end; ++z) {
            for (const Range band : cutAtMultiples(box.y, rowsAtOnce)) {
                rows.load(m_level, z, band);
                for (int y = band.begin; y < band.end; ++y) {
                    const double area = static_cast<double>(voxelsAlong(z, m_side, m_voxels.z)) *
                                        voxelsAlong(y, m_side, m_voxels.y);
                    addRow<Voxel>(rows.row(y, box.x), area, cells.row(z >> m_shift, y >> m_shift),
                                  cells.box.x.begin);
                }
            }
        }
    }

private:
    template <class Voxel>
    void addRow(const RowReader::Row& row, double area, CellSummary* cells, int firstCell) const {
        for (std::size_t i = 0; i < row.columns.size(); ++i) {
            CellSummary& cell = cells[(row.columns[i] >> m_shift) - firstCell];
            const double voxels = area * voxelsAlong(row.columns[i], m_side, m_voxels.x);
            cell.voxels += voxels;
            cell.finestLevel = static_cast<std::uint8_t>(m_level);
            if constexpr (!std::is_void_v<Voxel>) {
                if (const Voxel value = row.values<Voxel>()[i]; std::isfinite(value)) {
                    cell.total += voxels * value;
                    cell.finiteVoxels += voxels;
                }
            }
        }
    }

    Shape m_voxels;
    Shape m_grid;
    int m_level;
    int m_side;
    int m_shift;
};

} // namespace

void summariseCells(const ParticleSet& set, std::optional<int> channel, int level,
                    const CellGrid<CellSummary>& cells, const std::string& fileName) {
    constexpr int leastVoxelRows = 256;
    const Levels levels(set.shape);
    const tbb::blocked_range2d<int> all(cells.box.z.begin, cells.box.z.end, 1, cells.box.y.begin,
                                        cells.box.y.end, divideUp(leastVoxelRows, levels.cellSide(level)));
    tbb::parallel_for(all, [&](const tbb::blocked_range2d<int>& share) {
        const CellGrid<CellSummary> part = cells.part({share.rows().begin(), share.rows().end()},
                                                      {share.cols().begin(), share.cols().end()});
        for (int z = part.box.z.begin; z < part.box.z.end; ++z) {
            std::fill_n(part.row(z, part.box.y.begin), part.box.y.size() * part.box.x.size(), CellSummary());
        }
        RowReader rows(set, false, channel, fileName);
        for (int finer = level + 1; finer <= levels.finest(); ++finer) {
            const LevelAdder adder(levels, finer, level);
            if (channel) {
                visitVoxelType(set.type, [&]<class Voxel>(Voxel) { adder.add<Voxel>(rows, part); });
            } else {
                adder.add<void>(rows, part);
            }
        }
    });
}

} // namespace apr
