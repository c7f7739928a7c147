#include "engine/jobs/verify/voxel_check.h"

#include "engine/compute/steps/value_steps.h"
#include "engine/formats/apr/reconstruction.h"

#include <cstring>
#include <ranges>
#include <utility>

// Each loop over a row vectorises, and only tells whether the row needs a closer look. A shift is the
// logarithm of a particle's side.
namespace apr {
namespace {

constexpr int blockSide = LossRule::blockSide;

template <class Voxel, class Value>
APR_ALSO_FOR_AVX2 Differences differencesOf(const Voxel* source, const Value* stored, const float* perNoise,
                                            int width) {
    constexpr bool isInteger = std::is_integral_v<Voxel>;
    // The squares of floats may overflow.
    using Sum = std::conditional_t<isInteger, float, double>;
    Sum squares = 0;
    Sum squaresInNoise = 0;
    Sum largest = 0;
    float lowest = INFINITY;
    float highest = -INFINITY;
    int count = 0;
#pragma omp simd reduction(+ : squares, squaresInNoise, count) reduction(max : largest, highest)             \
    reduction(min : lowest)
    for (int x = 0; x < width; ++x) {
        const float original = source[x];
        const float value = stored[x];
        const bool finite = isInteger || std::abs(original) <= FLT_MAX;
        const Sum error = static_cast<Sum>(finite ? value : 0.0F) - (finite ? original : 0.0F);
        const Sum inNoise = error * perNoise[x];
        squares += error * error;
        squaresInNoise += inNoise * inNoise;
        largest = larger(std::abs(error), largest);
        lowest = smaller(finite ? original : INFINITY, lowest);
        highest = larger(finite ? original : -INFINITY, highest);
        count += finite ? 1 : 0;
    }
    return {static_cast<double>(count), squares, squaresInNoise, largest, lowest, highest};
}

/// Whether a particle that is one voxel differs from it by more than half its step.
template <bool Quantized, class Voxel, class Value>
APR_ALSO_FOR_AVX2 bool anyVoxelStrays(const Voxel* source, const Value* stored, const std::uint8_t* shifts,
                                      const ValueRule steps, int width) {
    std::uint8_t strays = 0;
    for (int x = 0; x < width; ++x) {
        const Value original = source[x];
        const Value value = stored[x];
        int fits = (value == original) | (shifts[x] != 0);
        if constexpr (std::is_floating_point_v<Voxel>) {
            fits |= static_cast<int>(std::isnan(value)) & static_cast<int>(std::isnan(original));
        }
        if constexpr (Quantized) {
            fits |= 2 * std::abs(static_cast<float>(value) - original) <= steps.step(original, 1);
        }
        strays |= fits ^ 1;
    }
    return strays != 0;
}

/// Gives each voxel of a row what holds for its cell of side 2.
APR_ALSO_FOR_AVX2 void spreadCells(const std::uint8_t* shifts, const float* means, const NoiseRule noise,
                                   float leastNoise, int cells, std::uint8_t* __restrict voxelShifts,
                                   float* __restrict perNoise) {
    for (std::ptrdiff_t x = 0; x < cells; ++x) {
        perNoise[2 * x] = perNoise[2 * x + 1] = 1 / larger(noise.at(means[x]), leastNoise);
    }
    for (std::ptrdiff_t x = 0; x < cells; ++x) {
        voxelShifts[2 * x] = voxelShifts[2 * x + 1] = shifts[x];
    }
}

/// Of the cells of side 2 in a row, lists the limits on their particle's value, and tells whether one of
/// those values is in doubt.
template <class Value>
[[gnu::flatten]] APR_ALSO_FOR_AVX2 bool markSuspects(const CellLimits& limits, int z, int y,
                                                     const int* shifts, const Value* stored, int cells,
                                                     int* __restrict suspects) {
    const auto ownAt = limits.ownOf(z, y);
    const auto inheritedAt = limits.inheritedOf(z, y);
    const float* means = limits.fine.mean.row(z, y);
    int any = 0;
    for (int x = 0; x < cells; ++x) {
        const float value = stored[std::ptrdiff_t{2} * x];
        const int own = ownAt(x).exclude(value);
        const int inherited = inheritedAt(x).exclude(value);
        const int hidesNan = static_cast<int>(std::isnan(means[x])) & static_cast<int>(!std::isnan(value));
        suspects[x] = ((own | hidesNan) & (shifts[x] > 0)) | (inherited & (shifts[x] > 1));
        any |= suspects[x];
    }
    return any != 0;
}

} // namespace

template <class Voxel, class Value>
class VoxelCheck::Rows {
public:
    Rows(const StoredImage& image, const SourceBlocks& source, const CellGrid<Value>& stored,
         const CellGrid<std::uint8_t>& shifts)
        : m_image(image),
          m_limits(source.limits),
          m_source(source.voxels.as<Voxel>()),
          m_stored(stored),
          m_shifts(shifts),
          m_values(image),
          // The square-root coding has no Q, and is allowed what the default one is.
          m_rule(image.noise, image.leastNoise, std::is_integral_v<Value>,
                 image.quantization ? 1 : image.quantize),
          m_width(stored.box.x.end),
          m_cells(shifts.box.x.end),
          m_cellShifts(m_cells),
          m_suspects(m_cells),
          m_voxelShifts(2 * m_cells),
          m_perNoise(2 * m_cells),
          m_blocks(divideUp(m_width, blockSide)) {}

