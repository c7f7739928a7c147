#include "engine/formats/readers/array/packed_array.h"

#include "engine/formats/readers/array/element_type.h"
#include "engine/formats/readers/array/narrowing_tally.h"
#include "engine/formats/readers/read_failure.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

namespace apr::readers {
namespace {

/// Reading a gap of this size costs about as much as another system call.
constexpr std::int64_t skipBytes = 4 << 10;

/// A region as three nested loops in storage order, with packed axes joined.
struct Walk {
    std::int64_t first = 0;
    Loop outer;
    Loop middle;
    Loop inner;

    [[nodiscard]] Loop& slowest() { return outer.count > 1 ? outer : middle.count > 1 ? middle : inner; }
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
    return type.isVoxelType() && !type.needsSwap() && loop.inStride == type.bytes &&
           loop.outStride == type.bytes;
}

void copyWalk(ElementType type, const std::byte* in, const Walk& walk, std::byte* out) {
    NarrowingTally* const tally =
        NarrowingTally::isNeededFor(type) ? NarrowingTally::Scope::current() : nullptr;
    for (std::int64_t i = 0; i < walk.outer.count; ++i) {
        convertRows(type, in + i * walk.outer.inStride, out + i * walk.outer.outStride, walk.middle,
                    walk.inner);
        if (tally != nullptr) {
            tally->add(type, in + i * walk.outer.inStride, walk.middle, walk.inner);
        }
    }
}

/// From a walk's first byte to its last; empty if it has gaps that are not worth reading.
std::optional<std::int64_t> denseSpan(const Walk& walk, ElementType type) {
    std::int64_t span = type.bytes;
    for (const Loop& loop : {walk.inner, walk.middle, walk.outer}) {
        if (loop.count > 1 && loop.inStride - span > skipBytes) {
            return std::nullopt;
        }
        span += (loop.count - 1) * loop.inStride;
    }
    return span;
}

/// Cuts the walk along its slowest loop until its pieces fit `buffer`, or need none.
void readWalk(const InputFile& file, std::uint64_t offset, ElementType type, Walk walk, std::byte* out,
              Bytes& buffer) {
    Loop& slowest = walk.slowest();
    const std::optional<std::int64_t> span = denseSpan(walk, type);
    if (&slowest == &walk.inner && isPackedVoxels(slowest, type)) {
        file.read(offset, std::span(out, *span));
    } else if (span && *span <= PackedArray::pieceBytes) {
        if (std::cmp_less(buffer.size(), *span)) {
            buffer = Bytes(*span);
        }
        file.read(offset, buffer.span().first(*span));
        copyWalk(type, buffer.data(), walk, out);
    } else {
        const Loop whole = slowest;
        const std::int64_t step =
            span ? std::max<std::int64_t>(1, PackedArray::pieceBytes / whole.inStride) : 1;
        for (std::int64_t i = 0; i < whole.count; i += step) {
            slowest.count = std::min(step, whole.count - i);
            readWalk(file, offset + i * whole.inStride, type, walk, out + i * whole.outStride, buffer);
        }
    }
}

void prefetchWalk(Prefetcher& file, std::uint64_t offset, ElementType type, Walk walk) {
    if (const std::optional<std::int64_t> span = denseSpan(walk, type)) {
        file.add(offset, *span);
        return;
    }
    const Loop whole = std::exchange(walk.slowest(), {1, 0, 0});
    for (std::int64_t i = 0; i < whole.count; ++i) {
        prefetchWalk(file, offset + i * whole.inStride, type, walk);
    }
}

} // namespace

void Prefetcher::add(std::uint64_t offset, std::uint64_t bytes) {
    if (offset < m_end || offset - m_end > skipBytes || m_begin == m_end) {
        m_file->prefetch(m_begin, m_end - m_begin);
        m_begin = offset;
    }
    m_end = offset + bytes;
}

Bytes readBytes(const InputFile& file, std::uint64_t offset, std::uint64_t count) {
    if (!file.holds(offset, count)) {
        fail("the file is truncated: it ends before its image data does");
    }
    Bytes bytes(count);
    file.read(offset, bytes.span());
    return bytes;
}

PackedArray::PackedArray(const Index& shape, ElementType type, const Index& order)
    : m_type(type), m_strideBytes(shape.size()), m_bytes(type.bytes) {
    for (std::size_t i = shape.size(); i-- > 0;) {
        const std::size_t axis = order.empty() ? i : order[i];
        m_strideBytes[axis] = m_bytes;
        m_bytes = product(std::array{m_bytes, shape[axis]});
    }
}

PackedArray PackedArray::withStrides(Index strideBytes, ElementType type, std::int64_t bytes) {
    PackedArray array({}, type);
    array.m_strideBytes = std::move(strideBytes);
    array.m_bytes = bytes;
    return array;
}

void PackedArray::copy(const std::byte* elements, const Region& region) const {
    if (region.isPrefetch()) {
        return;
    }
    const Walk walk = planWalk(m_strideBytes, m_type, region);
    copyWalk(m_type, elements + walk.first, walk, region.out);
}

void PackedArray::read(const InputFile& file, std::uint64_t offset, const Region& region) const {
    if (region.isPrefetch()) {
        Prefetcher prefetcher(file);
        prefetch(prefetcher, offset, region);
        return;
    }
    const Walk walk = planWalk(m_strideBytes, m_type, region);
    Bytes buffer;
    readWalk(file, offset + walk.first, m_type, walk, region.out, buffer);
}

void PackedArray::prefetch(Prefetcher& file, std::uint64_t offset, const Region& region) const {
    const Walk walk = planWalk(m_strideBytes, m_type, region);
    prefetchWalk(file, offset + walk.first, m_type, walk);
}

void PackedArray::fill(const std::byte* element, const Region& region) const {
    PackedArray constant = *this;
    std::ranges::fill(constant.m_strideBytes, 0);
    constant.copy(element, region);
}

void PackedArray::fillWithZeros(const Region& region) const {
    constexpr std::uint64_t zero = 0;
    fill(reinterpret_cast<const std::byte*>(&zero), region);
}

bool PackedArray::equalsOutput(const Region& region) const {
    const Loop inner = planWalk(m_strideBytes, m_type, region).inner;
    return isPackedVoxels(inner, m_type) && inner.count * m_type.bytes == m_bytes;
}

void RawChunks::read(std::uint64_t offset, const ChunkPart& part) {
    if (part.region.isPrefetch()) {
        m_packed->prefetch(m_prefetcher, offset, part.region);
        return;
    }
    const std::int64_t bytes = m_packed->bytes();
    if (!part.isWhole() || bytes > PackedArray::pieceBytes / 2) {
        m_packed->read(*m_file, offset, part.region);
        return;
    }
    const std::int64_t waitingBytes = std::ssize(m_waiting) * bytes;
    if (offset != m_firstOffset + waitingBytes || waitingBytes + bytes > PackedArray::pieceBytes) {
        finish();
    }
    m_firstOffset = m_waiting.empty() ? offset : m_firstOffset;
    m_waiting.push_back(part.region);
}

void RawChunks::finish() {
    if (m_waiting.empty()) {
        return;
    }
    const Bytes elements = readBytes(*m_file, m_firstOffset, m_waiting.size() * m_packed->bytes());
    for (std::size_t i = 0; i < m_waiting.size(); ++i) {
        m_packed->copy(elements.data() + i * m_packed->bytes(), m_waiting[i]);
    }
    m_waiting.clear();
}

} // namespace apr::readers
