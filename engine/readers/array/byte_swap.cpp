#include "engine/readers/array/byte_swap.h"

#include <algorithm>

// Memory sets the pace beyond AVX2.
#define HWY_DISABLED_TARGETS ((HWY_AVX2 - 1) | HWY_SSSE3 | HWY_SSE4)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/readers/array/byte_swap.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace apr::readers::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

void swapVectors(std::span<std::byte> voxels, int voxelBytes) {
    const hn::ScalableTag<std::uint8_t> tag;
    const std::size_t lanes = hn::Lanes(tag);
    auto* bytes = reinterpret_cast<std::uint8_t*>(voxels.data());
    std::size_t done = 0;
    for (; lanes >= 4 && done + lanes <= voxels.size(); done += lanes) {
        const auto loaded = hn::LoadU(tag, bytes + done);
        hn::StoreU(voxelBytes == 2 ? hn::Reverse2(tag, loaded) : hn::Reverse4(tag, loaded), tag,
                   bytes + done);
    }
    for (; done < voxels.size(); done += voxelBytes) {
        std::ranges::reverse(voxels.subspan(done, voxelBytes));
    }
}

} // namespace apr::readers::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace apr::readers {

HWY_EXPORT(swapVectors);

void swapBytes(std::span<std::byte> voxels, int voxelBytes) {
    HWY_DYNAMIC_DISPATCH(swapVectors)(voxels, voxelBytes);
}

} // namespace apr::readers
#endif
