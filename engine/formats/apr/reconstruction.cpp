#include "engine/formats/apr/reconstruction.h"

#include "engine/formats/apr/apr_file_error.h"
#include "engine/formats/apr/cell_grid.h"
#include "engine/formats/apr/cell_summary.h"
#include "engine/formats/apr/gaps.h"
#include "engine/formats/apr/row_reader.h"

#include <fmt/format.h>
#include <tbb/enumerable_thread_specific.h>
#include <tbb/parallel_for_each.h>
#include <tbb/parallel_invoke.h>
#include <tbb/task_arena.h>

#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

// A box is built from level 1 down: each level enlarges the grid of the one before and sets its own
// particles into it. That writes a voxel about once, in long runs, whatever the size of its cell.
namespace apr {
namespace {

/// A piece's grids stay in a core's cache.
constexpr int piecePlanes = 4;
constexpr int pieceArea = 1 << 16;
/// In whole rows. More might push each other out of the file's cache before they are used.
constexpr std::size_t mostPrefetchedCells = 1 << 22;

template <class Item>
void repeatCells(const CellGrid<Item>& coarse, int z, int y, const CellGrid<Item>& fine) {
    const Item* parents = coarse.row(z / 2, y / 2) + (fine.box.x.begin / 2 - coarse.box.x.begin);
    repeatRow(parents, fine.box.x, fine.row(z, y));
}

/// Linear interpolation at the centre of a child cell. Split cells hold NaN, and are left out.
float towards(float own, float neighbour) {
    const float step = 0.25F * neighbour - 0.25F * own;
    return own + (std::isnan(step) ? 0.0F : step);
}

int nearestNeighbour(int child, Range parents) {
    return std::clamp(child / 2 + (child % 2 != 0 ? 1 : -1), parents.begin, parents.end - 1);
}

void interpolateCells(const CellGrid<float>& coarse, int z, int y, const CellGrid<float>& fine,
                      std::vector<float>& scratch) {
    const int width = coarse.box.x.size();
    const int nextZ = nearestNeighbour(z, coarse.box.z);
    const int nextY = nearestNeighbour(y, coarse.box.y);
    const std::array rows{coarse.row(z / 2, y / 2), coarse.row(nextZ, y / 2), coarse.row(z / 2, nextY),
                          coarse.row(nextZ, nextY)};
    scratch.resize(std::max<std::size_t>(scratch.size(), 3 * width + 2));
    float* __restrict parents = scratch.data() + 1;
    float* __restrict children = parents + width + 1;
    for (int x = 0; x < width; ++x) {
        parents[x] = towards(towards(rows[0][x], rows[1][x]), towards(rows[2][x], rows[3][x]));
    }
    parents[-1] = parents[0];
    parents[width] = parents[width - 1];
    for (int x = 0; x < width; ++x) {
        children[2 * x] = towards(parents[x], parents[x - 1]);
        children[2 * x + 1] = towards(parents[x], parents[x + 1]);
    }
    std::copy_n(children + (fine.box.x.begin - 2 * coarse.box.x.begin), fine.box.x.size(), fine.row(z, y));
}

/// One channel of a particle set, as the cells of one level.
struct CellImage {
    ParticleSet set;
    int channel = 0;
    int level = 0;
    std::string fileName;

