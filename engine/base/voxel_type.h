#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

namespace apr {

/// The types that are converted and stored. Readers turn every other type into Float32.
enum class VoxelType : std::uint8_t { UInt8, UInt16, Float32 };

/// Calls `visit` with a zero of the C++ type that `type` names.
template <class Visitor>
constexpr decltype(auto) visitVoxelType(VoxelType type, Visitor&& visit) {
    if (type == VoxelType::UInt8) {
        return visit(std::uint8_t{});
    }
    if (type == VoxelType::UInt16) {
        return visit(std::uint16_t{});
    }
    return visit(float{});
}

template <class Voxel>
inline constexpr VoxelType voxelTypeOf = std::is_same_v<Voxel, std::uint8_t>    ? VoxelType::UInt8
                                         : std::is_same_v<Voxel, std::uint16_t> ? VoxelType::UInt16
                                                                                : VoxelType::Float32;

constexpr std::size_t bytesPerVoxel(VoxelType type) {
    return visitVoxelType(type, [](auto voxel) { return sizeof voxel; });
}

/// The name that NumPy uses.
constexpr std::string_view voxelTypeName(VoxelType type) {
    return type == VoxelType::UInt8 ? "uint8" : type == VoxelType::UInt16 ? "uint16" : "float32";
}

} // namespace apr
