#include "engine/jobs/verify/value_check.h"

#include <fmt/format.h>

#include <limits>

namespace apr {

ValueCheck::ValueCheck(const StoredImage& image)
    : m_image(image),
      m_levels(image.particles.shape),
      m_particles(image.particles, false, 0, image.fileName) {
    if (image.particles.tree && image.hasExactMeans) {
        m_tree.emplace(image.particles, true, 0, image.fileName);
    }
}

template <class Voxel>
void ValueCheck::checkRows(RowReader& rows, int level, const SumGrid& sums) {
    for (int z = sums.box.z.begin; z < sums.box.z.end; ++z) {
        rows.load(level, z, sums.box.y);
        for (int y = sums.box.y.begin; y < sums.box.y.end; ++y) {
            const RowReader::Row row = rows.row(y);
            const auto* value = row.values<Voxel>();
            const VoxelSum* cells = sums.row(z, y);
            for (const int x : row.columns) {
                // Most values pass this test, which needs no division.
                const double excess = 2 * (*value * cells[x].count - cells[x].total);
                if (!std::is_integral_v<Voxel> || excess <= -cells[x].count || excess > cells[x].count) {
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

bool ValueCheck::accepts(double value, const VoxelSum& sum, int level) const {
    if (sum.count == 0) {
        return !std::isfinite(value);
    }
    const double mean = sum.mean();
    if (m_image.particles.type == VoxelType::Float32) {
        // Our means are rounded once, and LibAPR's at each level. The backends flush subnormal numbers to 0.
        const double rounding = m_image.hasExactMeans ? 0x1p-22 : 1e-5;
        return std::abs(value - mean) <=
               rounding * sum.magnitude / sum.count + 2.0 * std::numeric_limits<float>::min();
    }
    // The sums of over 2³² voxels may have been rounded.
    double slack = sum.count > 0x1p32 ? 1e-6 : 0.0;
    if (!m_image.hasExactMeans) {
        slack = m_levels.finest() - level + (m_image.quantization ? 1 : 0);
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
    if (accepts(value, sum, cell.level)) {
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
        fmt::format("the cell of side {} at z {}, y {}, x {} holds {:.8g}, but the mean of its voxels "
                    "is {:.8g}",
                    side, cell.z * side, cell.y * side, cell.x * side, value, sum.mean()));
}

} // namespace apr