    [[nodiscard]] bool isVoxels() const { return level == Levels(set.shape).finest(); }
    [[nodiscard]] bool isCompressedWithTree() const {
        return dynamic_cast<const CompressedCells*>(set.particles.get()) != nullptr &&
               dynamic_cast<const CompressedCells*>(set.tree.get()) != nullptr;
    }
};

/// The cells of a whole row that are split, and so have their values in the tree or the finer levels.
struct RowGaps {
    /// Left of the box.
    int before = 0;
    int all = 1;
    bool includeLast = true;
};

/// Where the rows that touch `box` are, among the particles or the tree's cells of some levels.
std::vector<CellInterval> locate(const CellImage& image, const Box& box, bool inTree, Range levels) {
    RowReader rows(image.set, inTree, {}, image.fileName);
    std::vector<CellInterval> intervals;
    for (int level = levels.begin; level < levels.end; ++level) {
        const Box cells = coarsened(box, image.level - level);
        for (int z = cells.z.begin; z < cells.z.end; ++z) {
            intervals.push_back(rows.locate(level, z, cells.y));
        }
    }
    return intervals;
}

/// Decodes on all threads what the constant reconstruction of `box` reads from a file with a tree.
void prefetch(const CellImage& image, const Box& box) {
    const auto& particles = dynamic_cast<const CompressedCells&>(*image.set.particles);
    const bool inTree = !image.isVoxels();
    const auto& fillers = inTree ? dynamic_cast<const CompressedCells&>(*image.set.tree) : particles;
    tbb::parallel_invoke(
        [&] { fillers.prefetchValues(locate(image, box, inTree, {image.level, image.level + 1})); },
        [&] {
            const auto placed = locate(image, box, false, {1, inTree ? image.level + 1 : image.level});
            tbb::parallel_invoke([&] { particles.prefetchValues(placed); },
                                 [&] { particles.prefetchColumns(placed); });
        });
}

/// Builds pieces for one call of read().
template <class Voxel, ReconstructionMode Mode>
class PieceBuilder {
    static constexpr bool smooth = Mode == ReconstructionMode::Smooth;
    static constexpr bool hasValues = Mode != ReconstructionMode::Levels;
    using Value = std::conditional_t<smooth, float, Voxel>;

    struct Level {
        CellGrid<std::uint8_t> levels;
        CellGrid<Value> values;
        /// One for each row.
        CellGrid<RowGaps> gaps;
    };

public:
    explicit PieceBuilder(const CellImage& image)
        : m_image(image),
          m_levels(image.set.shape),
          m_channel(hasValues ? std::optional(image.channel) : std::nullopt),
          m_rows(image.set, false, m_channel, image.fileName) {
        if (hasValues && image.set.tree && !image.isVoxels()) {
            m_tree.emplace(image.set, true, m_channel, image.fileName);
        }
    }

    void build(const CellGrid<Voxel>& out) {
        if constexpr (Mode == ReconstructionMode::Constant) {
            // The columns of the last level are most of what there is to decode, and they only list the gaps
            // that coarser levels leave. A set with a tree is our own, whose checksums vouch for those
            // levels.
            if (m_image.set.tree) {
                m_tree ? fillGapsFromTree(out) : fillGapsWithVoxels(out);
                return;
            }
        }
        Level finest = storageFor(m_image.level, out.box, smooth);
        if constexpr (Mode == ReconstructionMode::Constant) {
            finest.values = out;
        } else if constexpr (Mode == ReconstructionMode::Levels) {
            finest.levels = out;
        }
        fill(m_image.level, finest);
        if (m_tree) {
            addTree(finest);
        } else if (!m_image.isVoxels()) {
            addSummaries(finest);
        }
        requireCovered(finest.levels);
        if constexpr (smooth) {
            for (int z = out.box.z.begin; z < out.box.z.end; ++z) {
                const float* values = finest.values.row(z, out.box.y.begin);
                std::transform(values, values + finest.values.planeStride, out.row(z, out.box.y.begin),
                               rounded<float>);
            }
        }
    }

private:
    template <class Real>
    static Voxel rounded(Real value) {
        constexpr Real half = 0.5;
        return std::is_integral_v<Voxel> ? static_cast<Voxel>(value + half) : static_cast<Voxel>(value);
    }

    Level storageFor(int level, const Box& box, bool withValues) {
        return {CellGrid<std::uint8_t>::in(m_levelStorage[level], box),
                withValues ? CellGrid<Value>::in(m_valueStorage[level], box) : CellGrid<Value>{},
                CellGrid<RowGaps>::in(m_gapStorage[level], {box.z, box.y, {0, 1}})};
    }

    /// The finished grid of the level above `box`.
    Level parentsOf(int childLevel, const Box& children) {
        const int level = childLevel - 1;
        const Box grid = Box::whole(m_levels.grid(level));
        const Box inner = coarsened(children, 1);
        const int halo = smooth ? 1 : 0;
        const Box box{inner.z.grown(halo).clippedTo(grid.z), inner.y.grown(halo).clippedTo(grid.y),
                      inner.x.grown(halo).clippedTo(grid.x)};
        const Level parents = storageFor(level, box, hasValues);
        fill(level, parents);
        return parents;
    }

