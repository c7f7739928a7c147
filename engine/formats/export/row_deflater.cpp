#include "engine/formats/export/row_deflater.h"

#include "engine/base/errors.h"

#include <isa-l/igzip_lib.h>
#include <libdeflate.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

// AVX2 brings the shifts that the bit writer needs, and wider vectors gain nothing.
#define HWY_DISABLED_TARGETS ((HWY_AVX2 - 1) | HWY_SSSE3 | HWY_SSE4)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/formats/export/row_deflater.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes this file again for each instruction set.
#include <hwy/highway.h>

// The stream is one block of RFC 1951, for which ISA-L makes the Huffman codes.
HWY_BEFORE_NAMESPACE();
namespace apr::HWY_NAMESPACE {
namespace {
namespace hn = hwy::HWY_NAMESPACE;

constexpr int shortestMatchBytes = 3;
constexpr int longestMatchBytes = 258;
constexpr int longestDistanceBytes = 32'768;
constexpr int endOfBlock = 256;
/// What is left of 64 bits that start anywhere in a byte.
constexpr int windowBits = 56;

template <class Number>
HWY_INLINE Number loadAt(const void* bytes) {
    Number number = 0;
    std::memcpy(&number, bytes, sizeof number);
    return number;
}

/// A bit for each voxel, and at least 64 zeros after them.
struct Marks {
    std::uint64_t* words = nullptr;

    [[nodiscard]] static std::size_t wordsFor(std::size_t count) { return count / 64 + 3; }

    [[nodiscard]] HWY_INLINE std::uint64_t from(int voxel) const {
        return loadAt<std::uint64_t>(reinterpret_cast<const std::byte*>(words) + (voxel >> 3)) >> (voxel & 7);
    }

    /// The number of marked voxels in a row.
    [[nodiscard]] HWY_INLINE int runAt(int voxel) const {
        int length = 0;
        int part = 0;
        while ((part = std::countr_one(from(voxel + length))) >= windowBits) {
            length += windowBits;
        }
        return length + part;
    }

    /// The voxels that equal the one `distance` before them.
    template <class Voxel>
    void markRepeats(const Voxel* voxels, int count, int distance) const {
        const hn::CappedTag<Voxel, 32> tag;
        std::fill_n(words, wordsFor(count), 0);
        const auto markEach = [&](int begin, int end) {
            for (int i = begin; i < end; ++i) {
                words[i / 64] |= std::uint64_t{voxels[i] == voxels[i - distance]} << i % 64;
            }
        };
        int first = std::min(count, (distance + 63) / 64 * 64);
        markEach(distance, first);
        for (; first + 64 <= count; first += 64) {
            std::uint64_t word = 0;
            HWY_UNROLL(8)
            for (std::size_t i = 0; i < 64; i += hn::MaxLanes(tag)) {
                const Voxel* some = voxels + first + i;
                word |= hn::BitsFromMask(tag, hn::Eq(hn::LoadU(tag, some), hn::LoadU(tag, some - distance)))
                        << i;
            }
            words[first / 64] = word;
        }
        markEach(first, count);
    }
};

/// Voxels that repeat those above or before them.
struct Match {
    int begin = 0;
    int end = 0;
    bool isAbove = false;
};

template <class Voxel>
class MatchFinder {
public:
    static constexpr int leastVoxels = shortestMatchBytes;

    /// `words` has room for three Marks.
    MatchFinder(const Voxel* voxels, int count, int width, std::uint64_t* words)
        : m_above{words},
          m_before{words + Marks::wordsFor(count)},
          m_starts{words + 2 * Marks::wordsFor(count)} {
        m_above.markRepeats(voxels, count, width * sizeof(Voxel) <= longestDistanceBytes ? width : count);
        m_before.markRepeats(voxels, count, 1);
        const auto startsIn = [](const std::uint64_t* marks) {
            std::uint64_t starts = marks[0];
            for (int i = 1; i < leastVoxels; ++i) {
                starts &= marks[0] >> i | marks[1] << (64 - i);
            }
            return starts;
        };
        for (std::size_t word = 0; word + 1 < Marks::wordsFor(count); ++word) {
            m_starts.words[word] = startsIn(m_above.words + word) | startsIn(m_before.words + word);
        }
        // An empty match ends every search.
        m_starts.words[count / 64] |= std::uint64_t{1} << count % 64;
    }

