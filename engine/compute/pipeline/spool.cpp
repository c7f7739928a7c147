#include "engine/compute/pipeline/spool.h"

#include "engine/base/errors.h"
#include "engine/base/geometry.h"
#include "engine/compute/steps/step.h"

#include <fmt/format.h>
#include <tbb/task_arena.h>

#include <cstring>
#include <numeric>
#include <random>
#include <utility>

namespace apr {
namespace {

constexpr std::size_t cardBufferBytes = std::size_t{256} << 20;

std::span<std::byte> takeFrom(std::span<std::byte>& unused, std::size_t bytes) {
    const std::span<std::byte> part = unused.first(std::min(bytes, unused.size()));
    unused = unused.subspan(roundUp(part.size(), alignof(std::uint64_t)));
    return part;
}

} // namespace

SpoolSpace::SpoolSpace(std::size_t memoryBytes, std::filesystem::path folder)
    : m_memoryLeft(memoryBytes), m_folder(std::move(folder)) {}

bool SpoolSpace::addBuffer(std::size_t leastBytes) {
    // Buffers grow, so that small stacks stay cheap, until each thread has a huge page to touch.
    constexpr std::size_t firstBufferBytes = std::size_t{256} << 10;
    const std::size_t largestBufferBytes =
        HostBuffer::hugePageBytes * std::clamp(tbb::this_task_arena::max_concurrency(), 2, 32);
    // A frame of a time-lapse gets no huge page, since unmapping one interrupts all threads.
    const bool holdsLittle =
        std::transform_reduce(m_buffers.begin(), m_buffers.end(), std::size_t{0}, std::plus(),
                              std::mem_fn(&HostBuffer::size)) < 4 * firstBufferBytes;
    const std::size_t grownBytes =
        holdsLittle ? firstBufferBytes : std::min(8 * m_buffers.back().size(), largestBufferBytes);
    // Little is left over if a large request gets a buffer of its own.
    const std::size_t bytes = HostBuffer::footprint(leastBytes > grownBytes / 8 ? leastBytes : grownBytes);
    if (bytes > m_memoryLeft) {
        return false;
    }
    m_buffers.emplace_back(bytes).touchPages();
    m_unused.emplace_back(m_buffers.back().data(), bytes);
    m_memoryLeft -= bytes;
    return true;
}

void SpoolSpace::useCard(Backend& card, std::size_t bytes) {
    m_card = &card;
    m_cardLeft = roundUp(bytes, cardBufferBytes / 64);
}

SpoolSpace::Piece SpoolSpace::keep(Backend& backend, const std::byte* source, std::size_t bytes) {
    if (m_unusedOnCard.empty() && m_cardLeft > 0) {
        const std::size_t size = std::min(m_cardLeft, cardBufferBytes);
        std::byte* const memory = m_cardBuffers.emplace_back(m_card->tryAllocate(size)).get();
        m_unusedOnCard = {memory, memory != nullptr ? size : 0};
        m_cardLeft = memory != nullptr ? m_cardLeft - size : 0;
    }
    if (m_unusedOnCard.empty()) {
        m_cardIsFull = true;
        return store(bytes,
                     [&](std::span<std::byte> part) { backend.download(source, part.size(), part.data()); });
    }
    const std::span<std::byte> part = takeFrom(m_unusedOnCard, bytes);
    backend.run(CopyBytes{source, part.data(), part.size()});
    return {part.size(), part.data(), 0, true};
}

std::byte* SpoolSpace::tryTake(std::size_t bytes) {
    if ((m_unused.empty() || m_unused.back().size() < bytes) && !addBuffer(bytes)) {
        return nullptr;
    }
    std::byte* const taken = takeFrom(m_unused.back(), bytes).data();
    if (m_unused.back().empty()) {
        m_unused.pop_back();
    }
    return taken;
}

void SpoolSpace::prepare(std::size_t bytes) {
    std::size_t ready = 0;
    for (std::size_t i = 0; ready < bytes && (i < m_unused.size() || addBuffer()); ++i) {
        ready += m_unused[i].size();
    }
}

SpoolSpace::Piece SpoolSpace::store(std::size_t bytes,
                                    const std::function<void(std::span<std::byte>)>& fill) {
    prepare(1);
    if (!m_unused.empty()) {
        const std::span<std::byte> part = takeFrom(m_unused.front(), bytes);
        if (m_unused.front().empty()) {
            m_unused.pop_front();
        }
        fill(part);
        return {part.size(), part.data(), 0};
    }
    if (!m_file.is_open()) {
        openFile();
    }
    bytes = std::min(bytes, largestFilePiece);
    m_staging.reserve(bytes);
    fill({m_staging.data(), bytes});
    m_file.seekp(static_cast<std::streamoff>(m_fileBytes));
    if (!m_file.write(m_staging.as<char>(), static_cast<std::streamsize>(bytes)).flush()) {
        throwFileError();
    }
    return {bytes, nullptr, std::exchange(m_fileBytes, m_fileBytes + bytes)};
}

void SpoolSpace::read(const Piece& piece, std::size_t offset, std::span<std::byte> out) const {
    if (piece.isOnCard) {
        const std::scoped_lock lock(m_cardMutex);
        // Or this thread might take up another read while it holds the lock.
        tbb::this_task_arena::isolate(
            [&] { m_card->download(piece.memory + offset, out.size(), out.data()); });
        return;
    }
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

void Spool::append(std::size_t bytes, const std::function<void(std::size_t, std::span<std::byte>)>& fill) {
    for (std::size_t done = 0; done < bytes; done += m_pieces.back().bytes) {
        add(m_space->store(bytes - done, [&](std::span<std::byte> part) { fill(done, part); }));
    }
}

void Spool::append(Backend& backend, const void* source, std::size_t bytes) {
    for (std::size_t done = 0; done < bytes; done += m_pieces.back().bytes) {
        add(m_space->keep(backend, static_cast<const std::byte*>(source) + done, bytes - done));
    }
}

void Spool::add(const SpoolSpace::Piece& piece) {
    m_pieces.push_back(piece);
    m_pieceEnds.push_back((m_pieceEnds.empty() ? 0 : m_pieceEnds.back()) + piece.bytes);
}

template <class Visit>
void Spool::forEachPart(std::uint64_t offset, std::span<std::byte> out, const Visit& visit) const {
    for (auto index = std::ranges::upper_bound(m_pieceEnds, offset) - m_pieceEnds.begin(); !out.empty();
         ++index) {
        const std::size_t left = m_pieceEnds[index] - offset;
        const std::size_t bytes = std::min(left, out.size());
        visit(m_pieces[index], m_pieces[index].bytes - left, out.first(bytes));
        out = out.subspan(bytes);
        offset += bytes;
    }
}

void Spool::read(std::uint64_t offset, std::span<std::byte> out) const {
    forEachPart(offset, out, std::bind_front(&SpoolSpace::read, m_space.get()));
}

void Spool::gatherOnCard(std::uint64_t offset, std::span<std::byte> out) const {
    forEachPart(
        offset, out, [this](const SpoolSpace::Piece& piece, std::size_t first, std::span<std::byte> part) {
            m_space->cardWithAllCells()->run(CopyBytes{piece.memory + first, part.data(), part.size()});
        });
}

} // namespace apr
