#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

namespace apr {

/// A Blosc frame of the form that BloscEncoder makes. Blosc would decode all of it, and start zstd anew for
/// each of its streams. It refers to the caller's bytes, and throws ReadFailure if they are damaged.
class OwnFrame {
public:
    /// Empty for a frame of any other form, which is left to Blosc.
    [[nodiscard]] static std::optional<OwnFrame> in(std::span<const std::byte> frame, std::size_t items,
                                                    std::size_t itemBytes);

    /// Whether each coding::partBytes items can be decoded, and checked, without the others.
    [[nodiscard]] bool hasParts() const { return !m_parts.empty(); }

    void decode(std::span<std::byte> out) const;
    /// Only if it hasParts().
    void decodePart(std::size_t part, std::span<std::byte> out) const;

private:
    void findParts(std::size_t items);

    /// For each byte of an item.
    std::vector<std::span<const std::byte>> m_streams;
    /// By part, and then by the byte of an item.
    std::vector<std::span<const std::byte>> m_parts;
};

} // namespace apr