    /// With the particles of `level` and of all coarser ones.
    void fill(int level, const Level& cells) {
        if (level > 0) {
            refine(parentsOf(level, cells.levels.box), level, cells);
            return;
        }
        *cells.levels.items = noLevel;
        *cells.gaps.items = {};
        if constexpr (hasValues) {
            *cells.values.items = std::numeric_limits<Value>::quiet_NaN();
        }
    }

    void refine(const Level& coarse, int level, const Level& fine) {
        const Box& box = fine.levels.box;
        for (int z = box.z.begin; z < box.z.end; ++z) {
            m_rows.load(level, z, box.y);
            for (int y = box.y.begin; y < box.y.end; ++y) {
                repeatCells(coarse.levels, z, y, fine.levels);
                if constexpr (smooth) {
                    interpolateCells(coarse.values, z, y, fine.values, m_scratch);
                } else if constexpr (hasValues) {
                    repeatCells(coarse.values, z, y, fine.values);
                }
                const RowReader::Row particles = m_rows.row(y, box.x);
                place(particles, level, fine, z, y);
                if constexpr (Mode == ReconstructionMode::Constant) {
                    const std::span all = m_rows.row(y).columns;
                    RowGaps& gaps = *fine.gaps.row(z, y) = childGaps(coarse, level, z, y, box.x);
                    gaps.before -= static_cast<int>(particles.columns.data() - all.data());
                    gaps.all -= static_cast<int>(all.size());
                    gaps.includeLast &= all.empty() || all.back() + 1 < m_levels.grid(level).x;
                }
            }
        }
    }

    /// Those that `coarse` leaves in a row of `level`, before its own particles are set.
    [[nodiscard]] RowGaps childGaps(const Level& coarse, int level, int z, int y, Range x) const {
        const RowGaps parents = *coarse.gaps.row(z / 2, y / 2);
        const bool startsInGap = x.begin % 2 != 0 && *coarse.levels.row(z / 2, y / 2) == noLevel;
        // The last parent of an odd row has one child.
        const bool endsInHalfGap = m_levels.grid(level).x % 2 != 0 && parents.includeLast;
        return {2 * parents.before + (startsInGap ? 1 : 0), 2 * parents.all - (endsInHalfGap ? 1 : 0),
                parents.includeLast};
    }

    /// For the finest level, whose particles come in pairs.
    void fillGapsWithVoxels(const CellGrid<Voxel>& out) {
        const Level coarse = parentsOf(m_image.level, out.box);
        const Range x = out.box.x;
        const int head = x.begin % 2;
        const int pairs = (x.size() - head) / 2;
        for (int z = out.box.z.begin; z < out.box.z.end; ++z) {
            m_rows.loadValues(m_image.level, z, out.box.y);
            for (int y = out.box.y.begin; y < out.box.y.end; ++y) {
                const std::span<const std::uint8_t> parents(coarse.levels.row(z / 2, y / 2),
                                                            coarse.levels.box.x.size());
                const std::span left = parents.first(head);
                const std::span middle = parents.subspan(head, pairs);
                const std::span right = parents.subspan(head + pairs);
                const auto gapsInHalf = [](std::span<const std::uint8_t> parent) {
                    return !parent.empty() && parent.front() == noLevel ? 1 : 0;
                };
                const std::byte* values =
                    valuesFor(m_rows, y, childGaps(coarse, m_image.level, z, y, x),
                              gapsInHalf(left) + 2 * countGaps(middle) + gapsInHalf(right));
                repeatCells(coarse.values, z, y, out);
                auto* row = reinterpret_cast<std::byte*>(out.row(z, y));
                values = gapsInHalf(left) > 0 ? fillGaps(left, values, sizeof(Voxel), row) : values;
                values = fillGaps(middle, values, 2 * sizeof(Voxel), row + head * sizeof(Voxel));
                std::copy_n(values, gapsInHalf(right) * sizeof(Voxel), row + (x.size() - 1) * sizeof(Voxel));
            }
        }
    }

    /// For a coarser level.
    void fillGapsFromTree(const CellGrid<Voxel>& out) {
        Level cells = storageFor(m_image.level, out.box, false);
        cells.values = out;
        fill(m_image.level, cells);
        for (int z = out.box.z.begin; z < out.box.z.end; ++z) {
            m_tree->loadValues(m_image.level, z, out.box.y);
            for (int y = out.box.y.begin; y < out.box.y.end; ++y) {
                const std::span<const std::uint8_t> levels(cells.levels.row(z, y), out.box.x.size());
                fillGaps(levels, valuesFor(*m_tree, y, *cells.gaps.row(z, y), countGaps(levels)),
                         sizeof(Voxel), reinterpret_cast<std::byte*>(out.row(z, y)));
            }
        }
    }

