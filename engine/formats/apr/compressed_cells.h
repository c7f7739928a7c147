#pragma once

#include "engine/base/particle_set.h"

namespace apr {

/// Consecutive items of a list of cells.
struct CellInterval {
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
};

/// Cells that are decoded as they are read, and then kept for a while.
class CompressedCells : public CellList {
public:
    /// Each decodes on all threads what is about to be read. The intervals ascend. Throws AprFileError.
    virtual void prefetchColumns(std::span<const CellInterval> cells) const = 0;
    virtual void prefetchValues(std::span<const CellInterval> cells) const = 0;
};

} // namespace apr
