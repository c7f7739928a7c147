#include "engine/jobs/verify/value_check.h"

#include "engine/compute/steps/value_steps.h"

#include <fmt/format.h>

#include <limits>

namespace apr {

namespace {

/// Of a float mean that was rounded once, as a share of the mean magnitude of its voxels.
constexpr double floatRounding = 0x1p-22;
/// The backends flush subnormal numbers to 0.
constexpr double flushed = 2.0 * std::numeric_limits<float>::min();

} // namespace

ValueCheck::ValueCheck(const StoredImage& image)
    : m_image(image),
      m_levels(image.particles.shape),
      // A mean that differs from the conversion's in its last bit must not get half the step.
      m_steps{NoiseRule(image.noise), image.quantize * (1 + 0x1p-16F)},
      m_particles(image.particles, false, 0, image.fileName) {
    if (image.particles.tree && image.hasExactMeans) {
        m_tree.emplace(image.particles, true, 0, image.fileName);
    }
}

template <class Voxel>
void ValueCheck::checkRows(RowReader& rows, int level, const SumGrid& sums) {
    const double leastSlack = halfStep(-FLT_MAX, {level, 0, 0, 0}) + flushed;
    // Most values pass this test, which needs no division.
    const auto isClose = [leastSlack](Voxel value, const VoxelSum& sum) {
        const double excess = value * sum.count - sum.total;
        if constexpr (std::is_integral_v<Voxel>) {
            return (2 * excess > -sum.count && 2 * excess <= sum.count) ||
                   std::abs(excess) < leastSlack * sum.count;
        } else {
            return std::abs(excess) < leastSlack * sum.count + floatRounding * std::abs(sum.total);
        }
    };
    for (int z = sums.box.z.begin; z < sums.box.z.end; ++z) {
        rows.load(level, z, sums.box.y);
        for (int y = sums.box.y.begin; y < sums.box.y.end; ++y) {
            const RowReader::Row row = rows.row(y);
            const auto* value = row.values<Voxel>();
            const VoxelSum* cells = sums.row(z, y);
            for (const int x : row.columns) {
                if (!isClose(*value, cells[x])) {
                    require(*value, cells[x], {level, z, y, x});
                }
                ++value;
            }
        }
    }
}

void ValueCheck::checkCells(int level, const SumGrid& sums) {
    visitVoxelType(m_image.particles.type, [&]<class Voxel>(Voxel) {
        if (level > 0) {
            checkRows<Voxel>(m_particles, level, sums);
        }
        if (m_tree) {
            checkRows<Voxel>(*m_tree, level, sums);
        }
    });
}

double ValueCheck::halfStep(float mean, const Cell& cell) const {
    const int side = m_levels.cellSide(cell.level);
    return m_image.quantize > 0
               ? m_steps.step(mean, voxelsInCell(m_levels.voxels(), side, cell.z, cell.y, cell.x)) / 2
               : 0;
}

bool ValueCheck::accepts(double value, const VoxelSum& sum, const Cell& cell) const {
    if (sum.count == 0) {
        return !std::isfinite(value);
    }
    const double mean = sum.mean();
    const double quantized = halfStep(static_cast<float>(mean), cell);
    if (m_image.particles.type == VoxelType::Float32 || quantized > 0.5) {
        // LibAPR rounds at each level.
        const double rounding = m_image.hasExactMeans ? floatRounding : 1e-5;
        return std::abs(value - mean) <=
               quantized + rounding * std::max(sum.magnitude / sum.count, mean) + flushed;
    }
    // The sums of over 2³² voxels may have been rounded.
    double slack = sum.count > 0x1p32 ? 1e-6 : 0.0;
    if (!m_image.hasExactMeans) {
        slack = m_levels.finest() - cell.level + (m_image.quantization ? 1 : 0);
    }
    const auto rounded = [](double exact) {
        return static_cast<std::uint16_t>(std::clamp(std::floor(exact + 0.5), 0.0, 65535.0));
    };
    const auto& coding = m_image.quantization;
    const std::uint16_t least = rounded(mean - slack);
    const std::uint16_t most = rounded(mean + slack);
    return value >= (coding ? coding->stepBelow(least) : least) &&
           value <= (coding ? coding->stepAbove(most) : most);
}

void ValueCheck::require(double value, const VoxelSum& sum, const Cell& cell) const {
    if (accepts(value, sum, cell)) {
        return;
    }
    const int side = m_levels.cellSide(cell.level);
    const Shape shape = m_levels.voxels();
    const auto isCut = [side](int index, int length) { return length > 1 && (index + 1) * side > length; };
    if (!m_image.hasExactMeans &&
        (isCut(cell.z, shape.z) || isCut(cell.y, shape.y) || isCut(cell.x, shape.x))) {
        return;
    }
    throw Mismatch(
        fmt::format("the particle of side {} at z {}, y {}, x {} holds {:.8g}, but the mean of its voxels "
                    "is {:.8g}",
                    side, cell.z * side, cell.y * side, cell.x * side, value, sum.mean()));
}

} // namespace apr