    [[nodiscard]] HWY_INLINE Match firstFrom(int voxel) const {
        std::uint64_t starts = 0;
        while ((starts = m_starts.from(voxel)) == 0) {
            voxel += windowBits;
        }
        voxel += std::countr_zero(starts);
        const int above = m_above.runAt(voxel);
        const int before = m_before.runAt(voxel);
        return {voxel, voxel + std::max(above, before), above > before};
    }

private:
    Marks m_above;
    Marks m_before;
    Marks m_starts;
};

/// Calls `take` with lengths that add up to `bytes`, each of which one match may have.
template <class Take>
HWY_INLINE void splitMatch(int bytes, const Take& take) {
    while (HWY_UNLIKELY(bytes > longestMatchBytes)) {
        const int part = std::min(longestMatchBytes, bytes - shortestMatchBytes);
        take(part);
        bytes -= part;
    }
    take(bytes);
}

int lengthSymbol(int bytes) {
    const auto length = static_cast<unsigned>(bytes - shortestMatchBytes);
    const int extraBits = std::max(static_cast<int>(std::bit_width(length)) - 3, 0);
    return bytes == longestMatchBytes ? 285 : 257 + 4 * extraBits + static_cast<int>(length >> extraBits);
}

struct Distance {
    explicit Distance(std::size_t bytes) {
        const auto distance = static_cast<unsigned>(std::min<std::size_t>(bytes, longestDistanceBytes) - 1);
        extraBits = std::max(static_cast<int>(std::bit_width(distance)) - 2, 0);
        symbol = 2 * extraBits + static_cast<int>(distance >> extraBits);
        extra = distance & ((1U << extraBits) - 1);
    }

    int symbol;
    int extraBits;
    std::uint64_t extra;
};

/// To the voxel before, and to the one above.
using Distances = std::array<Distance, 2>;

/// From a sample of the voxels.
template <class Voxel>
isal_hufftables codesFor(const Voxel* voxels, int count, const MatchFinder<Voxel>& finder,
                         const Distances& distances) {
    // A prime step, so that the sample has rows of every place in their cells.
    constexpr int step = 4357;
    constexpr int sampled = 256;
    isal_huff_histogram counts{};
    counts.lit_len_histogram[endOfBlock] = 1;
    Match match;
    for (int first = 0; first < count; first += step) {
        const int last = std::min(first + sampled, count);
        for (int at = first; at < last; at = match.end) {
            match = match.end > at ? match : finder.firstFrom(at);
            const std::span literals(voxels + at, voxels + std::clamp(match.begin, at, last));
            for (const std::byte byte : std::as_bytes(literals)) {
                ++counts.lit_len_histogram[std::to_integer<int>(byte)];
            }
            if (match.begin < last) {
                const int bytes = std::min<int>((match.end - match.begin) * sizeof(Voxel), longestMatchBytes);
                ++counts.lit_len_histogram[lengthSymbol(bytes)];
                ++counts.dist_histogram[distances[match.isAbove].symbol];
            }
        }
    }
    isal_hufftables codes;
    if (isal_create_hufftables(&codes, &counts) != 0) {
        throw OutputError("ISA-L could not compress the output");
    }
    return codes;
}

/// The codes of two literal bytes at once.
struct PairCodes {
    std::array<std::uint32_t, 1 << 16> bits;
    std::array<std::uint8_t, 1 << 16> sizes;

    void fill(const isal_hufftables& __restrict codes) __restrict {
        for (int second = 0; second < 256; ++second) {
            const std::uint32_t secondBits = codes.lit_table[second];
            const std::uint8_t secondSize = codes.lit_table_sizes[second];
            for (int first = 0; first < 256; ++first) {
                bits[256 * second + first] = codes.lit_table[first] | secondBits
                                                                          << codes.lit_table_sizes[first];
                sizes[256 * second + first] = codes.lit_table_sizes[first] + secondSize;
            }
        }
    }
};

/// Writes up to eight bytes past its end.
struct BitWriter {
    std::byte* out;
    std::uint64_t pending = 0;
    unsigned pendingSize = 0;

