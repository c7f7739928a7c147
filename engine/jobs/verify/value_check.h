#pragma once

#include "engine/compute/method/noise_rule.h"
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
    int time = 0;
    /// Q, if the values are rounded to steps of `noise`, and else 0.
    float quantize = 0;
    /// Errors are in units of this noise, or of the positive `leastNoise` where that is more.
    NoiseCurve noise = {};
    float leastNoise = 1;
};

/// Compares the values of particles and tree cells with the source. Throws Mismatch. For one thread.
class ValueCheck {
public:
    explicit ValueCheck(const StoredImage& image);

    void checkCells(int level, const SumGrid& sums);

    void checkVoxel(float value, float voxel, int z, int y, int x) const {
        require(value, sumOf(voxel), {m_levels.finest(), z, y, x});
    }

    /// No step that the conversion took is wider than these.
    [[nodiscard]] const ValueRule& steps() const { return m_steps; }

private:
    struct Cell {
        int level;
        int z;
        int y;
        int x;
    };

    template <class Voxel>
    void checkRows(RowReader& rows, int level, const SumGrid& sums);
    [[nodiscard]] bool accepts(double value, const VoxelSum& sum, const Cell& cell) const;
    [[nodiscard]] double halfStep(float mean, const Cell& cell) const;
    void require(double value, const VoxelSum& sum, const Cell& cell) const;

    const StoredImage& m_image;
    Levels m_levels;
    ValueRule m_steps;
    RowReader m_particles;
    std::optional<RowReader> m_tree;
};

} // namespace apr
