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

template <class Tag>
HWY_INLINE auto loadLevels(Tag tag, const std::uint8_t* levels) {
    if constexpr (sizeof(hn::TFromD<Tag>) == 1) {
        return hn::LoadU(tag, levels);
    } else {
        return hn::PromoteTo(tag, hn::LoadU(hn::Rebind<std::uint8_t, Tag>(), levels));
    }
}

template <class Item>
const std::byte* fillGapsWith(std::span<const std::uint8_t> levels, const std::byte* items, std::byte* row) {
    // Eight lanes at most, beyond which Expand() takes several steps.
    const hn::CappedTag<Item, std::min<std::size_t>(8, gapSlackBytes / sizeof(Item))> tag;
    const hn::Repartition<std::uint8_t, decltype(tag)> byteTag;
    const auto load = [&](const std::byte* bytes) HWY_ATTR {
        return hn::BitCast(tag, hn::LoadU(byteTag, reinterpret_cast<const std::uint8_t*>(bytes)));
    };
    std::size_t x = 0;
    for (; x + hn::Lanes(tag) <= levels.size(); x += hn::Lanes(tag)) {
        std::byte* const cells = row + x * sizeof(Item);
        const auto isGap = hn::Eq(loadLevels(tag, &levels[x]), hn::Set(tag, noLevel));
        const auto filled = hn::IfThenElse(isGap, hn::Expand(load(items), isGap), load(cells));
        hn::StoreU(hn::BitCast(byteTag, filled), byteTag, reinterpret_cast<std::uint8_t*>(cells));
        items += hn::CountTrue(tag, isGap) * sizeof(Item);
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
