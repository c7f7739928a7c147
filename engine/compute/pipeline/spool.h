#pragma once

#include "engine/base/host_buffer.h"

#include <cstdint>
#include <deque>
#include <filesystem>
#include <fstream>
#include <functional>
#include <mutex>
#include <span>
#include <vector>

namespace apr {

/// Room for results: memory up to a budget, then a file that has no name and so never outlives the process.
class SpoolSpace {
public:
    struct Piece {
        std::size_t bytes = 0;
        /// Null if the piece is in the file.
        const std::byte* memory = nullptr;
        std::uint64_t fileOffset = 0;
    };
    static constexpr std::size_t largestFilePiece = std::size_t{4} << 20;

    SpoolSpace(std::size_t memoryBytes, std::filesystem::path folder);

    /// Stores what `fill` writes: `bytes`, or a smaller multiple of 8. Throws OutputError.
    Piece store(std::size_t bytes, const std::function<void(std::span<std::byte>)>& fill);
    /// Gets memory for `bytes` more ready, as far as the budget allows.
    void prepare(std::size_t bytes);
    /// May be called from many threads.
    void read(const Piece& piece, std::size_t offset, std::span<std::byte> out) const;

private:
    bool addBuffer();
    void openFile();
    [[noreturn]] void throwFileError() const;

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
    /// May be called from many threads.
    void read(std::uint64_t offset, std::span<std::byte> out) const;

private:
    std::shared_ptr<SpoolSpace> m_space;
    std::vector<SpoolSpace::Piece> m_pieces;
    std::vector<std::uint64_t> m_pieceEnds;
};

} // namespace apr
