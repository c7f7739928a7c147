#include "engine/formats/hdf5/blosc_filter.h"

#include "engine/formats/hdf5/handle.h"

#include <blosc.h>

namespace apr::hdf5 {
namespace {

/// 0 for a damaged frame.
std::size_t decodedSize(const void* frame, std::size_t frameBytes) {
    std::size_t bytes = 0;
    return blosc_cbuffer_validate(frame, frameBytes, &bytes) == 0 ? bytes : 0;
}

bool decodeInto(const void* frame, void* out, std::size_t bytes) {
    return blosc_decompress_ctx(frame, out, bytes, 1) == static_cast<std::ptrdiff_t>(bytes);
}

/// HDF5 takes a result of 0 as failure.
std::size_t filterChunk(unsigned flags, std::size_t valueCount, const unsigned* values,
                        std::size_t frameBytes, std::size_t* bufferBytes, void** buffer) {
    constexpr std::size_t chunkBytesIndex = 3;
    const std::size_t bytes = (flags & H5Z_FLAG_REVERSE) != 0 ? decodedSize(*buffer, frameBytes) : 0;
    if (bytes == 0 || (valueCount > chunkBytesIndex && bytes != values[chunkBytesIndex])) {
        return 0;
    }
    void* decoded = H5allocate_memory(bytes, false);
    if (decoded == nullptr || !decodeInto(*buffer, decoded, bytes)) {
        H5free_memory(decoded);
        return 0;
    }
    H5free_memory(std::exchange(*buffer, decoded));
    *bufferBytes = bytes;
    return bytes;
}

} // namespace

void decodeBlosc(std::span<const std::byte> frame, std::span<std::byte> out) {
    if (decodedSize(frame.data(), frame.size()) != out.size() ||
        !decodeInto(frame.data(), out.data(), out.size())) {
        throw Failure("a compressed chunk is damaged");
    }
}

herr_t registerBloscFilter() {
    // A program that links the engine may have its own, which can also encode.
    if (unsigned abilities = 0; H5Zget_filter_info(bloscFilterId, &abilities) >= 0 && abilities != 0) {
        return 0;
    }
    // HDF5 creates no dataset for a filter that admits to having no encoder.
    const H5Z_class2_t filter{H5Z_CLASS_T_VERS, bloscFilterId, 1, 1, "blosc", nullptr, nullptr, filterChunk};
    return H5Zregister(&filter);
}

} // namespace apr::hdf5
