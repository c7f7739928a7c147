#include "engine/formats/apr/gaps.h"

#include <algorithm>
#include <cstring>

// Wider instructions than AVX2 gain little, as memory is the limit.
#define HWY_DISABLED_TARGETS ((HWY_AVX2 - 1) | HWY_SSSE3 | HWY_SSE4)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/formats/apr/gaps.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes this file again for each instruction set.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace apr::HWY_NAMESPACE {
namespace {
namespace hn = hwy::HWY_NAMESPACE;
static_assert(noLevel == 0);

/// The lowest bytes of `word`, one in each lane.
template <class Tag>
HWY_INLINE auto spread(Tag tag, std::uint64_t word) {
    const auto bytes =
        hn::ResizeBitCast(hn::Rebind<std::uint8_t, Tag>(), hn::Set(hn::Full64<std::uint64_t>(), word));
    if constexpr (sizeof(hn::TFromD<Tag>) == 1) {
        return bytes;
    } else {
        return hn::PromoteTo(tag, bytes);
    }
}

/// Highway's Expand() would do, but with AVX2 it copies a table at each call.
template <class Item>
const std::byte* fillGapsWith(std::span<const std::uint8_t> levels, const std::byte* items, std::byte* row) {
    constexpr std::uint64_t ones = 0x0101010101010101;
    const hn::CappedTag<Item, std::min(sizeof ones, gapSlackBytes / sizeof(Item))> tag;
    const hn::Repartition<std::uint8_t, decltype(tag)> byteTag;
    constexpr std::size_t lanes = hn::MaxLanes(tag);
    const auto load = [&](const std::byte* bytes) HWY_ATTR {
        return hn::BitCast(tag, hn::LoadU(byteTag, reinterpret_cast<const std::uint8_t*>(bytes)));
    };
    std::size_t x = 0;
    for (; x + lanes <= levels.size(); x += lanes) {
        std::uint64_t some = 0;
        std::memcpy(&some, &levels[x], lanes);
        // A byte for each lane: whether it is a gap, and how many there are up to it. Levels are below 128.
        const std::uint64_t isGap = (0x80 * ones - some) >> 7 & ones;
        const std::uint64_t gapsSoFar = isGap * ones;
        const auto next =
            hn::TableLookupLanes(load(items), hn::IndicesFromVec(tag, spread(tag, gapsSoFar << 8)));
        std::byte* const cells = row + x * sizeof(Item);
        const auto filled = hn::IfThenElse(hn::Eq(spread(tag, some), hn::Zero(tag)), next, load(cells));
        hn::StoreU(hn::BitCast(byteTag, filled), byteTag, reinterpret_cast<std::uint8_t*>(cells));
        items += (gapsSoFar >> 8 * (lanes - 1) & 0xFF) * sizeof(Item);
    }
    for (; x < levels.size(); ++x) {
        if (levels[x] == noLevel) {
            std::memcpy(row + x * sizeof(Item), items, sizeof(Item));
            items += sizeof(Item);
        }
    }
    return items;
}

} // namespace

int countGapsIn(std::span<const std::uint8_t> levels) {
    const hn::ScalableTag<std::uint8_t> tag;
    std::size_t count = 0;
    std::size_t x = 0;
    for (; x + hn::Lanes(tag) <= levels.size(); x += hn::Lanes(tag)) {
        count += hn::CountTrue(tag, hn::Eq(hn::LoadU(tag, &levels[x]), hn::Set(tag, noLevel)));
    }
    return static_cast<int>(count + std::ranges::count(levels.subspan(x), noLevel));
}

const std::byte* fillGapsIn(std::span<const std::uint8_t> levels, const std::byte* items,
                            std::size_t itemBytes, std::byte* row) {
    return (itemBytes == 1   ? fillGapsWith<std::uint8_t>
            : itemBytes == 2 ? fillGapsWith<std::uint16_t>
            : itemBytes == 4 ? fillGapsWith<std::uint32_t>
                             : fillGapsWith<std::uint64_t>)(levels, items, row);
}

} // namespace apr::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace apr {

HWY_EXPORT(countGapsIn);
HWY_EXPORT(fillGapsIn);

int countGaps(std::span<const std::uint8_t> levels) {
    return HWY_DYNAMIC_DISPATCH(countGapsIn)(levels);
}

const std::byte* fillGaps(std::span<const std::uint8_t> levels, const std::byte* items, std::size_t itemBytes,
                          std::byte* row) {
    return HWY_DYNAMIC_DISPATCH(fillGapsIn)(levels, items, itemBytes, row);
}

} // namespace apr
#endif
