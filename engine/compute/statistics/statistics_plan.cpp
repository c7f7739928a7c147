#include "engine/compute/statistics/statistics_plan.h"

#include "engine/base/errors.h"

#include <tbb/parallel_for.h>

#include <array>

namespace apr {
namespace {

template <class Integer>
Moments chunkMoments(std::span<const Integer> values, AcceptedRange accepted) {
    std::uint32_t count = 0;
    std::uint32_t sum = 0;
    std::uint64_t squares = 0;
    for (const Integer value : values) {
        const std::uint32_t inside = accepted.contains(value) ? 1 : 0;
        const std::uint32_t kept = value & (0 - inside);
        count += inside;
        sum += kept;
        squares += std::uint64_t{kept} * kept;
    }
    return integerMoments(count, sum, squares);
}

Moments chunkMoments(std::span<const float> values, AcceptedRange accepted) {
    const auto first = std::ranges::find_if(values, [=](float value) { return accepted.contains(value); });
    if (first == values.end()) {
        return {};
    }
    const float origin = *first;
    std::array<double, momentLanes> sums{};
    std::array<double, momentLanes> squares{};
    int count = 0;
    for (std::size_t start = 0; start < values.size(); start += momentLanes) {
        const auto row = values.subspan(start, std::min<std::size_t>(momentLanes, values.size() - start));
        for (std::size_t lane = 0; lane < row.size(); ++lane) {
            count += addToLane(row[lane], accepted, origin, sums[lane], squares[lane]);
        }
    }
    for (int half = momentLanes / 2; half > 0; half /= 2) {
        for (int lane = 0; lane < half; ++lane) {
            sums[lane] += sums[lane + half];
            squares[lane] += squares[lane + half];
        }
    }
    return shiftedMoments(count, origin, sums[0], squares[0]);
}

template <class Value>
Moments stridedChunkMoments(const Value* values, const StridedLayout& layout, std::int64_t first, int length,
                            AcceptedRange accepted) {
    if (layout.adjacent(first, length)) {
        return chunkMoments(std::span(values + layout.offset(first), length), accepted);
    }
    std::array<Value, momentChunkLength> gathered;
    for (int done = 0; done < length;) {
        const Value* row = values + layout.offset(first + done);
        const int run = std::min<int>(length - done, layout.shape.x - (first + done) % layout.shape.x);
        for (int column = 0; column < run; ++column) {
            gathered[done + column] = row[column * layout.columnStride];
        }
        done += run;
    }
    return chunkMoments(std::span<const Value>(gathered.data(), length), accepted);
}

} // namespace

void StatisticsTask::validate() const {
    if (Box::whole(layout.shape).empty()) {
        throw SettingsError("statistics need at least one value");
    }
    if (rejection.rounds < 0 || !(rejection.deviations >= 1)) {
        throw SettingsError("outlier rejection needs at least 1 standard deviation and no negative rounds");
    }
}

Moments mergeInTree(std::span<Moments> parts) {
    for (std::size_t stride = 1; stride < parts.size(); stride *= 2) {
        for (std::size_t left = 0; left + stride < parts.size(); left += 2 * stride) {
            parts[left] = merge(parts[left], parts[left + stride]);
        }
    }
    return parts.front();
}

StatisticsPlan::StatisticsPlan(const StatisticsTask& task) : m_task(task) {
    task.validate();
    m_chunks.resize(task.itemCount() * task.chunksPerItem());
    m_results.resize(task.itemCount());
}

template <class Value>
Moments StatisticsPlan::measureItem(const Value* values, int item) {
    const std::int64_t length = m_task.itemLength();
    const auto chunks = std::span(m_chunks).subspan(item * m_task.chunksPerItem(), m_task.chunksPerItem());
    RejectionState state;
    const auto measureChunk = [&](std::size_t chunk) {
        const auto start = static_cast<std::int64_t>(chunk) * momentChunkLength;
        const int size = m_task.chunkLength(start);
        chunks[chunk] =
            stridedChunkMoments(values, m_task.layout, item * length + start, size, state.accepted);
    };
    for (int round = 0; round <= m_task.rejection.rounds && !state.settled; ++round) {
        if (chunks.size() == 1) {
            measureChunk(0);
        } else {
            tbb::parallel_for(std::size_t{0}, chunks.size(), measureChunk);
        }
        state.advance(mergeInTree(chunks), m_task.rejection.deviations);
    }
    return state.moments;
}

std::span<const Moments> StatisticsPlan::run(const void* values) {
    visitVoxelType(m_task.layout.type, [&]<class Value>(Value) {
        tbb::parallel_for(0, m_task.itemCount(), [&](int item) {
            m_results[item] = measureItem(static_cast<const Value*>(values), item);
        });
    });
    return m_results;
}

} // namespace apr
