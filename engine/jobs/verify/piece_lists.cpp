#include "engine/jobs/verify/piece_lists.h"

#include "engine/formats/apr/apr_file_error.h"
#include "engine/formats/apr/cell_grid.h"
#include "engine/formats/apr/layout.h"
#include "engine/formats/apr/row_reader.h"

#include <tbb/parallel_for_each.h>

#include <cstring>

namespace apr {
namespace {

constexpr std::size_t alignment = 64;

} // namespace

void throwFault(const StoredImage& image, Fault::Kind kind, const CellIndex& cell, double value,
                double mean) {
    const int level = Levels(image.particles.shape).finest() - cell.shift;
    switch (kind) {
    case Fault::WrongValue:
        throwWrongValue(image, cell, value, mean);
    case Fault::OutOfOrder:
        throwOutOfOrder(image.fileName, level);
    case Fault::TreeDisagrees:
        throwTreeDisagrees(image.fileName, level);
    case Fault::Overlap:
        throwOverlap(image.fileName, level);
    default:
        throwUncovered(image.fileName);
    }
}

Shape mostCellsOfPiece(Shape piece, Shape whole, int shift) {
    const auto along = [shift](int length, int limit) {
        return std::min(divideUp(length, 1 << shift) + (shift > blockShift ? 1 : 0),
                        divideUp(limit, 1 << shift));
    };
    return {along(piece.z, whole.z), along(piece.y, whole.y), along(piece.x, whole.x)};
}

PieceLists::PieceLists(Backend& backend, const StoredImage& image, Shape largestPiece)
    : m_backend(backend), m_image(image), m_levels(image.particles.shape) {
    std::size_t bytes = alignment;
    for (int level = 0; level <= m_levels.finest(); ++level) {
        m_lists.push_back({level > 0 ? image.particles.particles.get() : nullptr, level, false});
        m_lists.push_back({level < m_levels.finest() ? image.particles.tree.get() : nullptr, level, true});
        const Shape cells = mostCellsOfPiece(largestPiece, m_levels.voxels(), m_levels.finest() - level);
        m_mostStarts += 2 * (static_cast<std::size_t>(cells.z) * cells.y + 1);
        bytes +=
            cells.count() * (sizeof(std::uint16_t) + bytesPerVoxel(image.particles.type)) + 4 * alignment;
    }
    m_memory = backend.allocate(bytes + m_mostStarts * sizeof(int));
}

void PieceLists::readStarts(List& list) const {
    const Box& box = list.rows.box;
    const Shape grid = m_levels.grid(list.level);
    const int planesAtOnce = box.y.size() == grid.y ? box.z.size() : 1;
    std::vector<std::uint64_t> ends(planesAtOnce * box.y.size() + 1);
    int* start = list.starts.data();
    *start = 0;
    list.intervals.clear();
    for (int z = box.z.begin; z < box.z.end; z += planesAtOnce) {
        list.cells->readRowEnds(layout::firstRow(m_levels, list.level, list.isTree) +
                                    std::int64_t{z} * grid.y + box.y.begin,
                                ends);
        if (!rowEndsAreSound(ends, grid.x, *list.cells)) {
            throwFault(m_image, Fault::OutOfOrder, {m_levels.finest() - list.level, z, 0, 0});
        }
        for (std::size_t row = 1; row < ends.size(); ++row, ++start) {
            start[1] = start[0] + static_cast<int>(ends[row] - ends[row - 1]);
        }
        list.intervals.push_back({ends.front(), ends.back()});
    }
}

const std::byte* PieceLists::addLoads(std::span<const Interval> intervals, std::size_t itemBytes,
                                      const std::function<void(std::uint64_t, std::span<std::byte>)>& read) {
    // Cut at multiples, our own chunks are decoded whole and once.
    const std::uint64_t mostItems = ByteLoad::mostBytes / itemBytes;
    std::byte* const first = m_unused;
    std::byte* next = first;
    for (const Interval& interval : intervals) {
        for (std::uint64_t begin = interval.begin, end = 0; begin < interval.end; begin = end) {
            end = std::min(interval.end, (begin / mostItems + 1) * mostItems);
            m_loads.push_back({next, (end - begin) * itemBytes, std::bind_front(read, begin)});
            next += m_loads.back().bytes;
        }
    }
    m_unused += roundUp<std::size_t>(next - first, alignment);
    return first;
}

void PieceLists::load(const Box& piece) {
    m_starts.resize(m_mostStarts);
    std::span<int> unusedStarts = m_starts;
    std::vector<List*> present;
    for (List& list : m_lists) {
        list.rows = {coarsened(piece, m_levels.finest() - list.level)};
        if (list.cells != nullptr) {
            list.rows.starts =
                reinterpret_cast<int*>(m_memory.get()) + (unusedStarts.data() - m_starts.data());
            list.starts = unusedStarts.first(list.rows.box.z.size() * list.rows.box.y.size() + 1);
            unusedStarts = unusedStarts.subspan(list.starts.size());
            present.push_back(&list);
        }
    }
    tbb::parallel_for_each(present, [this](List* list) { readStarts(*list); });

    m_loads.clear();
    m_unused = m_memory.get();
    addLoads(std::array{Interval{0, m_starts.size() - unusedStarts.size()}}, sizeof(int),
             [this](std::uint64_t first, std::span<std::byte> out) {
                 std::memcpy(out.data(), &m_starts[first], out.size());
             });
    std::vector<std::int64_t> listedOnLevel(m_levels.finest() + 1);
    for (List* list : present) {
        // There is room for each cell once.
        if ((listedOnLevel[list->level] += list->starts.back()) > list->rows.box.shape().count()) {
            throwFault(m_image, Fault::TreeDisagrees, {m_levels.finest() - list->level, 0, 0, 0});
        }
        const CellList* cells = list->cells;
        list->rows.columns = reinterpret_cast<const std::uint16_t*>(addLoads(
            list->intervals, sizeof(std::uint16_t), [cells](std::uint64_t first, std::span<std::byte> out) {
                cells->readColumns(first, {reinterpret_cast<std::uint16_t*>(out.data()),
                                           out.size() / sizeof(std::uint16_t)});
            }));
        if (!list->isTree || m_image.treeHasValues()) {
            list->rows.type = m_image.particles.type;
            list->rows.values = addLoads(list->intervals, bytesPerVoxel(list->rows.type),
                                         std::bind_front(&CellList::readValues, cells, 0));
        }
    }
    m_backend.loadBytes(m_loads);
    m_backend.awaitLoads();
}

} // namespace apr
