#include "engine/jobs/verify/comparison.h"

#include "engine/base/ordered_pipeline.h"
#include "engine/formats/apr/reconstruction.h"

#include <tbb/concurrent_queue.h>
#include <tbb/parallel_for_each.h>

// The source is read in pieces, and each piece is checked in tiles of whole rows. A tile holds the cells of
// the finest levels whole. Coarser cells are summed up plane by plane, and checked as they are completed.
namespace apr {
namespace {

constexpr int tileShift = 4;
constexpr int tileSide = 1 << tileShift;
static_assert(tileSide == ErrorPlaces::boxSide);
constexpr int tileVoxels = 1 << 18;

int tileRowsOf(Shape shape) {
    return roundUp(divideUp(tileVoxels, std::min(tileSide, shape.z) * shape.x), tileSide);
}

/// For the voxels of `piece`, and for the reconstruction, sums and errors of the tiles that `threads` check.
std::size_t bytesToCheck(Shape piece, int tileRows, std::size_t voxelBytes, int threads) {
    const Shape tile{std::min(tileSide, piece.z), std::min(tileRows, piece.y), piece.x};
    // One plane of the sums over cells of side 2, and a byte per voxel for the coarser sums and the errors.
    const std::size_t sumBytes = sizeof(VoxelSum) / 3 * tile.y * tile.x + tile.count();
    const int tiles = divideUp(piece.z, tile.z) * divideUp(piece.y, tile.y);
    return piece.count() * voxelBytes + std::min(threads, tiles) * (tile.count() * voxelBytes + sumBytes);
}

/// The levels whose cells are larger than a tile.
class CoarseLevels {
public:
    CoarseLevels(const StoredImage& image, int tileLevel)
        : m_levels(image.particles.shape), m_check(image), m_planes(tileLevel) {}

    /// Takes the sums of `level` in the order of their planes, and of the rows in each.
    void add(int level, const SumGrid& sums) {
        if (level == 0) {
            return;
        }
        const Shape grid = m_levels.grid(level);
        const Shape parentGrid = m_levels.grid(level - 1);
        auto& planes = m_planes[level - 1];
        for (int z = sums.box.z.begin; z < sums.box.z.end; ++z) {
            std::vector<VoxelSum>& storage = planes[z / 2];
            storage.resize(static_cast<std::size_t>(parentGrid.y) * parentGrid.x);
            const auto parents =
                SumGrid::packed({{z / 2, z / 2 + 1}, {0, parentGrid.y}, {0, parentGrid.x}}, storage.data());
            addToParents(sums.part({z, z + 1}, sums.box.y), parents);
            if (sums.box.y.end == grid.y && (z % 2 == 1 || z + 1 == grid.z)) {
                m_check.checkCells(level - 1, parents);
                add(level - 1, parents);
                planes.erase(z / 2);
            }
        }
    }

private:
    Levels m_levels;
    ValueCheck m_check;
    /// For each level, the planes that are begun but not complete.
    std::vector<std::map<int, std::vector<VoxelSum>>> m_planes;
};

struct TileResult {
    Box box;
    ErrorTotals errors;
    /// On the coarsest level that a tile holds whole.
    std::vector<VoxelSum> sums;
};

template <class Voxel>
class Comparison {
public:
    Comparison(const StoredImage& image, const Volume& source, int time, const RunControl& control)
        : m_image(image),
          m_source(source),
          m_time(time),
          m_control(control),
          m_levels(source.shape()),
          m_reconstruction(reconstruct(image.particles, 0, ReconstructionMode::Constant, image.fileName)),
          m_shift(std::min(tileShift, m_levels.finest())),
          m_tileRows(tileRowsOf(source.shape())) {}

    ErrorTotals run(std::size_t memoryBytes) {
        const std::vector<Box> pieces = planPieces(memoryBytes);
        const int tileLevel = m_levels.finest() - m_shift;
        CoarseLevels coarse(m_image, tileLevel);
        ErrorTotals errors;
        runOrdered<Piece>(
            pieces.size(), memoryBytes / bytesFor(pieces.front().shape()),
            [&](std::size_t index, Piece& piece) { checkPiece(pieces[index], piece); },
            [&](std::size_t, Piece& piece) {
                for (TileResult& tile : piece.tiles) {
                    errors.merge(tile.errors);
                    coarse.add(tileLevel, SumGrid::packed(coarsened(tile.box, m_shift), tile.sums.data()));
                }
            },
            m_control);
        return errors;
    }

private:
    struct Piece {
        HostBuffer voxels;
        std::vector<TileResult> tiles;
    };

    struct Scratch {
        std::vector<Voxel> reconstruction;
        std::array<std::vector<VoxelSum>, tileShift + 1> sums;
        std::vector<float> errors;
    };

    [[nodiscard]] std::size_t bytesFor(Shape piece) const {
        return bytesToCheck(piece, m_tileRows, sizeof(Voxel), tbb::this_task_arena::max_concurrency());
    }

