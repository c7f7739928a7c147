#pragma once

#include "engine/statistics/statistics_plan.h"

#include <limits>

// One warp sums one chunk.

namespace apr::cuda {

inline constexpr int chunkThreads = 32;
inline constexpr unsigned allChunkThreads = 0xFFFFFFFFU;

/// A chunk's values by their index in it. It finds a row's address only when it enters the row.
template <class Value>
class ChunkValues {
public:
    static constexpr int perVector = sizeof(uint4) / sizeof(Value);

    __device__ ChunkValues(const Value* values, const StridedLayout& layout, std::int64_t first, int length)
        : m_values(values), m_layout(layout), m_first(first), m_length(length) {
        if (layout.adjacent(first, length)) {
            m_row = values + layout.offset(first);
            m_rowEnd = length;
            m_vectors = reinterpret_cast<std::uintptr_t>(m_row) % sizeof(uint4) == 0 ? length / perVector : 0;
        }
    }

    [[nodiscard]] __device__ int length() const { return m_length; }
    /// How many leading groups of `perVector` values can be loaded at once.
    [[nodiscard]] __device__ int vectorCount() const { return m_vectors; }
    [[nodiscard]] __device__ uint4 vector(int index) const {
        return __ldcs(reinterpret_cast<const uint4*>(m_row) + index);
    }

    __device__ Value operator[](int index) {
        if (index < m_rowBegin || index >= m_rowEnd) {
            m_row = m_values + m_layout.offset(m_first + index);
            m_step = m_layout.columnStride;
            m_rowBegin = index;
            const std::int64_t rest = m_layout.shape.x - (m_first + index) % m_layout.shape.x;
            m_rowEnd = index + static_cast<int>(std::min<std::int64_t>(rest, m_length));
        }
        return m_row[(index - m_rowBegin) * m_step];
    }

private:
    const Value* m_values;
    StridedLayout m_layout;
    std::int64_t m_first;
    int m_length;
    int m_vectors = 0;
    const Value* m_row = nullptr;
    std::int64_t m_step = 1;
    int m_rowBegin = 0;
    int m_rowEnd = 0;
};

/// Thread 0 gets the total, added in halves as moments.h lays down.
template <class Number>
__device__ Number sumOverThreads(Number own) {
    for (int half = chunkThreads / 2; half > 0; half /= 2) {
        own += __shfl_down_sync(allChunkThreads, own, half);
    }
    return own;
}

template <class Integer>
struct IntegerSums {
    unsigned count = 0;
    unsigned sum = 0;
    std::conditional_t<sizeof(Integer) == 1, unsigned, unsigned long long> squares = 0;

    __device__ void add(unsigned value, bool inside) {
        const unsigned kept = inside ? value : 0;
        count += inside ? 1 : 0;
        sum += kept;
        squares += static_cast<decltype(squares)>(kept) * kept;
    }

    template <class Accepts>
    __device__ void addEach(unsigned word, const Accepts& accepts) {
#pragma unroll
        for (unsigned shift = 0; shift < 32; shift += 8 * sizeof(Integer)) {
            const unsigned value = static_cast<Integer>(word >> shift);
            add(value, accepts(value));
        }
    }

    __device__ void addAll(unsigned word) {
#if __CUDA_ARCH__ >= 610
        // Bytes arrive faster than the card could add them one by one.
        if constexpr (sizeof(Integer) == 1) {
            count += 4;
            sum = __dp4a(word, 0x01010101U, sum);
            squares = __dp4a(word, word, squares);
            return;
        }
#endif
        addEach(word, [](unsigned) { return true; });
    }
};

template <class Integer>
__device__ Moments chunkMoments(ChunkValues<Integer>& values, AcceptedRange accepted, int thread) {
    constexpr float largest = std::numeric_limits<Integer>::max();
    const auto lowest = static_cast<unsigned>(ceilf(fmaxf(accepted.lowest, 0)));
    const auto highest = static_cast<unsigned>(fminf(accepted.highest, largest));
    const auto accepts = [=](unsigned value) { return value >= lowest && value <= highest; };
    IntegerSums<Integer> sums;
    const auto addVectors = [&](const auto& addWord) {
#pragma unroll 4
        for (int index = thread; index < values.vectorCount(); index += chunkThreads) {
            const uint4 words = values.vector(index);
            addWord(words.x);
            addWord(words.y);
            addWord(words.z);
            addWord(words.w);
        }
    };
    if (accepted.contains(0) && accepted.contains(largest)) {
        addVectors([&](unsigned word) { sums.addAll(word); });
    } else {
        addVectors([&](unsigned word) { sums.addEach(word, accepts); });
    }
    for (int index = values.vectorCount() * values.perVector + thread; index < values.length();
         index += chunkThreads) {
        const unsigned value = values[index];
        sums.add(value, accepts(value));
    }
    return integerMoments(sumOverThreads(sums.count), sumOverThreads(sums.sum), sumOverThreads(sums.squares));
}

/// The first accepted value; 0 if there is none.
inline __device__ float originOf(ChunkValues<float>& values, AcceptedRange accepted, int thread) {
    for (int start = 0; start < values.length(); start += chunkThreads) {
        const float value = start + thread < values.length() ? values[start + thread] : NAN;
        if (const unsigned found = __ballot_sync(allChunkThreads, accepted.contains(value)); found != 0) {
            return __shfl_sync(allChunkThreads, value, __ffs(static_cast<int>(found)) - 1);
        }
    }
    return 0;
}

/// Each thread holds four neighbouring lanes.
inline __device__ Moments chunkMoments(ChunkValues<float>& values, AcceptedRange accepted, int thread) {
    constexpr int ownLanes = momentLanes / chunkThreads;
    const float origin = originOf(values, accepted, thread);
    double sums[ownLanes] = {};
    double squares[ownLanes] = {};
    int count = 0;
    const auto add = [&](int lane, float value) {
        count += addToLane(value, accepted, origin, sums[lane], squares[lane]);
    };
    int group = thread;
#pragma unroll 4
    for (; group < values.vectorCount(); group += chunkThreads) {
        const uint4 words = values.vector(group);
        add(0, __uint_as_float(words.x));
        add(1, __uint_as_float(words.y));
        add(2, __uint_as_float(words.z));
        add(3, __uint_as_float(words.w));
    }
    for (; group * ownLanes < values.length(); group += chunkThreads) {
#pragma unroll
        for (int lane = 0; lane < ownLanes; ++lane) {
            if (group * ownLanes + lane < values.length()) {
                add(lane, values[group * ownLanes + lane]);
            }
        }
    }
    const auto total = [](const double (&lanes)[ownLanes]) {
        return (sumOverThreads(lanes[0]) + sumOverThreads(lanes[2])) +
               (sumOverThreads(lanes[1]) + sumOverThreads(lanes[3]));
    };
    return shiftedMoments(sumOverThreads(count), origin, total(sums), total(squares));
}

} // namespace apr::cuda