    /// At most windowBits.
    HWY_INLINE void put(std::uint64_t bits, unsigned size) {
        pending |= bits << pendingSize;
        pendingSize += size;
        std::memcpy(out, &pending, sizeof pending);
        out += pendingSize / 8;
        pending >>= pendingSize & windowBits;
        pendingSize %= 8;
    }
};

template <class Voxel>
HWY_INLINE void putLiterals(BitWriter& writer, const Voxel* begin, const Voxel* end, const PairCodes& pairs,
                            const isal_hufftables& codes) {
    const auto* at = reinterpret_cast<const std::uint8_t*>(begin);
    const auto* const last = reinterpret_cast<const std::uint8_t*>(end);
    for (; last - at >= 4; at += 4) {
        const auto first = loadAt<std::uint16_t>(at);
        const auto second = loadAt<std::uint16_t>(at + 2);
        const unsigned firstSize = pairs.sizes[first];
        const unsigned size = firstSize + pairs.sizes[second];
        if (HWY_LIKELY(size <= windowBits)) {
            writer.put(pairs.bits[first] | std::uint64_t{pairs.bits[second]} << firstSize, size);
        } else {
            writer.put(pairs.bits[first], firstSize);
            writer.put(pairs.bits[second], size - firstSize);
        }
    }
    if constexpr (sizeof(Voxel) == 2) {
        // Without a branch, which would often be mispredicted. The first voxel is always a literal.
        const unsigned ifLeft = at < last ? ~0U : 0;
        writer.put(pairs.bits[end[-1]] & ifLeft, pairs.sizes[end[-1]] & ifLeft);
    } else {
        for (; at < last; ++at) {
            writer.put(codes.lit_table[*at], codes.lit_table_sizes[*at]);
        }
    }
}

/// Returns its end.
template <class Voxel>
std::byte* putBlock(std::span<const std::byte> rows, int width, HostBuffer& scratch, std::byte* out) {
    const auto* voxels = reinterpret_cast<const Voxel*>(rows.data());
    const auto count = static_cast<int>(rows.size() / sizeof(Voxel));
    scratch.reserve(sizeof(PairCodes) + 3 * Marks::wordsFor(count) * sizeof(std::uint64_t));
    PairCodes& pairs = *scratch.as<PairCodes>();
    const MatchFinder finder(voxels, count, width, reinterpret_cast<std::uint64_t*>(&pairs + 1));
    const Distances distances{Distance(sizeof(Voxel)), Distance(width * sizeof(Voxel))};
    const isal_hufftables codes = codesFor(voxels, count, finder, distances);
    pairs.fill(codes);
    std::array<std::uint64_t, 2> distanceBits{};
    std::array<unsigned, 2> distanceSizes{};
    for (std::size_t i = 0; i < distances.size(); ++i) {
        const int symbolSize = codes.dcodes_sizes[distances[i].symbol];
        distanceBits[i] = codes.dcodes[distances[i].symbol] | distances[i].extra << symbolSize;
        distanceSizes[i] = symbolSize + distances[i].extraBits;
    }

    BitWriter writer{
        std::copy_n(reinterpret_cast<const std::byte*>(codes.deflate_hdr), codes.deflate_hdr_count, out)};
    writer.put(codes.deflate_hdr[codes.deflate_hdr_count] & ((1U << codes.deflate_hdr_extra_bits) - 1),
               codes.deflate_hdr_extra_bits);
    int done = 0;
    for (Match match = finder.firstFrom(0); match.begin < count;) {
        // The search goes on while the processor recovers from mispredicting the number of literals.
        const Match next = finder.firstFrom(match.end);
        putLiterals(writer, voxels + done, voxels + match.begin, pairs, codes);
        splitMatch((match.end - match.begin) * sizeof(Voxel), [&](int bytes) HWY_ATTR {
            const std::uint32_t length = codes.len_table[bytes - shortestMatchBytes];
            writer.put(length >> 5 | distanceBits[match.isAbove] << (length & 31),
                       (length & 31) + distanceSizes[match.isAbove]);
        });
        done = std::exchange(match, next).end;
    }
    putLiterals(writer, voxels + done, voxels + count, pairs, codes);
    writer.put(codes.lit_table[endOfBlock], codes.lit_table_sizes[endOfBlock]);
    return writer.out + (writer.pendingSize > 0 ? 1 : 0);
}

} // namespace

std::byte* putDeflateBlock(std::span<const std::byte> rows, VoxelType type, int width, HostBuffer& scratch,
                           std::byte* out) {
    // Floats are compared by their bits.
    const auto put = type == VoxelType::UInt8    ? putBlock<std::uint8_t>
                     : type == VoxelType::UInt16 ? putBlock<std::uint16_t>
                                                 : putBlock<std::uint32_t>;
    return put(rows, width, scratch, out);
}

} // namespace apr::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace apr {

HWY_EXPORT(putDeflateBlock);

std::span<std::byte> RowDeflater::deflate(std::span<const std::byte> rows, VoxelType type, int width,
                                          std::byte* out) {
    // Below this, making the tables takes longer than a general search.
    constexpr std::size_t leastBytes = std::size_t{64} << 10;
    if (rows.size() >= leastBytes) {
        constexpr std::array zlibHeader{std::byte{0x78}, std::byte{0x01}};
        std::byte* end = HWY_DYNAMIC_DISPATCH(putDeflateBlock)(rows, type, width, m_scratch,
                                                               std::ranges::copy(zlibHeader, out).out);
        const std::uint32_t checksum = libdeflate_adler32(1, rows.data(), rows.size());
        for (const int shift : {24, 16, 8, 0}) {
            *end++ = static_cast<std::byte>(checksum >> shift);
        }
        if (std::cmp_less(end - out, rows.size())) {
            return {out, end};
        }
    }
    return m_general.deflate(rows, out);
}

} // namespace apr
#endif
