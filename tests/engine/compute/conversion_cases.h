#pragma once

#include "engine/compute/pipeline/conversion.h"

#include <string>
#include <vector>

namespace apr::test {

/// One channel, with thresholds that suit makeBlobs().
Conversion blobConversion(Shape shape, VoxelType type, unsigned seed);

/// Seeded shape, type, channels and parameters. Successive seeds span three or more blocks along each axis
/// in turn.
Conversion randomConversion(unsigned seed);

/// The same with what the oracle does not model: quantizing, fractions, and guards on voxels that are not
/// finite.
Conversion randomConversionOfAnyKind(unsigned seed);

/// The narrowest bands, thinnest slabs and smallest batches there are, with all particles on disk.
PassPlan smallestPlan(const Conversion& conversion, int keptLevelsBelowFinest);

/// Everything in a list of cells.
struct ListedCells {
    std::vector<std::uint64_t> rowEnds;
    std::vector<std::uint16_t> columns;
    std::vector<std::vector<std::byte>> values;

    ListedCells(const CellList& cells, const ParticleSet& set);
    bool operator==(const ListedCells&) const = default;
};

bool sameBits(const ParticleSet& a, const ParticleSet& b);

/// Empty if the particles tile the volume at the oracle's levels, the tree holds their ancestors, and every
/// value is the mean of its voxels.
std::string differenceFromOracle(const Conversion& conversion, const ParticleSet& set);

} // namespace apr::test
