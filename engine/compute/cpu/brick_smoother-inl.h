// Compiled once per instruction set: Highway's guard lets it in again for each.
#if defined(APR_ENGINE_CPU_BRICK_SMOOTHER_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef APR_ENGINE_CPU_BRICK_SMOOTHER_INL_H
#undef APR_ENGINE_CPU_BRICK_SMOOTHER_INL_H
#else
#define APR_ENGINE_CPU_BRICK_SMOOTHER_INL_H
#endif

#include "engine/compute/cpu/lanes-inl.h"

#include <hwy/cache_control.h>

HWY_BEFORE_NAMESPACE();
namespace apr::cpu::HWY_NAMESPACE {

/// Smooths a brick, one segment of rows after another. Rows pass along z and x into a ring, which holds just
/// what the pass along y reads.
class BrickSmoother {
public:
    /// `planes` are those wanted of the brick's segment and the plane on either side of it.
    BrickSmoother(const SmoothingRegion& region, const BrickLayout& layout, const Brick& brick, Range planes,
                  float* scratch)
        : m_region(region),
          m_layout(layout),
          m_brick(brick),
          m_planes(planes),
          m_scratch(scratch),
          m_readColumns(region.x.reach(brick.columns)),
          m_nextRow(region.y.reach(brick.rows).begin) {
        const int inputs = brick.columns.size() - segmentLength + region.x.inputCount();
        for (int input = 0; input < inputs; ++input) {
            m_columnOfInput.push_back(region.x.positionOfInput(brick.columns.begin, input) -
                                      m_readColumns.begin);
        }
    }

    /// Moves on to the segment of rows that begins at `firstRow`.
    template <class Voxel>
    void beginSegment(const GridView<Voxel>& voxels, int firstRow) {
        m_firstRow = firstRow;
        std::array<const Voxel*, maxSegmentInputs> inputs;
        for (int input = 0; input < m_region.z.inputCount(); ++input) {
            inputs[input] =
                voxels.row(m_region.z.positionOfInput(m_brick.firstPlane, input), voxels.firstRow) +
                m_readColumns.begin;
        }
        for (const int end = m_region.y.reach({firstRow, firstRow + segmentLength}).end; m_nextRow < end;
             ++m_nextRow) {
            smoothAlongZ(inputs.data(), (m_nextRow - voxels.firstRow) * voxels.rowStride, voxels.rowStride);
            while (m_linesQueued - m_linesTaken >= laneCount) {
                smoothAlongX(laneCount);
            }
        }
        if (m_linesQueued > m_linesTaken) {
            smoothAlongX(m_linesQueued - m_linesTaken);
        }
        for (int input = 0; input < m_region.y.inputCount(); ++input) {
            m_ringOffsetOfInput[input] = ringOffset(m_region.y.positionOfInput(firstRow, input));
        }
    }

    /// Finishes a plane of the current segment, in place of the one four before it.
    HWY_NOINLINE HWY_FLATTEN void smoothPlane(int z) {
        constexpr std::ptrdiff_t rowFloats = BrickLayout::smoothedRowFloats;
        const std::ptrdiff_t nextPlane = m_layout.ringPlaneFloats;
        const std::ptrdiff_t* offsets = m_ringOffsetOfInput.data();
        for (int x = 0; x < outputColumns(); x += laneCount) {
            float* in = ringPlane(z) + x;
            float* out = smoothedRow(z, 0) + x;
            const auto input = [=](int i) {
                prefetchToL2(in + offsets[i] + nextPlane, sizeof(Lanes));
                return Lanes::at(in + offsets[i]);
            };
            smoothSegment(m_region.y.filter, input,
                          [=](int i) -> Lanes& { return Lanes::at(out + i * rowFloats); });
        }
        m_region.y.forOutputsBeyondEnds(m_firstRow, [&](int output, int edge) {
            std::copy_n(smoothedRow(z, edge), outputColumns(), smoothedRow(z, output));
        });
    }

    /// The segments' outputs along x, side by side and ordered by columnOfOutput().
    [[nodiscard]] float* smoothedRow(int z, int outputY) const {
        const int row = z % BrickLayout::smoothedPlanes * segmentOutputs + outputY;
        return m_scratch + m_layout.smoothed + row * BrickLayout::smoothedRowFloats;
    }

private:
    static void prefetchToL2(const void* address, int bytes) {
        for (int offset = 0; offset < bytes; offset += 64) {
            __builtin_prefetch(static_cast<const char*>(address) + offset, 0, 2);
        }
    }

    [[nodiscard]] int outputColumns() const {
        return m_brick.columns.size() / segmentLength * segmentOutputs;
    }
    [[nodiscard]] std::ptrdiff_t ringOffset(int y) const {
        return y % m_layout.ringRows * m_layout.rowFloats;
    }
    [[nodiscard]] float* ringPlane(int z) const {
        return m_scratch + m_layout.ring + (z - m_planes.begin) * m_layout.ringPlaneFloats;
    }
    [[nodiscard]] float* line(int slot) const {
        return m_scratch + m_layout.lines + slot * m_layout.lineFloats;
    }

