#include "engine/tuning/cache/crop_cells.h"

namespace apr {
namespace {

constexpr std::size_t batchCells = std::size_t{1} << 19;

/// Rows `first` up to `end` of `rows`, as boxes: part of a plane, whole planes, part of a plane.
std::vector<CellRows> rowsBetween(const CellRows& rows, std::int64_t first, std::int64_t end) {
    const int perPlane = rows.box.y.size();
    std::vector<CellRows> parts;
    while (first < end) {
        const int z = rows.planeOf(first);
        const int y = rows.rowOf(first);
        const auto planes = static_cast<int>(y == rows.box.y.begin ? (end - first) / perPlane : 0);
        CellRows& part = parts.emplace_back(rows);
        part.box.z = {z, z + std::max(planes, 1)};
        part.box.y = {y, static_cast<int>(std::min<std::int64_t>(rows.box.y.end, y + end - first))};
        first += part.rowCount();
    }
    return parts;
}

} // namespace

CropCells::CropCells(StackInput& input, std::span<CachedCrop* const> crops, const Recipe& recipe,
                     CellKind kind, const RunControl& control)
    : m_input(input), m_valueType(recipe.valueType(input.type())) {
    std::int64_t rowCount = 0;
    for (CachedCrop* crop : crops) {
        const auto& structure = m_structures.emplace_back(crop->structure(recipe, control));
        std::vector<ValueSource> values;
        for (int channel = 0; channel < input.channelCount(); ++channel) {
            values.push_back({&crop->values(channel, control), recipe.valueRule(channel)});
        }
        for (const CellRows& rows : kind == CellKind::Tree ? structure->treeRows : structure->particleRows) {
            m_runs.push_back({crop, values, rows, rowCount});
            rowCount += rows.rowCount();
        }
    }
    std::vector<CellRows> allRows;
    for (const Run& run : m_runs) {
        allRows.push_back(run.rows);
    }
    m_emitter.emplace(input.backend(), rowCount, batchCells, m_valueType);
    m_emitter->count(std::move(allRows));
    const auto rowEnds = m_emitter->fetchRowEnds();
    m_rowEnds.assign(rowEnds.begin(), rowEnds.end());
}

std::int64_t CropCells::rowOf(std::uint64_t cell) const {
    return std::ranges::upper_bound(m_rowEnds, cell) - m_rowEnds.begin() - 1;
}

const CropCells::Run& CropCells::runOf(std::int64_t row) const {
    return *(std::ranges::upper_bound(m_runs, row, {}, &Run::firstRow) - 1);
}

CropCells::Place CropCells::placeOf(std::uint64_t cell) const {
    const std::int64_t row = rowOf(cell);
    const Run& run = runOf(row);
    return {run.crop, run.rows.level, run.rows.planeOf(row - run.firstRow),
            run.rows.rowOf(row - run.firstRow)};
}

void CropCells::readRowEnds(std::uint64_t first, std::span<std::uint64_t> out) const {
    std::ranges::copy(std::span(m_rowEnds).subspan(first, out.size()), out.begin());
}

void CropCells::readColumns(std::uint64_t first, std::span<std::uint16_t> out) const {
    read({}, first, std::as_writable_bytes(out));
}

void CropCells::readValues(int channel, std::uint64_t first, std::span<std::byte> out) const {
    read(channel, first, out);
}

void CropCells::read(std::optional<int> channel, std::uint64_t first, std::span<std::byte> out) const {
    const std::size_t itemBytes = channel ? bytesPerVoxel(m_valueType) : sizeof(std::uint16_t);
    const std::uint64_t end = first + out.size() / itemBytes;
    std::uint64_t listed = 0;
    const auto take = [&](const CellBatch& batch) {
        const std::uint64_t from = std::max(listed, first);
        const std::uint64_t to = std::min(listed + batch.size, end);
        const auto* items = channel ? batch.values : reinterpret_cast<const std::byte*>(batch.columns);
        if (from < to) {
            m_input.backend().download(items + (from - listed) * itemBytes, (to - from) * itemBytes,
                                       &out[(from - first) * itemBytes]);
        }
        listed += batch.size;
    };
    m_input.useBackendFromTask([&] {
        for (std::uint64_t next = first; next < end; next = listed) {
            const std::int64_t row = rowOf(next);
            const Run& run = runOf(row);
            const std::int64_t endRow = std::min(rowOf(end - 1) + 1 - run.firstRow, run.rows.rowCount());
            listed = m_rowEnds[row];
            m_emitter->count(rowsBetween(run.rows, row - run.firstRow, endRow));
            m_emitter->fetchRowEnds();
            m_emitter->write({&run.values[channel.value_or(0)], 1}, take);
        }
    });
}

} // namespace apr
