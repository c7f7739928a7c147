#include "engine/jobs/verify/coarse_levels.h"

namespace apr {

CoarseLevels::CoarseLevels(const StoredImage& image)
    : m_image(image),
      m_levels(image.particles.shape),
      m_rule(image.meanRule()),
      m_particles(image.particles, false, 0, image.fileName) {
    if (image.treeHasValues()) {
        m_tree.emplace(image.particles, true, 0, image.fileName);
    }
}

void CoarseLevels::add(int level, const CellGrid<VoxelSum>& sums) {
    for (int z = sums.box.z.begin; z < sums.box.z.end; ++z) {
        for (int y = sums.box.y.begin; y < sums.box.y.end; ++y) {
            addRow(level, z, y, std::span(sums.row(z, y), sums.box.x.end));
        }
    }
}

void CoarseLevels::addRow(int level, int z, int y, std::span<const VoxelSum> sums) {
    if (level <= 0) {
        return;
    }
    const std::array key{level - 1, z / 2, y / 2};
    ParentRow& parents = m_begun[key];
    parents.sums.resize(m_levels.grid(level - 1).x);
    for (std::size_t x = 0; x < sums.size(); ++x) {
        parents.sums[x / 2] += sums[x];
    }
    const Shape grid = m_levels.grid(level);
    if (++parents.childRows < std::min(2, grid.z - z / 2 * 2) * std::min(2, grid.y - y / 2 * 2)) {
        return;
    }
    if (level > 1) {
        checkRow(m_particles, level - 1, z / 2, y / 2, parents.sums);
    }
    if (m_tree) {
        checkRow(*m_tree, level - 1, z / 2, y / 2, parents.sums);
    }
    addRow(level - 1, z / 2, y / 2, parents.sums);
    m_begun.erase(key);
}

void CoarseLevels::checkRow(RowReader& cells, int level, int z, int y, std::span<const VoxelSum> sums) const {
    cells.load(level, z, {y, y + 1});
    const RowReader::Row row = cells.row(y);
    visitVoxelType(m_image.particles.type, [&]<class Value>(Value) {
        const auto* value = row.values<Value>();
        for (const int x : row.columns) {
            if (const CellIndex cell{m_levels.finest() - level, z, y, x};
                !m_rule.accepts(*value, sums[x], cell)) {
                throwWrongValue(m_image, cell, *value, sums[x].mean());
            }
            ++value;
        }
    });
}

} // namespace apr
