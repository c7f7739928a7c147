#include "engine/formats/readers/array/element_type.h"

#include <hwy/base.h>

#include <cstring>

namespace apr::readers {
namespace {

using Kind = ElementType::Kind;

template <class Bits>
Bits reversed(Bits bits) {
    if constexpr (sizeof(Bits) == 2) {
        return __builtin_bswap16(bits);
    } else if constexpr (sizeof(Bits) == 4) {
        return __builtin_bswap32(bits);
    } else if constexpr (sizeof(Bits) == 8) {
        return __builtin_bswap64(bits);
    }
    return bits;
}

struct Half {
    std::uint16_t bits;

    explicit operator float() const { return hwy::F32FromF16(hwy::BitCastScalar<hwy::float16_t>(bits)); }
};

struct Run {
    const std::byte* in;
    std::int64_t inStride;
    std::byte* out;
    std::int64_t outStride;
    std::int64_t count;
    bool swap;
};

template <class Element, class Bits, class Voxel = float>
void convertRun(Run run) {
    const auto loop = [run](auto swap, auto inStride, auto outStride) {
        for (std::int64_t i = 0; i < run.count; ++i) {
            Bits bits{};
            std::memcpy(&bits, run.in + i * inStride, sizeof bits);
            const auto voxel = static_cast<Voxel>(std::bit_cast<Element>(swap ? reversed(bits) : bits));
            std::memcpy(run.out + i * outStride, &voxel, sizeof voxel);
        }
    };
    // Strides that are known at compile time let the packed loops vectorise.
    const std::integral_constant<std::int64_t, sizeof(Bits)> packedIn;
    const std::integral_constant<std::int64_t, sizeof(Voxel)> packedOut;
    if (run.inStride != packedIn || run.outStride != packedOut) {
        loop(run.swap, run.inStride, run.outStride);
    } else if (run.swap) {
        loop(std::true_type(), packedIn, packedOut);
    } else if constexpr (std::is_same_v<Element, Voxel>) {
        std::memcpy(run.out, run.in, run.count * sizeof(Voxel));
    } else {
        loop(std::false_type(), packedIn, packedOut);
    }
}

template <class Bits, class Float>
void convertWidth(Kind kind, Run run) {
    if (kind == Kind::Signed) {
        convertRun<std::make_signed_t<Bits>, Bits>(run);
    } else if (kind == Kind::Unsigned) {
        convertRun<Bits, Bits, std::conditional_t<sizeof(Bits) <= 2, Bits, float>>(run);
    } else if constexpr (sizeof(Bits) > 1) {
        convertRun<Float, Bits>(run);
    }
}

} // namespace

bool ElementType::isSupported() const {
    return bytes == 2 || bytes == 4 || bytes == 8 || (bytes == 1 && kind != Kind::Float);
}

std::string ElementType::name() const {
    return (kind == Kind::Unsigned ? "uint"
            : kind == Kind::Signed ? "int"
                                   : "float") +
           std::to_string(8 * bytes);
}

VoxelType ElementType::voxelType() const {
    if (kind != Kind::Unsigned || bytes > 2) {
        return VoxelType::Float32;
    }
    return bytes == 1 ? VoxelType::UInt8 : VoxelType::UInt16;
}

bool ElementType::isVoxelType() const {
    return kind == Kind::Float ? bytes == 4 : kind == Kind::Unsigned && bytes <= 2;
}

void convertElements(ElementType type, const std::byte* in, std::int64_t inStride, std::byte* out,
                     std::int64_t outStride, std::int64_t count) {
    const Run run{in, inStride, out, outStride, count, type.needsSwap()};
    switch (type.bytes) {
    case 1:
        return convertWidth<std::uint8_t, void>(type.kind, run);
    case 2:
        return convertWidth<std::uint16_t, Half>(type.kind, run);
    case 4:
        return convertWidth<std::uint32_t, float>(type.kind, run);
    default:
        return convertWidth<std::uint64_t, double>(type.kind, run);
    }
}

} // namespace apr::readers
