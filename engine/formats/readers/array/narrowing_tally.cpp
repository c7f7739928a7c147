#include "engine/formats/readers/array/narrowing_tally.h"

#include <algorithm>
#include <array>
#include <cfloat>
#include <cstring>

namespace apr::readers {
namespace {

/// Float32 holds every whole number up to this.
constexpr int exactIntegers = 1 << 24;

template <class Element>
Element elementAt(const std::byte* in, bool swap) {
    std::array<std::byte, sizeof(Element)> bytes;
    std::memcpy(bytes.data(), in, sizeof(Element));
    if (swap) {
        std::ranges::reverse(bytes);
    }
    return std::bit_cast<Element>(bytes);
}

template <class Integer>
void addIntegers(const std::byte* in, Loop items, bool swap, Narrowing& found) {
    for (std::int64_t i = 0; i < items.count; ++i) {
        const auto value = elementAt<Integer>(in + i * items.inStride, swap);
        if (std::cmp_greater(value, exactIntegers) || std::cmp_less(value, -exactIntegers)) {
            const long double change = static_cast<long double>(value) - static_cast<float>(value);
            found.telling.add({static_cast<double>(std::abs(change)), static_cast<double>(value)});
        }
    }
    found.largest = found.telling;
}

void addDoubles(const std::byte* in, Loop items, bool swap, Narrowing& found) {
    // As shares of a value: some steps of float32, and the rounding errors that computations leave in
    // float64.
    constexpr double faintest = 0x1p-40;
    constexpr double faint = 0x1p-20;
    constexpr double wholeDoubles = 0x1p52;
    double previous = NAN;
    double previousStep = 0;
    int faintTurns = 0;
    for (std::int64_t i = 0; i < items.count; ++i) {
        const auto value = elementAt<double>(in + i * items.inStride, swap);
        const double size = std::abs(value);
        if (!std::isfinite(value)) {
            continue;
        }
        // The backends flush subnormal numbers to 0.
        const double change = size > FLT_MAX   ? HUGE_VAL
                              : size < FLT_MIN ? size
                                               : std::abs(value - static_cast<float>(value));
        found.largest.add({change, value});
        found.lowest = std::min(found.lowest, value);
        found.highest = std::max(found.highest, value);

        const double step = value - std::exchange(previous, value);
        const bool isFaint = std::abs(step) < faint * size && std::abs(step) > faintest * size;
        faintTurns = isFaint && (step < 0) != (previousStep < 0) ? faintTurns + 1 : 0;
        previousStep = step;
        const bool isLabel =
            size > exactIntegers && size < wholeDoubles && step == 0 && value == std::trunc(value);
        if (faintTurns >= 3 || isLabel) {
            found.telling.add({change, value});
        }
    }
}

} // namespace

NarrowingTally*& NarrowingTally::Scope::current() {
    thread_local NarrowingTally* tally = nullptr;
    return tally;
}

void NarrowingTally::add(ElementType type, const std::byte* in, Loop rows, Loop items) {
    using enum ElementType::Kind;
    const auto addRow = type.kind == Float ? addDoubles
                        : type.kind == Signed
                            ? (type.bytes == 4 ? addIntegers<std::int32_t> : addIntegers<std::int64_t>)
                            : (type.bytes == 4 ? addIntegers<std::uint32_t> : addIntegers<std::uint64_t>);
    Narrowing found;
    for (std::int64_t row = 0; row < rows.count; ++row) {
        addRow(in + row * rows.inStride, items, type.needsSwap(), found);
    }
    const std::scoped_lock lock(m_mutex);
    m_total.largest.add(found.largest);
    m_total.telling.add(found.telling);
    m_total.lowest = std::min(m_total.lowest, found.lowest);
    m_total.highest = std::max(m_total.highest, found.highest);
}

Narrowing NarrowingTally::total() const {
    const std::scoped_lock lock(m_mutex);
    return m_total;
}

} // namespace apr::readers
