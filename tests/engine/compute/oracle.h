#pragma once

#include "engine/compute/pipeline/conversion.h"

#include <vector>

namespace apr::test {

/// The method on whole volumes in double precision, written for reading. It shares no code with the engine.
struct Dense {
    Shape shape;
    std::vector<double> values;

    explicit Dense(Shape size) : shape(size), values(size.count()) {}
    explicit Dense(const Volume& volume);

    double& at(int z, int y, int x) { return values[(std::size_t{1} * z * shape.y + y) * shape.x + x]; }
    [[nodiscard]] double at(int z, int y, int x) const { return const_cast<Dense&>(*this).at(z, y, x); }
};

struct OracleFields {
    Dense smoothed;
    Dense gradient;
    Dense intensity;
    Dense scale;
};

OracleFields oracleFields(const Volume& volume, const FieldParameters& parameters);

/// For each voxel, the level of the particle that covers it.
std::vector<int> oracleLevels(const Conversion& conversion);

/// The exact mean of the finite voxels in a cell; NaN if there is none.
double oracleMean(const Dense& voxels, int side, int z, int y, int x);

} // namespace apr::test
