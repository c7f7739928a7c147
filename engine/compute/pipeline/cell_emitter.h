#pragma once

#include "engine/compute/pipeline/value_stage.h"

namespace apr {

/// Cells in a backend's memory, valid until the callback returns.
struct CellBatch {
    std::size_t size;
    int channel;
    const std::uint16_t* columns;
    const std::byte* values;
};

/// The values of one channel.
struct ValueSource {
    const ValueStage* sums;
    ValueRule rule;
};

/// Lists the cells of final rows: the linear access structure, and the sampled values.
class CellEmitter {
public:
    /// Takes up to `maxRows` rows at a time, and writes up to `batchCells` cells, at least one row's, at
    /// once.
    CellEmitter(Backend& backend, std::int64_t maxRows, std::size_t batchCells, VoxelType type);

    /// An upper limit for the rows that StructureStage hands over at once, with regions of `regionRows`.
    [[nodiscard]] static std::int64_t maxRowsOf(const LevelPlan& plan, int regionRows);

    /// Starts counting.
    void count(std::vector<CellRows> rows);
    [[nodiscard]] const std::vector<CellRows>& rows() const { return m_rows; }

    /// The number of cells in each element of rows(), without fetching every row's.
    [[nodiscard]] std::vector<std::uint64_t> fetchTotals();
    /// Entry i is the number of cells in the first i rows.
    std::span<const std::uint64_t> fetchRowEnds();

    /// After fetchRowEnds(): hands over all cells in order, each batch once per channel.
    void write(std::span<const ValueSource> channels, const std::function<void(const CellBatch&)>& take);
    /// After fetchRowEnds(): writes the rows whose first voxel lies in `voxels` to their places in the
    /// backend's memory, which has room for all cells.
    void writePart(const Box& voxels, const ValueSource& channel, std::uint16_t* columns,
                   std::byte* values) const;

private:
    [[nodiscard]] std::uint64_t* backendRowEnds() const;
    /// Rows are counted over all levels, and `level` begins with row `levelRow`. The output begins with
    /// `firstCell`.
    void writeRows(const CellRows& level, std::int64_t levelRow, std::int64_t firstRow, std::int64_t endRow,
                   std::uint64_t firstCell, const ValueSource& channel, std::uint16_t* columns,
                   std::byte* values) const;

    Backend& m_backend;
    std::size_t m_batchCells;
    BackendMemory m_rowEndMemory;
    BackendMemory m_columnMemory;
    BackendMemory m_valueMemory;
    std::vector<CellRows> m_rows;
    std::int64_t m_rowCount = 0;
    std::vector<std::uint64_t> m_rowEnds;
};

} // namespace apr
