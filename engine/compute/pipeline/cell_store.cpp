#include "engine/compute/pipeline/cell_store.h"

#include <tuple>

namespace apr {
namespace {

/// A box that holds the first voxel of each row, of which there is at least one.
Box voxelsOf(std::span<const CellRows> rows, const Levels& levels) {
    std::optional<Box> all;
    for (const CellRows& level : rows) {
        const auto firstVoxels = [side = levels.cellSide(level.level)](Range cells) {
            return Range{cells.begin * side, (cells.end - 1) * side + 1};
        };
        const Box own{firstVoxels(level.box.z), firstVoxels(level.box.y), {0, levels.voxels().x}};
        all = hull(own, all.value_or(own));
    }
    return all.value_or(Box{});
}

} // namespace

CellStore::CellStore(const std::shared_ptr<SpoolSpace>& space, VoxelType type, int channelCount)
    : m_space(space),
      m_valueBytes(bytesPerVoxel(type)),
      m_rowEnds(space),
      m_columns(space),
      m_values(channelCount, Spool(space)) {}

std::size_t CellStore::append(Backend& backend, std::span<const std::shared_ptr<CellStore>> stores,
                              std::span<CellEmitter> emitters, std::span<const ValueSource> channels) {
    std::size_t bytes = 0;
    std::vector<Room> rooms(stores.size());
    std::optional<Box> voxels;
    for (std::size_t index = 0; index < stores.size(); ++index) {
        CellStore& store = *stores[index];
        const std::uint64_t rowsBefore = store.m_rowCount;
        const std::size_t cells = store.appendRows(emitters[index]);
        // The CPU writes in place, which saves a copy.
        if (!backend.isGpu() && cells > 0) {
            rooms[index] = store.appendRoom(cells);
        }
        if (rooms[index].columns == nullptr) {
            store.appendCopies(backend, emitters[index], channels);
        } else {
            const Box own = voxelsOf(emitters[index].rows(), channels.front().sums->levels());
            voxels = hull(own, voxels.value_or(own));
        }
        bytes +=
            (store.m_rowCount - rowsBefore) * sizeof(std::uint64_t) +
            (store.isOnCard() ? 0 : cells * (sizeof(std::uint16_t) + channels.size() * store.m_valueBytes));
    }
    if (!voxels) {
        return bytes;
    }
    // The two finest levels and the tree all read the same voxels.
    backend.runInParts(cellsCovering(*voxels, 2), [&](const Box& cells) {
        const Box part{{2 * cells.z.begin, 2 * cells.z.end}, {2 * cells.y.begin, 2 * cells.y.end}, voxels->x};
        for (std::size_t channel = 0; channel < channels.size(); ++channel) {
            for (std::size_t index = 0; index < stores.size(); ++index) {
                if (const Room& room = rooms[index]; room.columns != nullptr) {
                    emitters[index].writePart(part, channels[channel], room.columns,
                                              room.valuesOfChannel[channel]);
                }
            }
        }
    });
    return bytes;
}

std::size_t CellStore::appendRows(CellEmitter& emitter) {
    const std::span<const std::uint64_t> ends = emitter.fetchRowEnds();
    std::size_t row = 0;
    for (const CellRows& rows : emitter.rows()) {
        const std::size_t rowsInPlane = rows.box.y.size();
        for (int z = rows.box.z.begin; z < rows.box.z.end; ++z, row += rowsInPlane) {
            m_runs.push_back({rows.level,
                              z,
                              rows.box.y.begin,
                              {rowsInPlane, m_rowCount + row},
                              {ends[row + rowsInPlane] - ends[row], m_cellCount + ends[row]}});
        }
    }
    constexpr std::size_t endBytes = sizeof(std::uint64_t);
    m_rowEnds.append(row * endBytes, [&](std::size_t offset, std::span<std::byte> part) {
        std::ranges::transform(ends.subspan(1 + offset / endBytes, part.size() / endBytes),
                               reinterpret_cast<std::uint64_t*>(part.data()),
                               [this](std::uint64_t end) { return m_cellCount + end; });
    });
    m_rowCount += row;
    m_cellCount += ends.back();
    return ends.back();
}

CellStore::Room CellStore::appendRoom(std::size_t cells) {
    const std::size_t padded = roundUp(cells, alignof(std::uint64_t));
    std::byte* const columns =
        m_space->tryTake(padded * (sizeof(std::uint16_t) + m_values.size() * m_valueBytes));
    if (columns == nullptr) {
        return {};
    }
    Room room{reinterpret_cast<std::uint16_t*>(columns), {}};
    m_columns.add({cells * sizeof(std::uint16_t), columns});
    for (std::size_t channel = 0; channel < m_values.size(); ++channel) {
        room.valuesOfChannel.push_back(columns + padded * (sizeof(std::uint16_t) + channel * m_valueBytes));
        m_values[channel].add({cells * m_valueBytes, room.valuesOfChannel.back()});
    }
    return room;
}

void CellStore::appendCopies(Backend& backend, CellEmitter& emitter, std::span<const ValueSource> channels) {
    emitter.write(channels, [&](const CellBatch& batch) {
        if (batch.channel == 0) {
            m_columns.append(backend, batch.columns, batch.size * sizeof(std::uint16_t));
        }
        m_values[batch.channel].append(backend, batch.values, batch.size * m_valueBytes);
    });
}

void CellStore::seal() {
    std::ranges::sort(m_runs, {}, [](const Run& run) { return std::tuple(run.level, run.z, run.y); });
    std::uint64_t rows = 0;
    std::uint64_t cells = 0;
    for (Run& run : m_runs) {
        run.rows.firstListed = std::exchange(rows, rows + run.rows.size);
        run.cells.firstListed = std::exchange(cells, cells + run.cells.size);
    }
}

template <class Visit>
void CellStore::forEachPart(Interval Run::* items, std::uint64_t first, std::size_t count,
                            const Visit& visit) const {
    const auto listedEnd = [items](const Run& run) { return (run.*items).firstListed + (run.*items).size; };
    auto run = std::ranges::upper_bound(m_runs, first, {}, listedEnd);
    for (std::size_t done = 0; done < count; ++run) {
        const Interval& interval = (*run).*items;
        const std::uint64_t skipped = first + done - interval.firstListed;
        const std::size_t part = std::min<std::uint64_t>(interval.size - skipped, count - done);
        visit(*run, interval.firstSpooled + skipped, done, part);
        done += part;
    }
}

void CellStore::readRowEnds(std::uint64_t first, std::span<std::uint64_t> out) const {
    if (out.empty()) {
        return;
    }
    if (first == 0) {
        out.front() = 0;
        out = out.subspan(1);
        first = 1;
    }
    forEachPart(&Run::rows, first - 1, out.size(),
                [&](const Run& run, std::uint64_t spooled, std::size_t offset, std::size_t count) {
                    const std::span<std::uint64_t> ends = out.subspan(offset, count);
                    m_rowEnds.read(spooled * sizeof(std::uint64_t), std::as_writable_bytes(ends));
                    for (std::uint64_t& end : ends) {
                        end = end - run.cells.firstSpooled + run.cells.firstListed;
                    }
                });
}

void CellStore::readCells(const Spool& spool, std::size_t itemBytes, std::uint64_t first,
                          std::span<std::byte> out) const {
    forEachPart(&Run::cells, first, out.size() / itemBytes,
                [&](const Run&, std::uint64_t spooled, std::size_t offset, std::size_t count) {
                    spool.read(spooled * itemBytes, out.subspan(offset * itemBytes, count * itemBytes));
                });
}

void CellStore::gatherOnCard(std::optional<int> channel, std::uint64_t first, std::size_t count,
                             std::byte* out) const {
    const Spool& spool = channel ? m_values[*channel] : m_columns;
    const std::size_t itemBytes = channel ? m_valueBytes : sizeof(std::uint16_t);
    forEachPart(&Run::cells, first, count,
                [&](const Run&, std::uint64_t spooled, std::size_t offset, std::size_t part) {
                    spool.gatherOnCard(spooled * itemBytes, {out + offset * itemBytes, part * itemBytes});
                });
}

void CellStore::readColumns(std::uint64_t first, std::span<std::uint16_t> out) const {
    readCells(m_columns, sizeof(std::uint16_t), first, std::as_writable_bytes(out));
}

void CellStore::readValues(int channel, std::uint64_t first, std::span<std::byte> out) const {
    readCells(m_values[channel], m_valueBytes, first, out);
}

} // namespace apr
