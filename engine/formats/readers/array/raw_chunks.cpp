#include "engine/formats/readers/array/raw_chunks.h"

namespace apr::readers {

void RawChunks::read(std::uint64_t offset, const ChunkPart& part) {
    const std::int64_t bytes = m_block->bytes();
    if (!part.isWhole() || bytes > Block::pieceBytes / 2) {
        m_block->read(*m_file, offset, part.region);
        return;
    }
    const std::int64_t waitingBytes = std::ssize(m_waiting) * bytes;
    if (offset != m_firstOffset + waitingBytes || waitingBytes + bytes > Block::pieceBytes) {
        finish();
    }
    m_firstOffset = m_waiting.empty() ? offset : m_firstOffset;
    m_waiting.push_back(part.region);
}

void RawChunks::finish() {
    if (m_waiting.empty()) {
        return;
    }
    const Bytes elements = readBytes(*m_file, m_firstOffset, m_waiting.size() * m_block->bytes());
    for (std::size_t i = 0; i < m_waiting.size(); ++i) {
        m_block->copy(elements.data() + i * m_block->bytes(), m_waiting[i]);
    }
    m_waiting.clear();
}

} // namespace apr::readers
