#include "engine/compute/cpu/kernels.h"

#include <array>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/compute/cpu/filter_kernels.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace apr::cpu::HWY_NAMESPACE {
namespace {

/// Filters rows of one plane: along z into a ring of rows, from there along y, and last along x.
template <CellFilter Filter, int Radius>
class PlaneFilter {
public:
    explicit PlaneFilter(const FilterCells& step)
        : m_step(step),
          m_sourceColumns(Filter == CellFilter::Scale ? step.x.extent : Range{0, step.x.length}),
          m_rowFloats(roundUp(step.x.length + 2 * margin, 16)),
          m_rows((taps + 2) * m_rowFloats) {}

    HWY_FLATTEN void run(int z, Range rows) {
        const int reach = m_step.y.filters ? Radius : 0;
        for (int y = rows.begin - reach; y < rows.end + reach; ++y) {
            if (m_step.y.extent.contains(y)) {
                filterAlongZ(z, y);
            }
            if (y - reach >= rows.begin) {
                filterAlongY(y - reach);
                filterAlongX(z, y - reach);
            }
        }
    }

private:
    static constexpr int taps = 2 * Radius + 1;
    /// More than any position and its taps reach beyond the cells.
    static constexpr int margin = 16;
    static_assert(margin > ScaleWindow::maxReach);

    float* buffer(int index) { return m_rows.data() + index * m_rowFloats + margin; }
    float* ringRow(int y) { return buffer((y + margin) % taps); }
    float* currentRow() { return buffer(taps); }
    const float* zeros() { return buffer(taps + 1); }

    [[nodiscard]] const float* sourceRow(int z, int y) const {
        return m_step.source.row(m_step.z.sourceIndex<Filter>(z), m_step.y.sourceIndex<Filter>(y));
    }

    template <class RowAt>
    void filterAcrossRows(const FilterAxis& axis, int position, const RowAt& rowAt, float* out) {
        const Range columns = m_sourceColumns;
        if (!axis.filters) {
            std::copy(rowAt(position) + columns.begin, rowAt(position) + columns.end, out + columns.begin);
            return;
        }
        std::array<const float*, taps> rows;
        for (int i = 0; i < taps; ++i) {
            rows[i] = axis.extent.contains(position + i - Radius) ? rowAt(position + i - Radius) : zeros();
        }
        const float weight = axis.boxWeight(position, Radius);
        APR_INDEPENDENT_ITERATIONS
        for (std::ptrdiff_t x = columns.begin; x < columns.end; ++x) {
            out[x] = combineTaps<Filter, Radius>([&](int i) { return rows[i][x]; }, weight);
        }
    }

    void filterAlongZ(int z, int y) {
        filterAcrossRows(m_step.z, z, [&](int plane) { return sourceRow(plane, y); }, ringRow(y));
    }

    void filterAlongY(int y) {
        filterAcrossRows(m_step.y, y, [&](int row) { return ringRow(row); }, currentRow());
    }

    void filterAlongX(int z, int y) {
        const FilterAxis axis = m_step.x;
        const float gain = m_step.gain;
        float* row = currentRow();
        const float* centres = sourceRow(z, y);
        float* out = m_step.out.row(z, y);
        const auto filterAt = [&](std::ptrdiff_t x, float weight, float centre) {
            const float filtered =
                combineTaps<Filter, Radius>([&](int i) { return row[x + i - Radius]; }, weight);
            return finishFilter<Filter>(filtered, centre, gain);
        };
        if (!axis.filters) {
            for (int x = 0; x < axis.length; ++x) {
                out[x] = finishFilter<Filter>(row[x], centres[x], gain);
            }
            return;
        }
        const auto forMargins = [&](Range outer, const auto& visit) {
            for (int x = outer.begin; x < 0; ++x) {
                visit(x);
                visit(axis.length - 1 - x);
            }
        };
        forMargins(axis.extent, [&](int x) { row[x] = row[axis.sourceIndex<Filter>(x)]; });
        const float innerWeight = axis.boxWeight(0, Radius);
        APR_INDEPENDENT_ITERATIONS
        for (std::ptrdiff_t x = 0; x < axis.length; ++x) {
            out[x] = filterAt(x, innerWeight, centres[x]);
        }
        forMargins(m_step.items.x, [&](int x) {
            out[x] = filterAt(x, axis.boxWeight(x, Radius), centres[axis.sourceIndex<Filter>(x)]);
        });
    }

    const FilterCells& m_step;
    Range m_sourceColumns;
    std::ptrdiff_t m_rowFloats;
    std::vector<float> m_rows;
};

} // namespace

void filterPart(const FilterCells& step, const Box& part) {
    visitCellFilter(step.filter, step.radius, [&]<CellFilter Filter, int Radius>() {
        PlaneFilter<Filter, Radius> filter(step);
        for (int z = part.z.begin; z < part.z.end; ++z) {
            filter.run(z, part.y);
        }
    });
}

} // namespace apr::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace apr::cpu {

HWY_EXPORT(filterPart);

void runStep(const FilterCells& step, const Workers& workers) {
    constexpr int itemsPerTask = 1 << 15;
    constexpr int minRows = 32;
    workers.forEachPart(step.items, itemsPerTask, minRows,
                        [&](const Box& part) { HWY_DYNAMIC_DISPATCH(filterPart)(step, part); });
}

} // namespace apr::cpu
#endif