    ErrorTotals check() {
        for (const Range rows : cutAtMultiples(m_shifts.box.y, blockSide / 2)) {
            for (int z = m_shifts.box.z.begin; z < m_shifts.box.z.end; ++z) {
                for (int y = rows.begin; y < rows.end; ++y) {
                    judgeCells(z, y);
                    compareVoxelsOfCells(z, y);
                }
            }
            for (ErrorPlace& worst : m_blocks) {
                if (worst.inNoise != 0) {
                    m_totals.addLostPlace(std::exchange(worst, {}));
                }
            }
        }
        return std::move(m_totals);
    }

private:
    /// For a cell of side 2.
    void noteLoss(int z, int y, int x, float excess) {
        if (ErrorPlace& worst = m_blocks[2 * x / blockSide]; std::abs(excess) > std::abs(worst.inNoise)) {
            worst = {m_image.time, 2 * z, 2 * y, 2 * x, excess};
        }
    }

    void judgeCells(int z, int y) {
        const Value* stored = m_stored.row(2 * z, 2 * y);
        // As wide as the floats beside them, so that short rows vectorise too.
        std::copy_n(m_shifts.row(z, y), m_cells, m_cellShifts.begin());
        if (!markSuspects(m_limits, z, y, m_cellShifts.data(), stored, m_cells, m_suspects.data())) {
            return;
        }
        const auto ownAt = m_limits.ownOf(z, y);
        const auto inheritedAt = m_limits.inheritedOf(z, y);
        const float* means = m_limits.fine.mean.row(z, y);
        for (int x = 0; x < m_cells; ++x) {
            if (m_suspects[x] != 0) {
                const int shift = m_cellShifts[x];
                const float voxels = voxelsInCell(m_image.particles.shape, 1 << shift, 2 * z >> shift,
                                                  2 * y >> shift, 2 * x >> shift);
                noteLoss(
                    z, y, x,
                    m_rule.excess(stored[2 * x], voxels, shift > 1 ? inheritedAt(x) : ownAt(x), means[x]));
            }
        }
    }

    void compareVoxelsOfCells(int z, int y) {
        spreadCells(m_shifts.row(z, y), m_limits.fine.mean.row(z, y), m_limits.rule.noise(),
                    m_image.leastNoise, m_cells, m_voxelShifts.data(), m_perNoise.data());
        const bool hasVoxelParticles = std::memchr(m_shifts.row(z, y), 0, m_cells) != nullptr;
        for (int plane = 2 * z; plane < std::min(2 * z + 2, m_stored.box.z.end); ++plane) {
            for (int row = 2 * y; row < std::min(2 * y + 2, m_stored.box.y.end); ++row) {
                measureRow(plane, row);
                if (hasVoxelParticles) {
                    checkVoxelParticles(plane, row);
                }
            }
        }
    }

    void measureRow(int z, int y) {
        const Voxel* source = m_source.row(z, y);
        const Value* stored = m_stored.row(z, y);
        const auto errorAt = [&](int x) {
            return std::isfinite(source[x]) ? static_cast<double>(stored[x]) - source[x] : 0;
        };
        m_totals.addDifferences(differencesOf(source, stored, m_perNoise.data(), m_width), [&] {
            const int x = std::ranges::max(std::views::iota(0, m_width), {},
                                           [&](int at) { return std::abs(errorAt(at)); });
            // In the same unit as a lost place there.
            const float noise = larger(m_limits.rule.noise().at(stored[x]), m_image.leastNoise);
            return ErrorPlace{m_image.time, z, y, x, errorAt(x) / noise};
        });
    }

