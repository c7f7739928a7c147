#include "engine/compute/cpu/brick_layout.h"

#include <limits>

namespace apr::cpu {
namespace {

constexpr int cacheLineFloats = 16;

int brickColumns(int width) {
    const int segments = divideUp(width, segmentLength);
    return divideUp(segments, divideUp(segments, BrickLayout::maxSegments)) * segmentLength;
}

/// Short bricks balance the load, but each repeats the passes along z and x for its run-in.
int brickRows(const SmoothingRegion& region, int bricksPerRowPart, int threads) {
    const int segments = region.rows.size() / segmentLength;
    int bestRows = region.rows.size();
    double leastCost = std::numeric_limits<double>::max();
    for (int parts = 1; parts <= std::min(segments, 4 * threads); ++parts) {
        const int rows = divideUp(segments, parts) * segmentLength;
        const int rounds = divideUp(bricksPerRowPart * divideUp(region.rows.size(), rows), threads);
        const double unevenness = threads > 1 ? 0.15 : 0;
        const double cost = (rounds + unevenness) * (rows + (parts > 1 ? 1.3 * region.y.filter.runIn : 0));
        if (cost < leastCost) {
            leastCost = cost;
            bestRows = rows;
        }
    }
    return bestRows;
}

/// Cores differ in speed, so long bricks leave a fifth of their rows to short ones, which come last.
std::vector<Range> cutRows(Range all, int rows, int threads) {
    const int shortRows =
        threads > 2 && rows >= 16 * segmentLength ? rows / 5 / segmentLength * segmentLength : 0;
    const int longParts = divideUp(all.size(), rows);
    std::vector<Range> parts;
    for (int y = all.begin; y < all.end; y = parts.back().end) {
        parts.push_back(
            Range{y, y + (std::ssize(parts) < longParts ? rows - shortRows : shortRows)}.clippedTo(all));
    }
    return parts;
}

/// An odd number of cache lines, so that parallel rows fall into different cache sets.
std::ptrdiff_t staggered(std::ptrdiff_t floats) {
    return (divideUp<std::ptrdiff_t>(floats, cacheLineFloats) | 1) * cacheLineFloats;
}

} // namespace

std::vector<Brick> cutIntoBricks(const SmoothingRegion& region, int threads) {
    const Range allColumns = region.columns.clippedTo(SplineAxis::segmentsCovering({0, region.x.length}));
    // The scratch memory is laid out for bricks of the full width.
    const int columns = std::min(brickColumns(allColumns.size()), brickColumns(region.x.length));
    const int rows = brickRows(
        region, region.planes.size() / segmentLength * divideUp(allColumns.size(), columns), threads);
    std::vector<Brick> bricks;
    for (const Range part : cutRows(region.rows, rows, threads)) {
        for (int z = region.planes.begin; z < region.planes.end; z += segmentLength) {
            for (int x = allColumns.begin; x < allColumns.end; x += columns) {
                bricks.push_back({z, part, Range{x, x + columns}.clippedTo(allColumns)});
            }
        }
    }
    return bricks;
}

BrickLayout::BrickLayout(const SmoothingRegion& region) {
    const int columns = brickColumns(region.x.length);
    const int readColumns =
        roundUp(std::min(region.x.length, columns + 2 * (region.x.filter.runIn + 1)), maxLaneCount);
    const int outputColumns = roundUp(columns / segmentLength * segmentOutputs, maxLaneCount);
    lineFloats = staggered(readColumns);
    rowFloats = staggered(outputColumns);
    ringRows = std::min(region.y.length, region.y.inputCount());
    ringPlaneFloats = staggered(rowFloats * ringRows);

    transposedInputs = lines + (waitingLines + 1) * lineFloats;
    transposedOutputs = transposedInputs + std::ptrdiff_t{readColumns} * maxLaneCount;
    smoothed = transposedOutputs + std::ptrdiff_t{outputColumns} * maxLaneCount;
    ring = smoothed + smoothedRowFloats * (smoothedPlanes * segmentOutputs);
    totalFloats = ring + ringPlaneFloats * std::min(region.z.length, segmentOutputs);
}

} // namespace apr::cpu
