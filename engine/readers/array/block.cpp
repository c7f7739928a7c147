#include "engine/readers/array/block.h"

#include "engine/readers/array/byte_swap.h"
#include "engine/readers/read_failure.h"

#include <algorithm>
#include <array>

namespace apr::readers {
namespace {

/// Small enough that what was read is still in the processor's cache when it is converted.
constexpr std::int64_t pieceBytes = 128 << 10;
/// Reading a gap of this size costs about as much as another system call.
constexpr std::int64_t skipBytes = 4 << 10;

struct Loop {
    std::int64_t count = 1;
    std::int64_t inStride = 0;
    std::int64_t outStride = 0;
};

/// A region as three nested loops in storage order, with packed axes joined.
struct Walk {
    std::int64_t first = 0;
    Loop outer;
    Loop middle;
    Loop inner;
};

Walk planWalk(const Index& strideBytes, ElementType type, const Region& region) {
    Walk walk;
    std::vector<Loop> loops;
    for (std::size_t axis = 0; axis < strideBytes.size(); ++axis) {
        const AxisRange& range = region.axes[axis];
        walk.first += range.begin * strideBytes[axis];
        if (range.count > 1) {
            loops.push_back({range.count, strideBytes[axis], range.outStride});
        }
    }
    std::ranges::sort(loops, {}, [](const Loop& loop) { return std::pair(loop.inStride, loop.outStride); });
    const std::array slots{&walk.inner, &walk.middle, &walk.outer};
    walk.inner = {1, type.bytes, static_cast<std::int64_t>(bytesPerVoxel(type.voxelType()))};
    std::size_t used = 0;
    for (const Loop& loop : loops) {
        Loop& last = *slots[used];
        if (loop.inStride == last.count * last.inStride && loop.outStride == last.count * last.outStride) {
            last.count *= loop.count;
        } else {
            *slots.at(last.count == 1 ? used : ++used) = loop;
        }
    }
    return walk;
}

bool isPackedVoxels(const Loop& loop, ElementType type) {
    return type.isVoxelType() && loop.inStride == type.bytes && loop.outStride == type.bytes;
}

void readVoxels(const InputFile& file, std::uint64_t offset, ElementType type, std::span<std::byte> out) {
    if (!type.needsSwap()) {
        file.read(offset, out);
        return;
    }
    for (std::size_t done = 0; done < out.size(); done += pieceBytes) {
        const auto piece = out.subspan(done, std::min<std::size_t>(pieceBytes, out.size() - done));
        file.read(offset + done, piece);
        swapBytes(piece, type.bytes);
    }
}

/// How many turns of `loop` to read at once, if each needs `spanBytes` from the file.
std::int64_t turnsPerRead(const Loop& loop, std::int64_t spanBytes) {
    if (loop.count == 1 || loop.inStride - spanBytes > skipBytes) {
        return 1;
    }
    return std::clamp<std::int64_t>(pieceBytes / loop.inStride, 1, loop.count);
}

/// Reads the middle and inner loops through a small buffer.
void readRows(const InputFile& file, std::uint64_t offset, ElementType type, const Walk& walk,
              std::byte* out) {
    const Loop& rows = walk.middle;
    const Loop& items = walk.inner;
    const auto spanOf = [&](std::int64_t rowCount, std::int64_t itemCount) {
        return (rowCount - 1) * rows.inStride + (itemCount - 1) * items.inStride + type.bytes;
    };
    const std::int64_t itemStep = turnsPerRead(items, type.bytes);
    const std::int64_t rowStep = itemStep == items.count ? turnsPerRead(rows, spanOf(1, items.count)) : 1;
    const bool direct = rowStep == 1 && isPackedVoxels(items, type);
    const Bytes buffer(direct ? 0 : spanOf(rowStep, itemStep));
    for (std::int64_t row = 0; row < rows.count; row += rowStep) {
        const std::uint64_t rowOffset = offset + row * rows.inStride;
        if (direct) {
            readVoxels(file, rowOffset, type,
                       std::span(out + row * rows.outStride, items.count * type.bytes));
            continue;
        }
        const std::int64_t rowCount = std::min(rowStep, rows.count - row);
        for (std::int64_t item = 0; item < items.count; item += itemStep) {
            const std::int64_t itemCount = std::min(itemStep, items.count - item);
            file.read(rowOffset + item * items.inStride, buffer.span().first(spanOf(rowCount, itemCount)));
            for (std::int64_t i = 0; i < rowCount; ++i) {
                convertElements(type, buffer.data() + i * rows.inStride, items.inStride,
                                out + (row + i) * rows.outStride + item * items.outStride, items.outStride,
                                itemCount);
            }
        }
    }
}

} // namespace

Bytes readBytes(const InputFile& file, std::uint64_t offset, std::uint64_t count) {
    if (!file.holds(offset, count)) {
        fail("the file is truncated: it ends before its image data does");
    }
    Bytes bytes(count);
    file.read(offset, bytes.span());
    return bytes;
}

Block::Block(const Index& shape, ElementType type, const Index& order)
    : m_type(type), m_strideBytes(shape.size()), m_bytes(type.bytes) {
    for (std::size_t i = shape.size(); i-- > 0;) {
        const std::size_t axis = order.empty() ? i : order[i];
        m_strideBytes[axis] = m_bytes;
        m_bytes = product(std::array{m_bytes, shape[axis]});
    }
}

void Block::copy(const std::byte* elements, const Region& region) const {
    const auto [first, outer, middle, inner] = planWalk(m_strideBytes, m_type, region);
    for (std::int64_t i = 0; i < outer.count; ++i) {
        for (std::int64_t j = 0; j < middle.count; ++j) {
            convertElements(m_type, elements + first + i * outer.inStride + j * middle.inStride,
                            inner.inStride, region.out + i * outer.outStride + j * middle.outStride,
                            inner.outStride, inner.count);
        }
    }
}

void Block::read(const InputFile& file, std::uint64_t offset, const Region& region) const {
    const Walk walk = planWalk(m_strideBytes, m_type, region);
    for (std::int64_t i = 0; i < walk.outer.count; ++i) {
        readRows(file, offset + walk.first + i * walk.outer.inStride, m_type, walk,
                 region.out + i * walk.outer.outStride);
    }
}

void Block::fill(const std::byte* element, const Region& region) const {
    Block constant = *this;
    std::ranges::fill(constant.m_strideBytes, 0);
    constant.copy(element, region);
}

bool Block::equalsOutput(const Region& region) const {
    const Loop inner = planWalk(m_strideBytes, m_type, region).inner;
    return isPackedVoxels(inner, m_type) && !m_type.needsSwap() && inner.count * m_type.bytes == m_bytes;
}

} // namespace apr::readers
