#pragma once

#include "engine/compute/statistics/statistics_plan.h"

#include <limits>

// One warp sums one chunk.

namespace apr::cuda {

inline constexpr int chunkThreads = 32;
inline constexpr unsigned allChunkThreads = 0xFFFFFFFFU;

/// Values that are `step` apart in memory: a whole chunk, or the part of a row that lies in it.
template <class Value>
struct ValueRun {
    static constexpr int perVector = sizeof(uint4) / sizeof(Value);

    const Value* first = nullptr;
    std::int64_t step = 1;
    int length = 0;

    /// The values before the first that a vector load can start at; all of them if there are gaps.
    [[nodiscard]] __device__ int headLength() const {
        const auto bytes = static_cast<int>((0 - reinterpret_cast<std::uintptr_t>(first)) % sizeof(uint4));
        return step == 1 ? min(length, bytes / static_cast<int>(sizeof(Value))) : length;
    }
    [[nodiscard]] __device__ int vectorCount() const { return (length - headLength()) / perVector; }
    [[nodiscard]] __device__ const uint4* vectors() const {
        return reinterpret_cast<const uint4*>(first + headLength());
    }
};

/// A chunk's values by their index in it.
template <class Value>
class ChunkValues {
public:
    __device__ ChunkValues(const Value* values, const StridedLayout& layout, std::int64_t first, int length)
        : m_values(values),
          m_layout(layout),
          m_first(first),
          m_length(length),
          m_adjacent(layout.adjacent(first, length)) {}

    [[nodiscard]] __device__ int length() const { return m_length; }
    /// Whether a run keeps all threads busy.
    [[nodiscard]] __device__ bool hasLongRuns() const {
        return m_adjacent || m_layout.shape.x >= 4 * chunkThreads;
    }

    [[nodiscard]] __device__ ValueRun<Value> runFrom(int index) const {
        const Value* first = m_values + m_layout.offset(m_first + index);
        if (m_adjacent) {
            return {first, 1, m_length - index};
        }
        const auto restOfRow = static_cast<int>(m_layout.shape.x - (m_first + index) % m_layout.shape.x);
        return {first, m_layout.columnStride, min(restOfRow, m_length - index)};
    }

    /// It finds a row's address only when it enters the row.
    __device__ Value operator[](int index) {
        if (index < m_runBegin || index >= m_runBegin + m_run.length) {
            m_run = runFrom(index);
            m_runBegin = index;
        }
        return m_run.first[(index - m_runBegin) * m_run.step];
    }

private:
    const Value* m_values;
    StridedLayout m_layout;
    std::int64_t m_first;
    int m_length;
    bool m_adjacent;
    ValueRun<Value> m_run;
    int m_runBegin = 0;
};

/// Calls `use` with this thread's share of `count` vectors, of which several are under way at once.
template <class Use>
__device__ __forceinline__ void forOwnVectors(const uint4* vectors, int count, int thread, const Use& use) {
    constexpr int atOnce = 4;
    for (int first = thread; first < count; first += atOnce * chunkThreads) {
        uint4 loaded[atOnce] = {};
#pragma unroll
        for (int i = 0; i < atOnce; ++i) {
            if (first + i * chunkThreads < count) {
                loaded[i] = __ldcs(vectors + first + i * chunkThreads);
            }
        }
#pragma unroll
        for (int i = 0; i < atOnce; ++i) {
            if (first + i * chunkThreads < count) {
                use(loaded[i]);
            }
        }
    }
}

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
    const auto addRun = [&](const ValueRun<Integer>& run, const auto& addWord) {
        forOwnVectors(run.vectors(), run.vectorCount(), thread, [&](const uint4& words) {
            addWord(words.x);
            addWord(words.y);
            addWord(words.z);
            addWord(words.w);
        });
        const int head = run.headLength();
        const int inVectors = run.vectorCount() * run.perVector;
        for (int index = thread; index < run.length - inVectors; index += chunkThreads) {
            const unsigned value = run.first[(index < head ? index : index + inVectors) * run.step];
            sums.add(value, accepts(value));
        }
    };
    int done = 0;
    while (done < values.length() && values.hasLongRuns()) {
        const ValueRun<Integer> run = values.runFrom(done);
        if (accepted.contains(0) && accepted.contains(largest)) {
            addRun(run, [&](unsigned word) { sums.addAll(word); });
        } else {
            addRun(run, [&](unsigned word) { sums.addEach(word, accepts); });
        }
        done += run.length;
    }
    for (int index = done + thread; index < values.length(); index += chunkThreads) {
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
    // A vector's values belong to this thread's lanes only in a run that begins the chunk, and with no head.
    const ValueRun<float> run = values.runFrom(0);
    const int vectors = run.headLength() == 0 ? run.vectorCount() / chunkThreads * chunkThreads : 0;
    forOwnVectors(run.vectors(), vectors, thread, [&](const uint4& words) {
        add(0, __uint_as_float(words.x));
        add(1, __uint_as_float(words.y));
        add(2, __uint_as_float(words.z));
        add(3, __uint_as_float(words.w));
    });
    for (int group = vectors + thread; group * ownLanes < values.length(); group += chunkThreads) {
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
