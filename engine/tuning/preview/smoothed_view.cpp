#include "engine/tuning/preview/smoothed_view.h"

#include "engine/compute/cpu/cpu_backend.h"
#include "engine/tuning/preview/lattice_reading.h"

namespace apr {
namespace {

constexpr std::int64_t largestZoomedOutView = std::int64_t{1} << 20;
constexpr std::int64_t keptVoxels = std::int64_t{1} << 24;

/// `view` with as much of its segment on either side as may be kept.
Box withNeighbouringCuts(Box view, Shape stack) {
    const auto thickness = static_cast<int>(std::bit_floor(static_cast<std::uint64_t>(
        std::clamp<std::int64_t>(keptVoxels / view.shape().count(), 1, segmentLength))));
    const auto thicken = [&](Range& range, int length) {
        if (range.size() != 1) {
            return false;
        }
        const int begin = range.begin / thickness * thickness;
        range = {begin, std::min(length, begin + thickness)};
        return true;
    };
    static_cast<void>(thicken(view.z, stack.z) || thicken(view.y, stack.y) || thicken(view.x, stack.x));
    return view;
}

} // namespace

bool SmoothedView::suits(const Lattice& cut) {
    const std::int64_t voxels = cut.bounds().shape().count();
    return voxels <= largestZoomedOutView || voxels <= 2 * cut.shape().count();
}

void SmoothedView::compute(StackSample& stack, int channel, float smoothing, const Box& box,
                           const RunControl& control) {
    const StackInput& input = stack.input();
    m_box = {};
    m_smoothed.reserve(box.shape().count() * sizeof(float));
    Box crop = Box::whole(input.shape());
    GridView<std::byte> voxels;
    CachedCrop* whole = stack.whole();
    if (whole != nullptr && whole->hasVoxels(channel) && !input.backend().isGpu()) {
        m_voxels = {};
        voxels = whole->voxels(channel, control).grid().view<std::byte>();
    } else {
        crop = smoothingCrop(input.shape(), box, smoothing);
        const auto rowBytes = static_cast<std::int64_t>(crop.x.size() * bytesPerVoxel(input.type()));
        m_voxels.reserve(rowBytes * crop.y.size() * crop.z.size() + rowSlackBytes);
        readInParallel(*input.volume(channel), crop, m_voxels.data());
        voxels = {m_voxels.data(), 0, crop.z.size(), 0, rowBytes, rowBytes * crop.y.size()};
    }
    visitVoxelType(input.type(), [&]<class Voxel>(Voxel) {
        cpu::smoothVoxels(voxels.as<Voxel>(), crop.shape(), smoothing, relativeTo(box, crop),
                          m_smoothed.as<float>(), control);
    });
    m_channel = channel;
    m_smoothing = smoothing;
    m_box = box;
}

std::vector<float> SmoothedView::valuesAt(StackSample& stack, int channel, float smoothing,
                                          const Lattice& cut, const RunControl& control) {
    const Box view = cut.bounds();
    if (channel != m_channel || smoothing != m_smoothing || intersection(view, m_box) != view) {
        compute(stack, channel, smoothing, withNeighbouringCuts(view, stack.input().shape()), control);
    }
    return readLattice(MemoryVolume(m_box.shape(), VoxelType::Float32, m_smoothed.data()),
                       cut.relativeTo(m_box), {}, control);
}

} // namespace apr
