#include "engine/formats/readers/array/element_type.h"

#include <cstring>

// Wider instructions than AVX2 gain nothing, as memory is the limit.
#define HWY_DISABLED_TARGETS ((HWY_AVX2 - 1) | HWY_SSSE3 | HWY_SSE4)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/formats/readers/array/voxel_rows.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes this file again for each instruction set.
#include <hwy/cache_control.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace apr::readers::HWY_NAMESPACE {
namespace {
namespace hn = hwy::HWY_NAMESPACE;

constexpr std::int64_t lineBytes = 64;

/// One channel of pixels that interleave `channels` of them. It reads `channels - 1` elements past the last
/// one that it gives.
template <class Element, int channels, class Tag>
HWY_INLINE auto loadVoxels(Tag tag, const std::byte* in, bool swap) {
    const hn::Rebind<hwy::MakeUnsigned<Element>, Tag> bitsTag;
    const auto* elements = reinterpret_cast<const hwy::MakeUnsigned<Element>*>(in);
    auto bits = hn::Zero(bitsTag);
    [[maybe_unused]] auto second = bits;
    [[maybe_unused]] auto third = bits;
    [[maybe_unused]] auto fourth = bits;
    if constexpr (channels == 1) {
        bits = hn::LoadU(bitsTag, elements);
    } else if constexpr (channels == 2) {
        hn::LoadInterleaved2(bitsTag, elements, bits, second);
    } else if constexpr (channels == 3) {
        hn::LoadInterleaved3(bitsTag, elements, bits, second, third);
    } else {
        hn::LoadInterleaved4(bitsTag, elements, bits, second, third, fourth);
    }
    if constexpr (sizeof(Element) > 1) {
        bits = swap ? hn::ReverseLaneBytes(bits) : bits;
    }
    const auto values = hn::BitCast(hn::Rebind<Element, Tag>(), bits);
    if constexpr (std::is_same_v<Element, hn::TFromD<Tag>>) {
        return values;
    } else if constexpr (sizeof(Element) == 4) {
        return hn::ConvertTo(tag, values);
    } else {
        return hn::ConvertTo(tag, hn::PromoteTo(hn::RebindToSigned<Tag>(), values));
    }
}

/// Each row fills at least a cache line. Only whole lines are written past the caches, as that is slow for a
/// part of one.
template <class Element, class Voxel, int channels>
void streamRows(const std::byte* in, std::byte* out, Loop rows, std::int64_t count, bool swap) {
    constexpr std::int64_t lineVoxels = lineBytes / sizeof(Voxel);
    constexpr std::int64_t step = channels * sizeof(Element);
    const hn::CappedTag<Voxel, lineVoxels> tag;
    alignas(lineBytes) Voxel line[lineVoxels];
    const auto convertLine = [&](const std::byte* first) HWY_ATTR {
        for (std::size_t i = 0; i < lineVoxels; i += hn::Lanes(tag)) {
            hn::Store(loadVoxels<Element, channels>(tag, first + i * step, swap), tag, line + i);
        }
    };
    for (; rows.count > 0; --rows.count, in += rows.inStride, out += rows.outStride) {
        auto* voxels = reinterpret_cast<Voxel*>(out);
        const std::int64_t head = -reinterpret_cast<std::uintptr_t>(out) % lineBytes / sizeof(Voxel);
        const std::int64_t tail = (count - head) % lineVoxels;
        if (head > 0) {
            convertLine(in);
            std::memcpy(voxels, line, head * sizeof(Voxel));
        }
        for (std::int64_t i = head; i < count - tail; i += hn::Lanes(tag)) {
            hn::Stream(loadVoxels<Element, channels>(tag, in + i * step, swap), tag, voxels + i);
        }
        if (tail > 0) {
            convertLine(in + (count - lineVoxels) * step);
            std::memcpy(voxels + count - tail, line + lineVoxels - tail, tail * sizeof(Voxel));
        }
    }
}

using Streamer = void (*)(const std::byte*, std::byte*, Loop, std::int64_t, bool);

template <class Voxel>
Streamer interleavedStreamer(std::int64_t channels) {
    return channels == 1   ? streamRows<Voxel, Voxel, 1>
           : channels == 2 ? streamRows<Voxel, Voxel, 2>
           : channels == 3 ? streamRows<Voxel, Voxel, 3>
           : channels == 4 ? streamRows<Voxel, Voxel, 4>
                           : nullptr;
}

Streamer streamerFor(ElementType type, std::int64_t channels) {
    using Kind = ElementType::Kind;
    if (type.kind == Kind::Unsigned && type.bytes <= 2) {
        return type.bytes == 1 ? interleavedStreamer<std::uint8_t>(channels)
                               : interleavedStreamer<std::uint16_t>(channels);
    }
    if (channels != 1 || type.bytes == 8) {
        return nullptr;
    }
    if (type.kind == Kind::Signed) {
        return type.bytes == 1   ? streamRows<std::int8_t, float, 1>
               : type.bytes == 2 ? streamRows<std::int16_t, float, 1>
                                 : streamRows<std::int32_t, float, 1>;
    }
    return type.kind == Kind::Unsigned ? streamRows<std::uint32_t, float, 1>
           : type.bytes == 4           ? streamRows<float, float, 1>
                                       : nullptr;
}

} // namespace

/// Returns how many items of each row it has converted.
std::int64_t streamVoxels(ElementType type, const std::byte* in, std::byte* out, Loop rows, Loop items) {
    const auto voxelBytes = static_cast<std::int64_t>(bytesPerVoxel(type.voxelType()));
    const std::int64_t channels = items.inStride / type.bytes;
    const std::int64_t count = items.count - (channels > 1 ? 1 : 0);
    const bool aligned = (reinterpret_cast<std::uintptr_t>(out) | rows.outStride) % voxelBytes == 0 &&
                         reinterpret_cast<std::uintptr_t>(in) % type.bytes == 0;
    const Streamer stream = streamerFor(type, channels);
    if (stream == nullptr || !aligned || items.outStride != voxelBytes || count * voxelBytes < lineBytes) {
        return 0;
    }
    stream(in, out, rows, count, type.needsSwap());
    return count;
}

} // namespace apr::readers::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace apr::readers {

HWY_EXPORT(streamVoxels);

void publishVoxels() {
    hwy::FlushStream();
}

void convertRows(ElementType type, const std::byte* in, std::byte* out, Loop rows, Loop items) {
    const std::int64_t done = HWY_DYNAMIC_DISPATCH(streamVoxels)(type, in, out, rows, items);
    for (std::int64_t row = 0; row < rows.count && done < items.count; ++row) {
        convertElements(type, in + row * rows.inStride + done * items.inStride, items.inStride,
                        out + row * rows.outStride + done * items.outStride, items.outStride,
                        items.count - done);
    }
}

} // namespace apr::readers
#endif
