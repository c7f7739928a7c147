#include "engine/compute/pipeline/grid.h"

namespace apr {
namespace {

constexpr int rowAlignment = 32;

/// Planes a power of two apart would share their cache sets, and steps read dozens of planes at once.
std::int64_t planeStrideFor(std::int64_t planeBytes) {
    constexpr std::int64_t page = 4096;
    constexpr std::int64_t stagger = 1280;
    return planeBytes < 4 * page ? roundUp<std::int64_t>(planeBytes, 64)
                                 : roundUp(planeBytes, page) + stagger;
}

} // namespace

Grid::Grid(Backend& backend, const Box& box, int planeCapacity, std::size_t itemBytes, Rows rows)
    : m_backend(&backend), m_box(box), m_itemBytes(itemBytes) {
    const int alignment = rows == Rows::Padded ? rowAlignment : 1;
    const auto alignedBytes = [&](int items) {
        return static_cast<std::int64_t>(roundUp(items, alignment) * itemBytes);
    };
    const std::int64_t marginBytes = alignedBytes(-box.x.begin);
    m_bytes.firstPlane = box.z.begin;
    m_bytes.planeCapacity = std::min(planeCapacity, box.z.size());
    m_bytes.firstRow = box.y.begin;
    m_bytes.rowStride = marginBytes + alignedBytes(box.x.end);
    m_bytes.planeStride = planeStrideFor(m_bytes.rowStride * box.y.size());
    m_memory = backend.allocate(m_bytes.planeStride * m_bytes.planeCapacity + rowSlackBytes);
    m_bytes.data = m_memory.get() + marginBytes;
}

void Grid::download(const Box& part, void* host) const {
    const std::size_t rowBytes = part.x.size() * m_itemBytes;
    const auto start = [&](int z) {
        return m_bytes.row(z, part.y.begin) + part.x.begin * static_cast<std::int64_t>(m_itemBytes);
    };
    const bool wraps = m_bytes.slot(part.z.begin) + part.z.size() > m_bytes.planeCapacity;
    if (part.y.size() == 1 && !wraps) {
        m_backend->download(start(part.z.begin), rowBytes, part.z.size(), m_bytes.planeStride, host);
        return;
    }
    auto* out = static_cast<std::byte*>(host);
    for (int z = part.z.begin; z < part.z.end; ++z, out += rowBytes * part.y.size()) {
        m_backend->download(start(z), rowBytes, part.y.size(), m_bytes.rowStride, out);
    }
}

} // namespace apr
