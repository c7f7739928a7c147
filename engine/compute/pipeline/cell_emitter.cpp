#include "engine/compute/pipeline/cell_emitter.h"

#include "engine/compute/steps/step.h"

namespace apr {

CellEmitter::CellEmitter(Backend& backend, std::int64_t maxRows, std::size_t batchCells, VoxelType type)
    : m_backend(backend),
      m_batchCells(batchCells),
      m_rowEndMemory(backend.allocate((maxRows + 1) * sizeof(std::uint64_t))),
      m_columnMemory(backend.allocate(batchCells * sizeof(std::uint16_t))),
      m_valueMemory(backend.allocate(batchCells * bytesPerVoxel(type))) {
    const GridView<std::uint8_t> firstEntry{reinterpret_cast<std::uint8_t*>(m_rowEndMemory.get())};
    backend.run(Fill<std::uint8_t>{Box::whole({1, 1, sizeof(std::uint64_t)}), firstEntry, 0});
}

std::int64_t CellEmitter::maxRowsOf(const LevelPlan& plan, int regionRows) {
    std::int64_t rows = 0;
    for (int level = 0; level <= plan.levels.finest(); ++level) {
        const Shape grid = plan.levels.grid(level);
        rows += level <= plan.keptLevel ? std::int64_t{grid.z} * grid.y
                                        : std::int64_t{std::min(grid.z, plan.ringPlanes(level))} *
                                              divideUp(regionRows, plan.levels.cellSide(level));
    }
    return rows;
}

std::uint64_t* CellEmitter::backendRowEnds() const {
    return reinterpret_cast<std::uint64_t*>(m_rowEndMemory.get());
}

void CellEmitter::count(std::vector<CellRows> rows) {
    m_rows = std::move(rows);
    m_rowCount = 0;
    for (const CellRows& level : m_rows) {
        m_backend.run(CountCells{level, backendRowEnds() + 1 + m_rowCount});
        m_rowCount += level.rowCount();
    }
    if (m_rowCount > 0) {
        m_backend.run(AccumulateCounts{backendRowEnds() + 1, m_rowCount});
    }
}

std::vector<std::uint64_t> CellEmitter::fetchTotals() {
    std::vector<std::uint64_t> totals;
    std::int64_t endRow = 0;
    std::uint64_t end = 0;
    for (const CellRows& level : m_rows) {
        const std::uint64_t begin = end;
        endRow += level.rowCount();
        m_backend.download(backendRowEnds() + endRow, sizeof end, &end);
        totals.push_back(end - begin);
    }
    return totals;
}

std::span<const std::uint64_t> CellEmitter::fetchRowEnds() {
    m_rowEnds.resize(m_rowCount + 1);
    m_backend.download(backendRowEnds(), std::span(m_rowEnds).size_bytes(), m_rowEnds.data());
    return m_rowEnds;
}

void CellEmitter::write(std::span<const ValueSource> channels,
                        const std::function<void(const CellBatch&)>& take) {
    auto* const columns = reinterpret_cast<std::uint16_t*>(m_columnMemory.get());
    for (std::int64_t firstRow = 0; m_rowEnds[firstRow] < m_rowEnds.back();) {
        const std::uint64_t firstCell = m_rowEnds[firstRow];
        const std::int64_t endRow =
            std::ranges::upper_bound(m_rowEnds, firstCell + m_batchCells) - m_rowEnds.begin() - 1;
        for (int channel = 0; channel < std::ssize(channels); ++channel) {
            for (std::int64_t levelRow = 0; const CellRows& level : m_rows) {
                writeRows(level, levelRow, std::max(firstRow, levelRow),
                          std::min(endRow, levelRow + level.rowCount()), firstCell, channels[channel],
                          columns, m_valueMemory.get());
                levelRow += level.rowCount();
            }
            take({m_rowEnds[endRow] - firstCell, channel, columns, m_valueMemory.get()});
        }
        firstRow = endRow;
    }
}

void CellEmitter::writePart(const Box& voxels, const ValueSource& channel, std::uint16_t* columns,
                            std::byte* values) const {
    for (std::int64_t levelRow = 0; const CellRows& level : m_rows) {
        const auto beginningIn = [side = channel.sums->levels().cellSide(level.level)](Range range) {
            return Range{divideUp(range.begin, side), divideUp(range.end, side)};
        };
        const Range planes = beginningIn(voxels.z).clippedTo(level.box.z);
        const Range rows = beginningIn(voxels.y).clippedTo(level.box.y);
        for (int z = planes.begin; z < planes.end; ++z) {
            const std::int64_t first = levelRow + std::int64_t{z - level.box.z.begin} * level.box.y.size() +
                                       rows.begin - level.box.y.begin;
            writeRows(level, levelRow, first, first + rows.size(), 0, channel, columns, values);
        }
        levelRow += level.rowCount();
    }
}

void CellEmitter::writeRows(const CellRows& level, std::int64_t levelRow, std::int64_t firstRow,
                            std::int64_t endRow, std::uint64_t firstCell, const ValueSource& channel,
                            std::uint16_t* columns, std::byte* values) const {
    if (firstRow < endRow && m_rowEnds[firstRow] < m_rowEnds[endRow]) {
        visitVoxelType(channel.sums->type(), [&]<class Voxel>(Voxel) {
            m_backend.run(WriteCells<Voxel>{
                level, firstRow - levelRow, endRow - levelRow, backendRowEnds() + levelRow, firstCell,
                channel.sums->valuesOf<Voxel>(level.level, channel.rule), columns, values});
        });
    }
}

} // namespace apr
