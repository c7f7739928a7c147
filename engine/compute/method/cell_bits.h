#pragma once

#include "engine/base/geometry.h"

#include <cstdint>
#include <cstring>

// Step 6 works on rows of bits, one per cell, with the first column in the lowest bit.

namespace apr {

using CellWord = std::uint32_t;
inline constexpr int cellsPerWord = 32;

APR_HOST_DEVICE constexpr int wordsInRow(int width) {
    return divideUp(width, cellsPerWord);
}

/// The cells of `word` that lie inside a row of `width`.
APR_HOST_DEVICE constexpr CellWord existingCells(int word, int width) {
    const int count = width - word * cellsPerWord;
    return count >= cellsPerWord ? ~CellWord{0} : (CellWord{1} << count) - 1;
}

/// Which of 32 levels, aligned to 8 bytes, are at least `least`.
APR_HOST_DEVICE CellWord cellsAtLeast(const std::uint8_t* levels, int least) {
    constexpr std::uint64_t eachByte = 0x0101010101010101;
    CellWord bits = 0;
    APR_UNROLL_BY(4)
    for (int first = 0; first < cellsPerWord; first += 8) {
        std::uint64_t eight = 0;
        std::memcpy(&eight, __builtin_assume_aligned(levels + first, 8), sizeof eight);
        // The top bit of a byte survives the subtraction if the byte is large enough; the product
        // gathers those eight bits.
        const std::uint64_t flags = (((eight | eachByte << 7) - eachByte * least) >> 7) & eachByte;
        bits |= static_cast<CellWord>(flags * 0x0102040810204080 >> 56) << first;
    }
    return bits;
}

/// The cells of `word` and their neighbours in the row.
APR_HOST_DEVICE constexpr CellWord withNeighbours(CellWord before, CellWord word, CellWord after) {
    return word | word << 1 | word >> 1 | before >> (cellsPerWord - 1) | after << (cellsPerWord - 1);
}

/// The children, along the row, of the cells in the lower half of a word.
APR_HOST_DEVICE constexpr CellWord childrenOf(CellWord bits) {
    bits = (bits | bits << 8) & 0x00FF00FFU;
    bits = (bits | bits << 4) & 0x0F0F0F0FU;
    bits = (bits | bits << 2) & 0x33333333U;
    bits = (bits | bits << 1) & 0x55555555U;
    return bits * 3;
}

/// The parents, along the row, of the cells of a word. They fill its lower half.
APR_HOST_DEVICE constexpr CellWord parentsOf(CellWord bits) {
    bits = (bits | bits >> 1) & 0x55555555U;
    bits = (bits | bits >> 1) & 0x33333333U;
    bits = (bits | bits >> 2) & 0x0F0F0F0FU;
    bits = (bits | bits >> 4) & 0x00FF00FFU;
    return (bits | bits >> 8) & 0xFFFFU;
}

APR_HOST_DEVICE int countCells(CellWord bits) {
#ifdef __CUDA_ARCH__
    return __popc(bits);
#else
    return __builtin_popcount(bits);
#endif
}

APR_HOST_DEVICE int firstCell(CellWord bits) {
#ifdef __CUDA_ARCH__
    return __ffs(static_cast<int>(bits)) - 1;
#else
    return __builtin_ctz(bits);
#endif
}

/// Lists the columns of a word's cells and returns the end of the list.
APR_HOST_DEVICE std::uint16_t* listColumns(CellWord bits, int word, std::uint16_t* out) {
    for (; bits != 0; bits &= bits - 1) {
        *out++ = static_cast<std::uint16_t>(word * cellsPerWord + firstCell(bits));
    }
    return out;
}

} // namespace apr
