#include "engine/cpu/tile_layout.h"

#include <limits>

namespace apr::cpu {
namespace {

constexpr int cacheLineFloats = 16;

int tileColumns(const SmoothingBlock& block) {
    const int segments = divideUp(block.x.length, segmentLength);
    return divideUp(segments, divideUp(segments, TileLayout::maxSegments)) * segmentLength;
}

/// Short tiles balance the load, but each repeats the passes along z and x for its run-in.
int tileRows(const SmoothingBlock& block, int tilesPerRowPart, int threads) {
    const int segments = block.rows.size() / segmentLength;
    int bestRows = block.rows.size();
    double leastCost = std::numeric_limits<double>::max();
    for (int parts = 1; parts <= std::min(segments, 4 * threads); ++parts) {
        const int rows = divideUp(segments, parts) * segmentLength;
        const int rounds = divideUp(tilesPerRowPart * divideUp(block.rows.size(), rows), threads);
        const double unevenness = threads > 1 ? 0.15 : 0;
        const double cost = (rounds + unevenness) * (rows + (parts > 1 ? 1.3 * block.y.filter.runIn : 0));
        if (cost < leastCost) {
            leastCost = cost;
            bestRows = rows;
        }
    }
    return bestRows;
}

/// An odd number of cache lines, so that parallel rows fall into different cache sets.
std::ptrdiff_t staggered(std::ptrdiff_t floats) {
    return (divideUp<std::ptrdiff_t>(floats, cacheLineFloats) | 1) * cacheLineFloats;
}

} // namespace

std::vector<Tile> cutIntoTiles(const SmoothingBlock& block, int threads) {
    const Range allColumns = SplineAxis::segmentsCovering({0, block.x.length});
    const int columns = tileColumns(block);
    const int rows =
        tileRows(block, block.planes.size() / segmentLength * divideUp(allColumns.end, columns), threads);
    std::vector<Tile> tiles;
    for (int y = block.rows.begin; y < block.rows.end; y += rows) {
        for (int z = block.planes.begin; z < block.planes.end; z += segmentLength) {
            for (int x = 0; x < allColumns.end; x += columns) {
                tiles.push_back({z, Range{y, y + rows}.clippedTo(block.rows),
                                 Range{x, x + columns}.clippedTo(allColumns)});
            }
        }
    }
    return tiles;
}

TileLayout::TileLayout(const SmoothingBlock& block) {
    const int columns = tileColumns(block);
    const int readColumns =
        roundUp(std::min(block.x.length, columns + 2 * (block.x.filter.runIn + 1)), maxLaneCount);
    const int outputColumns = roundUp(columns / segmentLength * segmentOutputs, maxLaneCount);
    lineFloats = staggered(readColumns);
    rowFloats = staggered(outputColumns);
    ringRows = std::min(block.y.length, block.y.inputCount());
    ringPlaneFloats = staggered(rowFloats * ringRows);

    transposedInputs = lines + (waitingLines + 1) * lineFloats;
    transposedOutputs = transposedInputs + std::ptrdiff_t{readColumns} * maxLaneCount;
    smoothed = transposedOutputs + std::ptrdiff_t{outputColumns} * maxLaneCount;
    ring = smoothed + smoothedRowFloats * (smoothedPlanes * segmentOutputs);
    totalFloats = ring + ringPlaneFloats * std::min(block.z.length, segmentOutputs);
}

} // namespace apr::cpu