    /// The first of the values for the `inBox` gaps that a row has within the box.
    [[nodiscard]] const std::byte* valuesFor(const RowReader& rows, int y, RowGaps gaps, int inBox) const {
        const std::span bytes = rows.valuesOf(y);
        if (gaps.before < 0 || gaps.before + inBox > gaps.all || bytes.size() != gaps.all * sizeof(Voxel)) {
            throwMiscovered();
        }
        return bytes.data() + gaps.before * sizeof(Voxel);
    }

    [[noreturn]] void throwMiscovered() const {
        throwDamaged(m_image.fileName, "its particles overlap or leave gaps");
    }

    void addTree(const Level& cells) {
        const Box& box = cells.levels.box;
        for (int z = box.z.begin; z < box.z.end; ++z) {
            m_tree->load(m_image.level, z, box.y);
            for (int y = box.y.begin; y < box.y.end; ++y) {
                place(m_tree->row(y, box.x), m_image.level + 1, cells, z, y);
            }
        }
    }

    void addSummaries(const Level& cells) {
        const Box& box = cells.levels.box;
        const auto summaries = CellGrid<CellSummary>::in(m_summaryStorage, box);
        summariseCells(m_image.set, m_channel, m_image.level, summaries, m_image.fileName);
        const int side = m_levels.cellSide(m_image.level);
        const Shape shape = m_levels.voxels();
        for (int z = box.z.begin; z < box.z.end; ++z) {
            for (int y = box.y.begin; y < box.y.end; ++y) {
                const double area =
                    static_cast<double>(voxelsAlong(z, side, shape.z)) * voxelsAlong(y, side, shape.y);
                std::uint8_t* levels = cells.levels.row(z, y);
                for (int i = 0; i < box.x.size(); ++i) {
                    const CellSummary& cell = summaries.row(z, y)[i];
                    const bool isSplit = levels[i] == noLevel;
                    if (cell.voxels != (isSplit ? area * voxelsAlong(box.x.begin + i, side, shape.x) : 0)) {
                        throwMiscovered();
                    }
                    levels[i] = isSplit ? cell.finestLevel : levels[i];
                    if (hasValues && isSplit) {
                        cells.values.row(z, y)[i] = rounded(cell.total / cell.finiteVoxels);
                    }
                }
            }
        }
    }

    void requireCovered(const CellGrid<std::uint8_t>& levels) const {
        const Box& box = levels.box;
        for (int z = box.z.begin; z < box.z.end; ++z) {
            if (std::memchr(levels.row(z, box.y.begin), noLevel, box.y.size() * box.x.size()) != nullptr) {
                throwUncovered(m_image.fileName);
            }
        }
    }

    /// Sets `particles` into a row of `cells`, where no earlier one may be.
    void place(const RowReader::Row particles, int level, const Level& cells, int z, int y) const {
        const std::size_t firstColumn = cells.levels.box.x.begin;
        std::uint8_t* levels = cells.levels.row(z, y);
        [[maybe_unused]] Value* values = hasValues ? cells.values.row(z, y) : nullptr;
        unsigned earlier = noLevel;
        for (std::size_t i = 0; i < particles.columns.size(); ++i) {
            const std::size_t x = particles.columns[i] - firstColumn;
            earlier |= std::exchange(levels[x], static_cast<std::uint8_t>(level));
            if constexpr (hasValues) {
                values[x] = particles.values<Voxel>()[i];
            }
        }
        if (earlier != noLevel) {
            throwOverlap(m_image.fileName, level);
        }
    }

    const CellImage& m_image;
    Levels m_levels;
    std::optional<int> m_channel;
    RowReader m_rows;
    std::optional<RowReader> m_tree;
    std::vector<CellSummary> m_summaryStorage;
    std::array<std::vector<std::uint8_t>, Levels::maxFinest + 1> m_levelStorage;
    std::array<std::vector<Value>, Levels::maxFinest + 1> m_valueStorage;
    std::array<std::vector<RowGaps>, Levels::maxFinest + 1> m_gapStorage;
    std::vector<float> m_scratch;
};

template <class Voxel, ReconstructionMode Mode>
class Reconstruction final : public Volume {
public:
    explicit Reconstruction(CellImage image) : m_image(std::move(image)) {}