    /// Queues one line per plane.
    template <class Voxel>
    HWY_NOINLINE HWY_FLATTEN void smoothAlongZ(const Voxel* const* inputs, std::ptrdiff_t row,
                                               std::ptrdiff_t nextRow) {
        std::array<float*, segmentOutputs> outputs;
        outputs.fill(line(BrickLayout::waitingLines));
        for (int z = m_planes.begin; z < m_planes.end; ++z) {
            const int slot = m_linesQueued++ % BrickLayout::waitingLines;
            outputs[z - m_brick.firstPlane + 1] = line(slot);
            m_destinationOfLine[slot] = ringPlane(z) + ringOffset(m_nextRow);
        }
        const int columns = m_readColumns.size();
        for (int x = 0; x < columns; x += laneCount) {
            const auto input = [=](int i) {
                prefetchToL2(inputs[i] + (row + x + nextRow), laneCount * sizeof(Voxel));
                return loadSmoothingInputs(inputs[i] + (row + x));
            };
            const auto output = [&outputs, x](int i) -> Lanes& { return Lanes::at(outputs[i] + x); };
            if (m_region.z.smooths()) {
                smoothSegment(m_region.z.filter, input, output);
            } else {
                for (int z = m_planes.begin; z < m_planes.end; ++z) {
                    output(z - m_brick.firstPlane + 1) = input(z - m_brick.firstPlane + 1);
                }
            }
        }
    }

    /// Takes `count` lines from the queue to the ring, transposed on the way so that each has a lane.
    HWY_NOINLINE HWY_FLATTEN void smoothAlongX(int count) {
        std::array<const float*, laneCount> sources;
        std::array<float*, laneCount> destinations;
        for (int lane = 0; lane < laneCount; ++lane) {
            const int slot = (m_linesTaken + std::min(lane, count - 1)) % BrickLayout::waitingLines;
            sources[lane] = line(slot);
            destinations[lane] = m_destinationOfLine[slot];
        }
        m_linesTaken += count;

        float* const transposed = m_scratch + m_layout.transposedInputs;
        float* const results = m_scratch + m_layout.transposedOutputs;
        int columnsIn = 0;
        int columnsOut = 0;
        for (int start = m_brick.columns.begin, done = 0; start < m_brick.columns.end;
             start += segmentLength) {
            const int needed = m_region.x.reach({start, start + segmentLength}).end - m_readColumns.begin;
            for (; columnsIn < needed; columnsIn += 16) {
                transposeIn(sources, columnsIn, transposed + std::ptrdiff_t{columnsIn} * laneCount);
            }
            for (float* destination : destinations) {
                __builtin_prefetch(destination + columnsOut, 1);
                __builtin_prefetch(destination + columnsOut + 16, 1);
            }
            smoothTransposed(start, transposed, results + std::ptrdiff_t{done} * laneCount);
            done += segmentOutputs;
            for (; columnsOut + (done == outputColumns() ? 1 : 16) <= done; columnsOut += 16) {
                transposeOut(results + std::ptrdiff_t{columnsOut} * laneCount, destinations, columnsOut);
            }
        }
    }

    void smoothTransposed(int start, float* inputs, float* results) const {
        const int* columns = m_columnOfInput.data() + (start - m_brick.columns.begin);
        const auto output = [results](int i) -> Lanes& {
            return Lanes::at(results + std::ptrdiff_t{columnOfOutput(i)} * laneCount);
        };
        smoothSegment(
            m_region.x.filter,
            [=](int i) { return Lanes::at(inputs + std::ptrdiff_t{columns[i]} * laneCount); }, output);
        m_region.x.forOutputsBeyondEnds(start, [&](int beyond, int edge) { output(beyond) = output(edge); });
    }

    /// Sixteen columns: a cache line of each line.
    static void transposeIn(const std::array<const float*, laneCount>& lines, int first, float* out) {
        for (int lane = 0; lane < laneCount; lane += vectorFloats) {
            APR_UNROLL_BY(4)
            for (int x = 0; x < 16; x += 4) {
                transposeQuads([&](int r) { return lines[lane + r] + first + x; },
                               [&](int c) { return out + std::ptrdiff_t{x + c} * laneCount + lane; });
            }
        }
    }

    static void transposeOut(const float* in, const std::array<float*, laneCount>& lines, int first) {
        for (int lane = 0; lane < laneCount; lane += 4) {
            APR_UNROLL_BY(4)
            for (int x = 0; x < 16; x += vectorFloats) {
                transposeQuads([&](int r) { return in + std::ptrdiff_t{x + r} * laneCount + lane; },
                               [&](int c) { return lines[lane + c] + first + x; });
            }
        }
    }

    const SmoothingRegion& m_region;
    const BrickLayout& m_layout;
    Brick m_brick;
    Range m_planes;
    float* m_scratch;
    Range m_readColumns;
    int m_nextRow;
    int m_firstRow = 0;
    int m_linesQueued = 0;
    int m_linesTaken = 0;
    std::vector<int> m_columnOfInput;
    std::array<float*, BrickLayout::waitingLines> m_destinationOfLine{};
    std::array<std::ptrdiff_t, maxSegmentInputs> m_ringOffsetOfInput{};
};

} // namespace apr::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
