#include "engine/compute/statistics/volume_summary.h"

#include "engine/compute/statistics/statistics_plan.h"

#include <tbb/parallel_for.h>

#include <limits>
#include <mutex>

namespace apr {
namespace {

struct PieceSummary {
    Moments moments;
    float minimum = 0;
    float maximum = 0;
};

template <class Voxel>
PieceSummary summarizePiece(const Volume& volume, const Box& piece) {
    const Shape shape = piece.shape();
    const HostBuffer buffer(shape.count() * sizeof(Voxel));
    volume.read(piece, buffer.data(), buffer.size() / shape.z);
    Voxel minimum = std::numeric_limits<Voxel>::max();
    Voxel maximum = std::numeric_limits<Voxel>::lowest();
    for (const Voxel voxel : std::span(buffer.as<Voxel>(), shape.count())) {
        if (std::is_integral_v<Voxel> || std::isfinite(voxel)) {
            minimum = std::min(minimum, voxel);
            maximum = std::max(maximum, voxel);
        }
    }
    StatisticsPlan plan({StridedLayout::packed(volume.type(), shape), Batching::Whole, {}});
    return {plan.run(buffer.data()).front(), static_cast<float>(minimum), static_cast<float>(maximum)};
}

} // namespace

VolumeSummary summarize(const Volume& volume, const RunControl& control) {
    constexpr std::size_t pieceBytes = std::size_t{1} << 20;
    const std::vector<Box> pieces = splitForReading(volume, Box::whole(volume.shape()), pieceBytes);
    std::vector<Moments> parts(pieces.size());
    float minimum = FLT_MAX;
    float maximum = -FLT_MAX;
    double finished = 0;
    std::mutex mutex;
    tbb::parallel_for(std::size_t{0}, pieces.size(), [&](std::size_t index) {
        // Isolated, or a thread that waits for its piece's chunks would start reading another piece.
        const PieceSummary piece = tbb::this_task_arena::isolate([&] {
            return visitVoxelType(volume.type(), [&]<class Voxel>(Voxel) {
                return summarizePiece<Voxel>(volume, pieces[index]);
            });
        });
        parts[index] = piece.moments;
        const std::scoped_lock lock(mutex);
        minimum = std::min(minimum, piece.minimum);
        maximum = std::max(maximum, piece.maximum);
        control.advance(++finished / static_cast<double>(pieces.size()));
    });
    const Moments moments = mergeInTree(parts);
    if (moments.count == 0) {
        minimum = maximum = std::numeric_limits<float>::quiet_NaN();
    }
    return {moments.count, minimum, maximum, moments.mean(), moments.deviation()};
}

} // namespace apr
