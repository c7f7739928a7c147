#pragma once

#include "engine/aprfile/cell_rows.h"
#include "engine/aprfile/quantization.h"
#include "engine/verify/voxel_sums.h"

#include <stdexcept>

namespace apr {

/// The file does not belong to the source. The text says what differs, and names neither.
class Mismatch : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// One channel at one time point of a file.
struct StoredImage {
    std::string fileName;
    ParticleSet particles;
    std::optional<Quantization> quantization;
    /// Otherwise LibAPR wrote it, which truncates at each level and weights the voxels at the edge unevenly.
    bool hasExactMeans = true;
};

/// Compares the values of particles and tree cells with the source. Throws Mismatch. For one thread.
class ValueCheck {
public:
    explicit ValueCheck(const StoredImage& image);

    /// `magnitude` is that of the largest finite voxel in the cells, which bounds the rounding of floats.
    void checkCells(int level, const SumGrid& sums, double magnitude);

    template <class Voxel>
    void checkVoxels(const CellGrid<Voxel>& voxels) {
        const Box& box = voxels.box;
        for (int z = box.z.begin; z < box.z.end; ++z) {
            m_particles.load(m_levels.finest(), z, box.y);
            for (int y = box.y.begin; y < box.y.end; ++y) {
                const CellRows::Row row = m_particles.row(y);
                const auto* value = row.values<Voxel>();
                const Voxel* source = voxels.row(z, y);
                for (const int x : row.columns) {
                    if (*value != source[x]) {
                        const double count = std::isfinite(source[x]) ? 1 : 0;
                        require(*value, {count * source[x], count}, {m_levels.finest(), z, y, x}, 0);
                    }
                    ++value;
                }
            }
        }
    }

private:
    struct Cell {
        int level;
        int z;
        int y;
        int x;
    };

    template <class Voxel>
    void checkRows(CellRows& rows, int level, const SumGrid& sums, double magnitude);
    [[nodiscard]] bool accepts(double value, const VoxelSum& sum, int level, double magnitude) const;
    void require(double value, const VoxelSum& sum, const Cell& cell, double magnitude) const;

    const StoredImage& m_image;
    Levels m_levels;
    CellRows m_particles;
    std::optional<CellRows> m_tree;
};

} // namespace apr
