#include "engine/pipeline/spool.h"

#include "engine/core/errors.h"
#include "engine/core/geometry.h"

#include <fmt/format.h>

#include <cstring>
#include <random>
#include <utility>

namespace apr {

SpoolSpace::SpoolSpace(std::size_t memoryBytes, std::filesystem::path folder)
    : m_memoryLeft(memoryBytes), m_folder(std::move(folder)) {}

std::byte* SpoolSpace::takeMemory(std::size_t bytes) {
    // Blocks grow, so that small stacks stay cheap and large ones get huge pages.
    constexpr std::size_t firstBlockBytes = std::size_t{256} << 10;
    constexpr std::size_t largestBlockBytes = std::size_t{32} << 20;
    bytes = roundUp(bytes, alignof(std::uint64_t));
    if (bytes > m_unused.size()) {
        if (bytes > m_memoryLeft) {
            return nullptr;
        }
        const std::size_t grown = m_blocks.empty() ? firstBlockBytes : 4 * m_blocks.back().size();
        const std::size_t blockBytes = std::clamp(std::min(grown, largestBlockBytes), bytes, m_memoryLeft);
        m_unused = {m_blocks.emplace_back(blockBytes).data(), blockBytes};
        m_memoryLeft -= blockBytes;
    }
    return std::exchange(m_unused, m_unused.subspan(bytes)).data();
}

SpoolSpace::Piece SpoolSpace::store(std::size_t bytes, const Filler& fill) {
    if (std::byte* memory = takeMemory(bytes)) {
        fill(memory);
        return {bytes, memory, 0};
    }
    if (!m_file.is_open()) {
        openFile();
    }
    m_staging.reserve(bytes);
    fill(m_staging.data());
    m_file.seekp(static_cast<std::streamoff>(m_fileBytes));
    if (!m_file.write(m_staging.as<char>(), static_cast<std::streamsize>(bytes)).flush()) {
        throwFileError();
    }
    return {bytes, nullptr, std::exchange(m_fileBytes, m_fileBytes + bytes)};
}

void SpoolSpace::read(const Piece& piece, std::size_t offset, std::span<std::byte> out) const {
    if (piece.memory != nullptr) {
        std::memcpy(out.data(), piece.memory + offset, out.size());
        return;
    }
    const std::scoped_lock lock(m_fileMutex);
    m_file.seekg(static_cast<std::streamoff>(piece.fileOffset + offset));
    if (!m_file.read(reinterpret_cast<char*>(out.data()), std::ssize(out))) {
        throwFileError();
    }
}

void SpoolSpace::openFile() {
    std::random_device random;
    const auto path = m_folder / fmt::format(".apr-spool-{:08x}{:08x}", random(), random());
    m_file.open(path, std::ios::in | std::ios::out | std::ios::trunc | std::ios::binary);
    if (!m_file) {
        throwFileError();
    }
    std::error_code ignored;
    std::filesystem::remove(path, ignored);
}

void SpoolSpace::throwFileError() const {
    const std::string cause = std::generic_category().message(errno);
    throw OutputError(fmt::format("cannot keep the particles that exceed the memory budget in {}: {}",
                                  m_folder.empty() ? "the current folder" : m_folder.string(), cause));
}

void Spool::append(std::size_t bytes, const SpoolSpace::Filler& fill) {
    if (bytes > 0) {
        m_pieces.push_back(m_space->store(bytes, fill));
        m_pieceEnds.push_back((m_pieceEnds.empty() ? 0 : m_pieceEnds.back()) + bytes);
    }
}

void Spool::read(std::uint64_t offset, std::span<std::byte> out) const {
    for (auto index = std::ranges::upper_bound(m_pieceEnds, offset) - m_pieceEnds.begin(); !out.empty();
         ++index) {
        const std::size_t left = m_pieceEnds[index] - offset;
        const std::size_t bytes = std::min(left, out.size());
        m_space->read(m_pieces[index], m_pieces[index].bytes - left, out.first(bytes));
        out = out.subspan(bytes);
        offset += bytes;
    }
}

} // namespace apr
