#pragma once

#include "engine/base/host_device.h"

namespace apr {

template <class Value>
APR_HOST_DEVICE constexpr Value larger(Value a, Value b) {
    return a > b ? a : b;
}

template <class Value>
APR_HOST_DEVICE constexpr Value smaller(Value a, Value b) {
    return a < b ? a : b;
}

APR_HOST_DEVICE constexpr int clampIndex(int index, int length) {
    return larger(0, smaller(index, length - 1));
}

/// Reflects about the edge samples (c b | a b c), as often as needed.
APR_HOST_DEVICE constexpr int mirrorIndex(int index, int length) {
    if (index >= 0 && index < length) {
        return index;
    }
    const int period = larger(1, 2 * (length - 1));
    const int phase = (index < 0 ? -index : index) % period;
    return phase < length ? phase : period - phase;
}

} // namespace apr
