#pragma once

#include "engine/formats/apr/quantization.h"
#include "engine/formats/apr/row_reader.h"
#include "engine/jobs/verify/original.h"
#include "engine/jobs/verify/voxel_sums.h"

namespace apr {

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

    void checkCells(int level, const SumGrid& sums);

    template <class Voxel>
    void checkVoxels(const CellGrid<Voxel>& voxels) {
        const Box& box = voxels.box;
        for (int z = box.z.begin; z < box.z.end; ++z) {
            m_particles.load(m_levels.finest(), z, box.y);
            for (int y = box.y.begin; y < box.y.end; ++y) {
                const RowReader::Row row = m_particles.row(y);
                const auto* value = row.values<Voxel>();
                const Voxel* source = voxels.row(z, y);
                for (const int x : row.columns) {
                    if (*value != source[x]) {
                        require(*value, sumOf(source[x]), {m_levels.finest(), z, y, x});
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
    void checkRows(RowReader& rows, int level, const SumGrid& sums);
    [[nodiscard]] bool accepts(double value, const VoxelSum& sum, int level) const;
    void require(double value, const VoxelSum& sum, const Cell& cell) const;

    const StoredImage& m_image;
    Levels m_levels;
    RowReader m_particles;
    std::optional<RowReader> m_tree;
};

} // namespace apr
