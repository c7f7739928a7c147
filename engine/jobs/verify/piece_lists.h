#pragma once

#include "engine/compute/pipeline/backend.h"
#include "engine/compute/steps/check_steps.h"
#include "engine/jobs/verify/stored_image.h"

namespace apr {

/// Pieces begin on the corners of blocks, whose side is 2^blockShift.
inline constexpr int blockShift = 3;

/// Throws the AprFileError, or else the Mismatch, that says what the fault is.
[[noreturn]] void throwFault(const StoredImage& image, Fault::Kind kind, const CellIndex& cell,
                             double value = 0, double mean = 0);

/// The cells of side 2^shift that a piece of this shape may touch, wherever it lies.
[[nodiscard]] Shape mostCellsOfPiece(Shape piece, Shape whole, int shift);

/// Brings the rows of a file that touch a piece of its image to a backend, as they are listed.
class PieceLists {
public:
    /// `image` must outlive it.
    PieceLists(Backend& backend, const StoredImage& image, Shape largestPiece);

    [[nodiscard]] std::size_t hostBytes() const {
        return m_mostStarts * (sizeof(int) + sizeof(std::uint64_t));
    }

    /// Decodes on all threads, and replaces what was loaded, which no step may still be using. Throws
    /// AprFileError.
    void load(const Box& piece);

    [[nodiscard]] const ListedRows& particles(int level) const { return m_lists[2 * level].rows; }
    [[nodiscard]] const ListedRows& tree(int level) const { return m_lists[2 * level + 1].rows; }

private:
    struct Interval {
        std::uint64_t begin;
        std::uint64_t end;
    };

    struct List {
        /// Null if the file has none on this level.
        const CellList* cells;
        int level;
        bool isTree;
        ListedRows rows = {};
        /// Its part of m_starts, and where its cells lie in the file.
        std::span<int> starts = {};
        std::vector<Interval> intervals = {};
    };

    void readStarts(List& list) const;
    /// Adds the loads of one dataset, and returns where its items will be.
    const std::byte* addLoads(std::span<const Interval> intervals, std::size_t itemBytes,
                              const std::function<void(std::uint64_t, std::span<std::byte>)>& read);

    Backend& m_backend;
    const StoredImage& m_image;
    Levels m_levels;
    std::vector<List> m_lists;
    std::size_t m_mostStarts = 0;
    std::vector<int> m_starts;
    BackendMemory m_memory;
    std::byte* m_unused = nullptr;
    std::vector<ByteLoad> m_loads;
};

} // namespace apr