    [[nodiscard]] Shape shape() const override { return Levels(m_image.set.shape).grid(m_image.level); }
    [[nodiscard]] VoxelType type() const override { return voxelTypeOf<Voxel>; }
    [[nodiscard]] Shape chunkShape() const override { return {piecePlanes, 8, 1}; }

    void read(const Box& box, std::byte* out, std::size_t planeStrideBytes) const override {
        if (box.empty()) {
            return;
        }
        const CellGrid<Voxel> voxels{box, reinterpret_cast<Voxel*>(out), planeStrideBytes / sizeof(Voxel)};
        if (Mode == ReconstructionMode::Constant && m_image.isCompressedWithTree()) {
            // While it waits, this thread must not take up another of its caller's tasks.
            tbb::this_task_arena::isolate([&] { readWithHelp(voxels); });
            return;
        }
        Builder builder(m_image);
        for (const CellGrid<Voxel>& piece : piecesOf(voxels)) {
            builder.build(piece);
        }
    }

private:
    using Builder = PieceBuilder<Voxel, Mode>;

    [[nodiscard]] std::vector<CellGrid<Voxel>> piecesOf(const CellGrid<Voxel>& voxels) const {
        const int rows = roundUp(divideUp(pieceArea, shape().x), 8);
        std::vector<CellGrid<Voxel>> pieces;
        for (const Range z : cutAtMultiples(voxels.box.z, piecePlanes)) {
            for (const Range y : cutAtMultiples(voxels.box.y, rows)) {
                pieces.push_back(voxels.part(z, y));
            }
        }
        return pieces;
    }

    /// Even a small box needs a chunk of each level, which idle threads can decode.
    void readWithHelp(const CellGrid<Voxel>& voxels) const {
        const std::size_t slabBytes = mostPrefetchedCells * sizeof(Voxel) * voxels.box.x.size() / shape().x;
        tbb::enumerable_thread_specific<Builder> builders(std::cref(m_image));
        for (const Box& slab : splitForReading(*this, voxels.box, slabBytes)) {
            apr::prefetch(m_image, slab);
            tbb::parallel_for_each(piecesOf(voxels.part(slab.z, slab.y)),
                                   [&](const CellGrid<Voxel>& piece) { builders.local().build(piece); });
        }
    }

    CellImage m_image;
};

} // namespace

int halvingsOf(int downsampling) {
    if (downsampling < 1 || !std::has_single_bit(static_cast<unsigned>(downsampling))) {
        throw SettingsError(fmt::format(
            "The downsampling must be 1, 2, 4, 8 or another power of two, not {}.", downsampling));
    }
    return std::countr_zero(static_cast<unsigned>(downsampling));
}

Shape downsampledShape(Shape shape, int downsampling) {
    return coarsened(Box::whole(shape), halvingsOf(downsampling)).shape();
}

std::vector<int> pyramidOf(Shape shape, int longestAxis) {
    std::vector<int> downsamplings{1};
    while (divideUp(std::max({shape.z, shape.y, shape.x}), downsamplings.back()) > std::max(longestAxis, 1)) {
        downsamplings.push_back(2 * downsamplings.back());
    }
    return downsamplings;
}

std::shared_ptr<const Volume> reconstruct(ParticleSet particles, int channel, ReconstructionMode mode,
                                          std::string fileName, int downsampling) {
    const int level = std::max(apr::Levels(particles.shape).finest() - halvingsOf(downsampling), 0);
    const CellImage image{std::move(particles), channel, level, std::move(fileName)};
    using enum ReconstructionMode;
    if (mode == Levels) {
        return std::make_shared<Reconstruction<std::uint8_t, Levels>>(image);
    }
    return visitVoxelType(image.set.type, [&]<class Voxel>(Voxel) -> std::shared_ptr<const Volume> {
        if (mode == Smooth) {
            return std::make_shared<Reconstruction<Voxel, Smooth>>(image);
        }
        return std::make_shared<Reconstruction<Voxel, Constant>>(image);
    });
}

} // namespace apr
