#pragma once

#include "engine/compute/pipeline/limit_stage.h"
#include "engine/compute/steps/compare_step.h"
#include "engine/jobs/verify/coarse_levels.h"
#include "engine/jobs/verify/error_measures.h"
#include "engine/jobs/verify/piece_lists.h"

namespace apr {

/// Compares a file with its source on a backend, one piece at a time. A piece is whole rows of whole blocks,
/// so it holds the cells of the finest levels whole. Throws Mismatch or AprFileError.
class PieceCheck {
public:
    /// `image` must outlive it.
    PieceCheck(Backend& backend, const StoredImage& image, Shape largestPiece);

    [[nodiscard]] std::size_t hostBytes() const;

    /// Takes each part of the image once. `voxels` and `limits` hold the piece.
    void check(const Box& piece, const VoxelRing& voxels, const CellLimits& limits);

    /// Completes the check after the last piece.
    [[nodiscard]] ErrorTotals finish();

private:
    struct Level {
        BackendMemory shifts;
        BackendMemory values;
    };

    [[nodiscard]] std::size_t mostCells(int shift) const;
    [[nodiscard]] std::size_t mostRows() const;
    /// For an item in each cell of side 2^shift of any piece, and those of the current one in it.
    [[nodiscard]] BackendMemory reserve(int shift, std::size_t itemBytes) const;
    template <class Item>
    [[nodiscard]] GridView<Item> view(const BackendMemory& memory, int shift, int rowMultiple = 1) const;
    template <class Item>
    [[nodiscard]] std::vector<Item> fetch(const BackendMemory& memory, std::size_t count) const;
    void clear(const BackendMemory& memory, std::size_t bytes) const;
    void clearLosses() const;
    [[nodiscard]] PlacedCells placed(int shift) const;
    [[nodiscard]] Fault runSteps(const VoxelRing& voxels, const CellLimits& limits) const;
    void collectLosses();
    void checkCoarseLevels();

    Backend& m_backend;
    const StoredImage& m_image;
    Levels m_levels;
    Shape m_largestPiece;
    PieceLists m_lists;
    /// By shift.
    std::vector<Level> m_placed;
    BackendMemory m_sumsOfFour;
    BackendMemory m_sumsOfBlocks;
    BackendMemory m_losses;
    BackendMemory m_rowErrors;
    BackendMemory m_fault;
    BackendMemory m_coding;

    Box m_piece;
    /// Of that piece, until its coarser levels are checked.
    std::vector<VoxelSum> m_blockSums;
    /// Not made before it is needed, since planning has no file to read.
    std::optional<CoarseLevels> m_coarse;
    ErrorTotals m_errors;
};

} // namespace apr
