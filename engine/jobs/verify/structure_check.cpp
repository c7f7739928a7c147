#include "engine/jobs/verify/structure_check.h"

#include "engine/base/ordered_pipeline.h"
#include "engine/formats/apr/apr_file_error.h"
#include "engine/formats/apr/cell_grid.h"
#include "engine/formats/apr/reconstruction.h"
#include "engine/formats/apr/row_reader.h"

namespace apr {
namespace {

constexpr int cellsAtOnce = 1 << 21;

/// Whether `children` are those of `parents`, and nothing else is. Most particles come this way.
bool areAllChildren(std::span<const std::uint16_t> parents, int width,
                    std::span<const std::uint16_t> children) {
    const bool lastIsSingle = !parents.empty() && 2 * parents.back() + 1 == width;
    const std::size_t pairs = parents.size() - (lastIsSingle ? 1 : 0);
    if (children.size() != parents.size() + pairs) {
        return false;
    }
    std::uint16_t differences = 0;
    for (std::size_t i = 0; i < pairs; ++i) {
        differences |= (children[2 * i] ^ 2 * parents[i]) | (children[2 * i + 1] ^ (2 * parents[i] + 1));
    }
    return differences == 0 && (!lastIsSingle || children.back() == width - 1);
}

/// Whether each child of `parents` is either a particle or split, and nothing else is.
bool areTheChildren(std::span<const std::uint16_t> parents, int width,
                    std::span<const std::uint16_t> particles, std::span<const std::uint16_t> split) {
    std::size_t nextParticle = 0;
    std::size_t nextSplit = 0;
    for (const int parent : parents) {
        for (int child = 2 * parent; child < std::min(2 * parent + 2, width); ++child) {
            if (nextParticle < particles.size() && particles[nextParticle] == child) {
                ++nextParticle;
            } else if (nextSplit < split.size() && split[nextSplit] == child) {
                ++nextSplit;
            } else {
                return false;
            }
        }
    }
    return nextParticle == particles.size() && nextSplit == split.size();
}

void checkRows(const ParticleSet& set, const LevelRows& rows, const std::string& fileName) {
    const Levels levels(set.shape);
    const bool finest = rows.level == levels.finest();
    RowReader parents(set, true, {}, fileName);
    RowReader particles(set, false, {}, fileName);
    RowReader split(set, true, {}, fileName);
    parents.load(rows.level - 1, rows.z / 2, coarsened(rows.y, 1));
    particles.load(rows.level, rows.z, rows.y);
    if (!finest) {
        split.load(rows.level, rows.z, rows.y);
    }
    const int width = levels.grid(rows.level).x;
    for (int y = rows.y.begin; y < rows.y.end; ++y) {
        const auto parentColumns = parents.row(y / 2).columns;
        if ((rows.level == 1 && parentColumns.empty()) ||
            !(finest
                  ? areAllChildren(parentColumns, width, particles.row(y).columns)
                  : areTheChildren(parentColumns, width, particles.row(y).columns, split.row(y).columns))) {
            throwTreeDisagrees(fileName, rows.level);
        }
    }
}

/// If the root is split and each level holds the children of the split cells, the particles cover all.
void checkAgainstTree(const ParticleSet& set, const std::string& fileName, const RunControl& control) {
    const std::vector<LevelRows> work = levelRowsOf(Levels(set.shape));
    runOrdered<int>(
        work.size(), work.size(), [&](std::size_t index, int) { checkRows(set, work[index], fileName); },
        [](std::size_t, int) {}, control);
}

/// Reconstruction itself refuses gaps and overlaps.
void checkCoverage(const ParticleSet& set, const std::string& fileName, const RunControl& control) {
    const auto levels = reconstruct(set, 0, ReconstructionMode::Levels, fileName);
    const std::vector<Box> pieces = splitForReading(*levels, Box::whole(set.shape), cellsAtOnce);
    const auto read = [&](std::size_t index, HostBuffer& buffer) {
        const Shape shape = pieces[index].shape();
        buffer.reserve(shape.count());
        levels->read(pieces[index], buffer.data(), static_cast<std::size_t>(shape.y) * shape.x);
    };
    runOrdered<HostBuffer>(
        pieces.size(), pieces.size(), read, [](std::size_t, const HostBuffer&) {}, control);
}

} // namespace

void checkStructure(const ParticleSet& set, const std::string& fileName, const RunControl& control) {
    (set.tree ? checkAgainstTree : checkCoverage)(set, fileName, control);
}

void readAllValues(const ParticleSet& set, const RunControl& control) {
    constexpr std::uint64_t batch = 1 << 20;
    const std::uint64_t size = set.particles->size();
    const auto read = [&](std::size_t index, std::vector<std::byte>& values) {
        values.resize(std::min(batch, size - index * batch) * bytesPerVoxel(set.type));
        set.particles->readValues(0, index * batch, values);
    };
    runOrdered<std::vector<std::byte>>(divideUp(size, batch), size, read, [](std::size_t, const auto&) {},
                                       {control.stop, {}});
}

} // namespace apr
