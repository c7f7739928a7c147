#pragma once

#include "engine/base/host_buffer.h"
#include "engine/compute/pipeline/backend.h"

#include <cstdint>
#include <deque>
#include <filesystem>
#include <fstream>
#include <functional>
#include <mutex>
#include <span>
#include <vector>

namespace apr {

/// Room for results: a card's memory if it is asked to, host memory up to a budget, and then a file that has
/// no name and so never outlives the process.
class SpoolSpace {
public:
    struct Piece {
        std::size_t bytes = 0;
        /// Null if the piece is in the file.
        const std::byte* memory = nullptr;
        std::uint64_t fileOffset = 0;
        bool isOnCard = false;
    };
    static constexpr std::size_t largestFilePiece = std::size_t{4} << 20;

    SpoolSpace(std::size_t memoryBytes, std::filesystem::path folder);

    /// `card` must outlive it.
    void useCard(Backend& card, std::size_t bytes);
    /// Null once some cells have found no room on it.
    [[nodiscard]] Backend* cardWithAllCells() const { return m_cardIsFull ? nullptr : m_card; }

    /// Stores `bytes` of a backend's memory, or a smaller multiple of 8. Throws OutputError.
    Piece keep(Backend& backend, const std::byte* source, std::size_t bytes);
    /// Stores what `fill` writes: `bytes`, or a smaller multiple of 8. Throws OutputError.
    Piece store(std::size_t bytes, const std::function<void(std::span<std::byte>)>& fill);
    /// Host memory for the caller to fill, or null if the budget has no room for it in one piece.
    [[nodiscard]] std::byte* tryTake(std::size_t bytes);
    /// Gets memory for `bytes` more ready, as far as the budget allows.
    void prepare(std::size_t bytes);
    /// May be called from many threads.
    void read(const Piece& piece, std::size_t offset, std::span<std::byte> out) const;

private:
    bool addBuffer(std::size_t leastBytes = 0);
    void openFile();
    [[noreturn]] void throwFileError() const;

    Backend* m_card = nullptr;
    std::size_t m_cardLeft = 0;
    bool m_cardIsFull = false;
    std::vector<BackendMemory> m_cardBuffers;
    std::span<std::byte> m_unusedOnCard;
    mutable std::mutex m_cardMutex;

    std::size_t m_memoryLeft;
    std::vector<HostBuffer> m_buffers;
    std::deque<std::span<std::byte>> m_unused;
    std::filesystem::path m_folder;
    HostBuffer m_staging;
    mutable std::mutex m_fileMutex;
    mutable std::fstream m_file;
    std::uint64_t m_fileBytes = 0;
};

/// A growing sequence of bytes in a SpoolSpace.
class Spool {
public:
    explicit Spool(std::shared_ptr<SpoolSpace> space) : m_space(std::move(space)) {}

    /// `fill(offset, part)` writes the new bytes part by part; offsets are multiples of 8.
    void append(std::size_t bytes, const std::function<void(std::size_t, std::span<std::byte>)>& fill);
    void append(Backend& backend, const void* source, std::size_t bytes);
    /// Appends a piece of its space.
    void add(const SpoolSpace::Piece& piece);
    /// May be called from many threads.
    void read(std::uint64_t offset, std::span<std::byte> out) const;
    /// The same into the memory of the card that has all cells.
    void gatherOnCard(std::uint64_t offset, std::span<std::byte> out) const;

private:
    /// Calls `visit(piece, offset in it, part of out)`.
    template <class Visit>
    void forEachPart(std::uint64_t offset, std::span<std::byte> out, const Visit& visit) const;
    std::shared_ptr<SpoolSpace> m_space;
    std::vector<SpoolSpace::Piece> m_pieces;
    std::vector<std::uint64_t> m_pieceEnds;
};

} // namespace apr
