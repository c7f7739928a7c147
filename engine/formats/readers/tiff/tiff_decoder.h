#pragma once

#include "engine/formats/readers/tiff/page_layout.h"

#include <memory>

struct tiff;

namespace apr::readers {

/// Decodes the strips or tiles of one page with libtiff. Only one thread may use it.
class TiffDecoder {
public:
    /// `directory` and `layout` must outlive it.
    TiffDecoder(const TiffDirectory& directory, const PageLayout& layout);
    TiffDecoder(const TiffDecoder&) = delete;
    TiffDecoder& operator=(const TiffDecoder&) = delete;

    /// Fills `out` with whole elements in this machine's byte order.
    void decode(std::int64_t chunk, std::span<std::byte> stored, std::span<std::byte> out);

    /// What libtiff's callbacks work on.
    struct Client {
        const InputFile* file;
        std::uint64_t position = 0;
        std::string error;
        /// Bytes that libtiff is shown in place of the file's.
        std::uint64_t patchOffset = 0;
        std::vector<std::byte> patch = {};
    };

private:
    void decodeBytes(std::int64_t chunk, std::span<std::byte> stored, std::span<std::byte> out);

    const PageLayout* m_layout;
    /// libtiff has no codec for it.
    bool m_isJpeg2000 = false;
    /// Whether libtiff delivers each value as its difference from the one before.
    bool m_givesDifferences = false;
    Client m_client;
    std::unique_ptr<tiff, void (*)(tiff*)> m_tiff;
};

} // namespace apr::readers
