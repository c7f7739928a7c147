#include "engine/tuning/preview/lattice_reading.h"

#include <tbb/parallel_for_each.h>

#include <cmath>
#include <numeric>

namespace apr {
namespace {

constexpr std::size_t pieceBytes = std::size_t{1} << 19;

/// Cuts an axis into runs of points that lie in the same stretch of `length` voxels.
std::vector<Range> groupPoints(const LatticeAxis& axis, int length) {
    std::vector<Range> groups;
    for (int index = 0; index < axis.count; index = groups.back().end) {
        const int begin = axis.at(index) / length * length;
        groups.push_back(axis.indicesIn({begin, begin + length}));
    }
    return groups;
}

/// The points to read at once: whole chunks, and no gaps that are cheaper to skip.
std::vector<Box> cutIntoPieces(const Volume& volume, const Lattice& lattice, Shape reach) {
    constexpr std::size_t gapBytes = 8192;
    const Shape chunk = volume.chunkShape();
    const std::size_t rowBytes = volume.shape().x * bytesPerVoxel(volume.type());
    const bool skipsRows = (lattice.y.step - reach.y) * rowBytes >= gapBytes;
    const auto rows = static_cast<int>(skipsRows ? 1 : divideUp(pieceBytes / reach.z, rowBytes));
    std::vector<Box> pieces;
    for (const Range z : groupPoints(lattice.z, chunk.z)) {
        for (const Range y : groupPoints(lattice.y, roundUp(rows, chunk.y))) {
            pieces.push_back({z, y, {0, lattice.x.count}});
        }
    }
    return pieces;
}

/// `out` has the piece's rows, `planeStride` values apart from plane to plane.
template <class Voxel>
void readPiece(const Volume& volume, const Lattice& points, Shape reach, float* out,
               std::int64_t planeStride) {
    const Shape stack = volume.shape();
    Box box = points.bounds();
    box.z.end = std::min(box.z.end + reach.z - 1, stack.z);
    box.y.end = std::min(box.y.end + reach.y - 1, stack.y);
    box.x.end = std::min(box.x.end + reach.x - 1, stack.x);
    const Shape shape = box.shape();
    const auto voxels = std::make_unique_for_overwrite<Voxel[]>(shape.count());
    volume.read(box, reinterpret_cast<std::byte*>(voxels.get()), sizeof(Voxel) * shape.y * shape.x);
    // Unlike the function's address, a lambda is inlined.
    const auto larger = [](Voxel a, Voxel b) { return largerNumber(a, b); };
    const auto rowAt = [&](int z, int y) { return &voxels[(std::int64_t{z} * shape.y + y) * shape.x]; };
    for (int plane = 0; plane < points.z.count; ++plane) {
        for (int row = 0; row < points.y.count; ++row) {
            const int firstZ = plane * points.z.step;
            const int firstY = row * points.y.step;
            Voxel* peaks = rowAt(firstZ, firstY);
            for (int z = firstZ; z < std::min(firstZ + reach.z, shape.z); ++z) {
                for (int y = firstY + (z == firstZ ? 1 : 0); y < std::min(firstY + reach.y, shape.y); ++y) {
                    std::transform(peaks, peaks + shape.x, rowAt(z, y), peaks, larger);
                }
            }
            float* values = out + plane * planeStride + std::int64_t{row} * points.x.count;
            for (int column = 0, x = 0; column < points.x.count; ++column, x += points.x.step) {
                values[column] =
                    std::accumulate(peaks + x + 1, peaks + std::min(x + reach.x, shape.x), peaks[x], larger);
            }
        }
    }
}

} // namespace

std::vector<float> readLattice(const Volume& volume, const Lattice& lattice, Shape reach,
                               const RunControl& control) {
    const Shape shape = lattice.shape();
    const std::int64_t planeStride = std::int64_t{shape.y} * shape.x;
    std::vector<float> values(shape.count());
    tbb::parallel_for_each(cutIntoPieces(volume, lattice, reach), [&](const Box& piece) {
        control.throwIfCancelled();
        float* out = &values[piece.z.begin * planeStride + std::int64_t{piece.y.begin} * shape.x];
        visitVoxelType(volume.type(), [&]<class Voxel>(Voxel) {
            readPiece<Voxel>(volume, lattice.part(piece), reach, out, planeStride);
        });
    });
    return values;
}

void placeValues(std::span<const float> part, const Box& indices, Shape shape, std::span<float> values) {
    auto row = part.begin();
    for (int z = indices.z.begin; z < indices.z.end; ++z) {
        for (int y = indices.y.begin; y < indices.y.end; ++y, row += indices.x.size()) {
            std::copy_n(row, indices.x.size(),
                        &values[(std::int64_t{z} * shape.y + y) * shape.x + indices.x.begin]);
        }
    }
}

Lattice scatteredLattice(const Box& box, double count) {
    const auto withStep = [&](int step) {
        const auto along = [step](Range range) {
            const int first = (range.size() - 1) % step / 2;
            return LatticeAxis{range.begin + first, step, divideUp(range.size() - first, step)};
        };
        return Lattice{along(box.z), along(box.y), along(box.x)};
    };
    int step = 1;
    while (static_cast<double>(withStep(step).shape().count()) > std::max(1.0, 1.5 * count)) {
        step += 2;
    }
    return withStep(step);
}

} // namespace apr