    /// Whole chunks of the source, if they fit, so that none is decoded twice.
    [[nodiscard]] std::vector<Box> planPieces(std::size_t memoryBytes) const {
        const Shape chunk = m_source.chunkShape();
        const Box whole = Box::whole(m_source.shape());
        int planes = roundUp(chunk.z, tileSide);
        int rows = roundUp(std::max(chunk.y, m_tileRows), tileSide);
        const auto isTooLarge = [&] {
            const Shape piece{std::min(planes, whole.z.end), std::min(rows, whole.y.end), whole.x.end};
            return piece.count() * sizeof(Voxel) > memoryBytes / 2 || bytesFor(piece) > memoryBytes;
        };
        while (isTooLarge() && std::max(planes, rows) > tileSide) {
            int& longer = rows >= planes ? rows : planes;
            longer = roundUp(longer / 2, tileSide);
        }
        std::vector<Box> pieces;
        for (const Range z : cutAtMultiples(whole.z, planes)) {
            for (const Range y : cutAtMultiples(whole.y, rows)) {
                pieces.push_back({z, y, whole.x});
            }
        }
        return pieces;
    }

    void checkPiece(const Box& box, Piece& piece) {
        constexpr std::size_t readBytes = std::size_t{4} << 20;
        piece.voxels.reserve(box.shape().count() * sizeof(Voxel));
        const auto voxels = CellGrid<Voxel>::packed(box, piece.voxels.template as<Voxel>());
        tbb::parallel_for_each(splitForReading(m_source, box, readBytes), [&](const Box& part) {
            m_control.throwIfCancelled();
            readInto(m_source, voxels.part(part.z, part.y));
        });
        piece.tiles.clear();
        for (const Range z : cutAtMultiples(box.z, tileSide)) {
            for (const Range y : cutAtMultiples(box.y, m_tileRows)) {
                piece.tiles.push_back({{z, y, box.x}, {}, {}});
            }
        }
        tbb::parallel_for_each(piece.tiles, [&](TileResult& tile) {
            m_control.throwIfCancelled();
            Scratch scratch;
            m_idleScratch.try_pop(scratch);
            checkTile(voxels.part(tile.box.z, tile.box.y), scratch, tile);
            m_idleScratch.push(std::move(scratch));
        });
    }

    static void readInto(const Volume& volume, const CellGrid<Voxel>& voxels) {
        volume.read(voxels.box, reinterpret_cast<std::byte*>(voxels.items),
                    voxels.planeStride * sizeof(Voxel));
    }

    void checkTile(const CellGrid<Voxel>& source, Scratch& scratch, TileResult& result) {
        const Box& box = source.box;
        const auto stored = CellGrid<Voxel>::in(scratch.reconstruction, box);
        readInto(*m_reconstruction, stored);
        for (int z = box.z.begin; z < box.z.end; ++z) {
            result.errors.addVoxels(source.row(z, box.y.begin), stored.row(z, box.y.begin),
                                    stored.planeStride);
        }
        result.errors.places.search(source, stored, m_levels.voxels(), m_time, scratch.errors);
        ValueCheck check(m_image);
        check.checkVoxels(source);
        // The sums over cells of side 2 outweigh the voxels, so only one plane of them is held.
        const SumGrid sideFour = zeroSums(scratch.sums[2], coarsened(box, 2));
        SumGrid sums = sideFour;
        for (const Range planes : cutAtMultiples(box.z, 2)) {
            sums = sumVoxels(source.part(planes, box.y), scratch.sums[1]);
            if (m_shift > 0) {
                check.checkCells(m_levels.finest() - 1, sums);
            }
            addToParents(sums, sideFour);
        }
        for (int shift = 2; shift <= m_shift; ++shift) {
            if (shift == 2) {
                sums = sideFour;
            } else {
                addToParents(sums, zeroSums(scratch.sums[shift], coarsened(box, shift)));
                sums = SumGrid::packed(coarsened(box, shift), scratch.sums[shift].data());
            }
            check.checkCells(m_levels.finest() - shift, sums);
        }
        result.sums.assign(sums.items, sums.items + sums.box.shape().count());
    }

    const StoredImage& m_image;
    const Volume& m_source;
    int m_time;
    const RunControl& m_control;
    Levels m_levels;
    std::shared_ptr<const Volume> m_reconstruction;
    int m_shift;
    int m_tileRows;
    /// As many as were in use at once, which may be far fewer than there are threads.
    tbb::concurrent_queue<Scratch> m_idleScratch;
};

} // namespace

std::size_t leastComparisonBytes(Shape shape, VoxelType type) {
    const Shape piece{std::min(tileSide, shape.z), std::min(tileSide, shape.y), shape.x};
    return bytesToCheck(piece, tileSide, bytesPerVoxel(type), 1);
}

ErrorTotals compareWithSource(const StoredImage& image, const Volume& source, int time,
                              std::size_t memoryBytes, const RunControl& control) {
    return visitVoxelType(source.type(), [&]<class Voxel>(Voxel) {
        return Comparison<Voxel>(image, source, time, control).run(memoryBytes);
    });
}

} // namespace apr