    void checkVoxelParticles(int z, int y) {
        const Voxel* source = m_source.row(z, y);
        const Value* stored = m_stored.row(z, y);
        // Finer steps keep a voxel within its limits.
        const bool isCoarse = m_image.quantize > 1 || m_image.quantization;
        const auto strays =
            m_image.quantize > 0 ? anyVoxelStrays<true, Voxel, Value> : anyVoxelStrays<false, Voxel, Value>;
        const bool anyStrays = strays(source, stored, m_voxelShifts.data(), m_values.steps(), m_width);
        if (!anyStrays && !isCoarse) {
            return;
        }
        const auto ownAt = m_limits.ownOf(z / 2, y / 2);
        for (int x = 0; x < m_width; ++x) {
            const float original = source[x];
            const float value = stored[x];
            if (m_voxelShifts[x] != 0 || value == original) {
                continue;
            }
            if (anyStrays) {
                m_values.checkVoxel(value, original, z, y, x);
            }
            if (std::isinf(original)) {
                // Release 1.0 stored it as NaN.
                noteLoss(z / 2, y / 2, x / 2, INFINITY);
            } else if (isCoarse && std::isfinite(ownAt(x / 2).low)) {
                noteLoss(z / 2, y / 2, x / 2,
                         m_rule.excess(value, 1,
                                       m_limits.rule.around(original, original, GuardRule::voxelShare),
                                       original));
            }
        }
    }

    const StoredImage& m_image;
    const CellLimits& m_limits;
    GridView<Voxel> m_source;
    CellGrid<Value> m_stored;
    CellGrid<std::uint8_t> m_shifts;
    ValueCheck m_values;
    LossRule m_rule;
    int m_width;
    int m_cells;
    /// For one row of cells of side 2, and for the rows of voxels in it.
    std::vector<int> m_cellShifts;
    std::vector<int> m_suspects;
    std::vector<std::uint8_t> m_voxelShifts;
    std::vector<float> m_perNoise;
    /// The worst loss so far in each block of one row.
    std::vector<ErrorPlace> m_blocks;
    ErrorTotals m_totals;
};

VoxelCheck::VoxelCheck(const StoredImage& image)
    : m_image(image),
      m_levels(image.particles.shape),
      m_reconstruction(reconstruct(image.particles, 0, ReconstructionMode::Constant, image.fileName)),
      m_particles(image.particles, false, std::nullopt, image.fileName) {}

std::size_t VoxelCheck::bytesFor(Shape box, VoxelType values) {
    // A byte for each voxel covers the shifts, and the grids and rows from which the values are built.
    constexpr std::size_t bytesPerColumn = 16;
    return box.count() * (bytesPerVoxel(values) + 1) + bytesPerColumn * box.x;
}

/// For each cell of side 2, the shift of the particle that holds it, or 0 if it is split.
CellGrid<std::uint8_t> VoxelCheck::findShifts(const Box& voxels) {
    const int finest = m_levels.finest();
    auto shifts = CellGrid<std::uint8_t>::in(m_shifts[0], coarsened(voxels, finest));
    *shifts.items = 0;
    for (int level = 1; level < finest; ++level) {
        const Box box = coarsened(voxels, finest - level);
        const auto parents = std::exchange(shifts, CellGrid<std::uint8_t>::in(m_shifts[level % 2], box));
        for (int z = box.z.begin; z < box.z.end; ++z) {
            m_particles.load(level, z, box.y);
            for (int y = box.y.begin; y < box.y.end; ++y) {
                std::uint8_t* row = shifts.row(z, y);
                repeatRow(parents.row(z / 2, y / 2), box.x, row);
                for (const int x : m_particles.row(y).columns) {
                    row[x] = static_cast<std::uint8_t>(finest - level);
                }
            }
        }
    }
    return shifts;
}

ErrorTotals VoxelCheck::check(const SourceBlocks& source) {
    const auto checkAs = [&]<class Voxel, class Value>(Voxel, Value) {
        m_values.reserve(source.box.shape().count() * sizeof(Value));
        const auto stored = CellGrid<Value>::packed(source.box, m_values.as<Value>());
        m_reconstruction->read(source.box, m_values.data(), stored.planeStride * sizeof(Value));
        return Rows<Voxel, Value>(m_image, source, stored, findShifts(source.box)).check();
    };
    return visitVoxelType(source.type, [&](auto voxel) {
        return m_image.particles.type == VoxelType::Float32 ? checkAs(voxel, 0.0F) : checkAs(voxel, voxel);
    });
}

} // namespace apr
