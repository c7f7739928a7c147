#include "engine/formats/apr/row_reader.h"

#include "engine/formats/apr/apr_file_error.h"
#include "engine/formats/apr/cell_grid.h"
#include "engine/formats/apr/gaps.h"
#include "engine/formats/apr/layout.h"

namespace apr {
namespace {

/// Never shrinks, since growing again would fill the items anew.
template <class Item>
std::span<Item> roomFor(std::size_t count, std::vector<Item>& items) {
    items.resize(std::max(items.size(), count + gapSlackBytes));
    return {items.data(), count};
}

} // namespace

std::vector<LevelRows> levelRowsOf(const Levels& levels) {
    constexpr int cellsPerBand = 1 << 20;
    std::vector<LevelRows> bands;
    for (int level = 1; level <= levels.finest(); ++level) {
        const Shape grid = levels.grid(level);
        for (int z = 0; z < grid.z; ++z) {
            for (const Range y : cutAtMultiples({0, grid.y}, cellsPerBand / grid.x)) {
                bands.push_back({level, z, y});
            }
        }
    }
    return bands;
}

RowReader::RowReader(const ParticleSet& set, bool tree, std::optional<int> channel,
                     const std::string& fileName)
    : m_cells(tree ? *set.tree : *set.particles),
      m_levels(set.shape),
      m_tree(tree),
      m_channel(channel),
      m_valueBytes(channel ? bytesPerVoxel(set.type) : 0),
      m_fileName(fileName) {}

void RowReader::load(int level, int z, Range y) {
    loadValues(level, z, y);
    if (const std::uint64_t count = m_rowEnds.back() - m_rowEnds.front(); count > 0) {
        m_cells.readColumns(m_rowEnds.front(), roomFor(count, m_columns));
        requireOrder(columnsAreSound(m_levels.grid(level).x), level);
    }
}

CellInterval RowReader::locate(int level, int z, Range y) {
    const Shape grid = m_levels.grid(level);
    m_rows = y;
    m_rowEnds.resize(y.size() + 1);
    m_cells.readRowEnds(layout::firstRow(m_levels, level, m_tree) + std::int64_t{z} * grid.y + y.begin,
                        m_rowEnds);
    requireOrder(rowEndsAreSound(m_rowEnds, grid.x, m_cells), level);
    return {m_rowEnds.front(), m_rowEnds.back()};
}

void RowReader::loadValues(int level, int z, Range y) {
    const auto [begin, end] = locate(level, z, y);
    const std::span values = roomFor((end - begin) * m_valueBytes, m_values);
    if (m_channel && !values.empty()) {
        m_cells.readValues(*m_channel, begin, values);
    }
}

void RowReader::requireOrder(bool sound, int level) const {
    if (!sound) {
        throwOutOfOrder(m_fileName, level);
    }
}

std::span<const std::byte> RowReader::valuesOf(int y) const {
    const std::uint64_t* ends = &m_rowEnds[y - m_rows.begin];
    return {m_values.data() + (ends[0] - m_rowEnds.front()) * m_valueBytes,
            (ends[1] - ends[0]) * m_valueBytes};
}

bool rowEndsAreSound(std::span<const std::uint64_t> ends, int width, const CellList& cells) {
    const auto isUnsound = [width](std::uint64_t begin, std::uint64_t end) {
        return end < begin || end - begin > static_cast<std::uint64_t>(width);
    };
    return std::ranges::adjacent_find(ends, isUnsound) == ends.end() && ends.back() <= cells.size();
}

bool RowReader::columnsAreSound(int width) const {
    std::uint16_t faults = 0;
    for (int y = m_rows.begin; y < m_rows.end; ++y) {
        const std::span<const std::uint16_t> columns = row(y).columns;
        for (std::size_t i = 1; i < columns.size(); ++i) {
            faults |= columns[i] <= columns[i - 1] ? 1 : 0;
        }
        faults |= !columns.empty() && columns.back() >= width ? 1 : 0;
    }
    return faults == 0;
}

RowReader::Row RowReader::row(int y) const {
    const std::size_t begin = m_rowEnds[y - m_rows.begin] - m_rowEnds.front();
    const std::size_t end = m_rowEnds[y - m_rows.begin + 1] - m_rowEnds.front();
    return {{m_columns.data() + begin, end - begin}, m_values.data() + begin * m_valueBytes};
}

RowReader::Row RowReader::row(int y, Range x) const {
    const Row whole = row(y);
    if (whole.columns.empty() || (x.contains(whole.columns.front()) && x.contains(whole.columns.back()))) {
        return whole;
    }
    const auto begin = std::ranges::lower_bound(whole.columns, x.begin);
    const auto end = std::lower_bound(begin, whole.columns.end(), x.end);
    return {{begin, end}, whole.valueBytes + (begin - whole.columns.begin()) * m_valueBytes};
}

} // namespace apr
