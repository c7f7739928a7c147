#include "engine/formats/readers/tiff/tiff_decoder.h"

#include "engine/formats/readers/array/byte_order.h"
#include "engine/formats/readers/array/jpeg_2000.h"
#include "engine/formats/readers/array/packed_array.h"
#include "engine/formats/readers/limits.h"
#include "engine/formats/readers/read_failure.h"

#include <tiffio.h>

#include <cstdio>
#include <numeric>
#include <utility>

namespace apr::readers {
namespace {

using Client = TiffDecoder::Client;

tmsize_t readClient(thandle_t handle, void* out, tmsize_t bytes) {
    Client& client = *static_cast<Client*>(handle);
    try {
        client.file->read(client.position, std::span(static_cast<std::byte*>(out), bytes));
    } catch (const ReadFailure&) {
        return -1;
    }
    const std::uint64_t patchAt = client.patchOffset - client.position;
    if (client.patchOffset >= client.position && std::cmp_less_equal(patchAt + client.patch.size(), bytes)) {
        std::ranges::copy(client.patch, static_cast<std::byte*>(out) + patchAt);
    }
    client.position += bytes;
    return bytes;
}

toff_t seekClient(thandle_t handle, toff_t offset, int whence) {
    Client& client = *static_cast<Client*>(handle);
    return client.position = offset + (whence == SEEK_SET   ? 0
                                       : whence == SEEK_CUR ? client.position
                                                            : client.file->size());
}

int keepMessage(TIFF* /*tiff*/, void* handle, const char* /*module*/, const char* format, va_list arguments) {
    std::array<char, 200> text{};
    std::vsnprintf(text.data(), text.size(), format, arguments);
    static_cast<Client*>(handle)->error = text.data();
    return 1;
}

/// The JPEG and CCITT decoders only warn of corrupt data, and invent the pixels that they lack.
int keepCodecWarning(TIFF* tiff, void* handle, const char* module, const char* format, va_list arguments) {
    const std::string_view source = module != nullptr ? module : "";
    const bool harmless = std::string_view(format).find("without EOL") != std::string_view::npos;
    return source == "JPEGLib" || (source.starts_with("Fax") && !harmless)
               ? keepMessage(tiff, handle, module, format, arguments)
               : 1;
}

std::string_view compressionName(std::uint16_t code) {
    if (const TIFFCodec* codec = TIFFFindCODEC(code)) {
        return codec->name;
    }
    if (code == 33003) {
        return "JPEG 2000 in YCbCr";
    }
    return code == 50002 || code == 52546 ? "JPEG XL" : code == 34933 ? "PNG" : "an unknown one";
}

/// LSM files of two channels keep an offset where the two numbers of bits belong, which libtiff refuses.
void mendBitsPerSample(Client& client, const TiffDirectory& directory, const PageFormat& format) {
    const TiffDirectory::Entry* entry = directory.find(TIFFTAG_BITSPERSAMPLE);
    if (entry != nullptr && entry->type == TIFF_SHORT && entry->count == 2 &&
        directory.stream().order == std::endian::little) {
        const auto bits = static_cast<std::byte>(format.bits);
        client.patchOffset = entry->offset;
        client.patch = {bits, {}, bits, {}};
    }
}

/// Undoes TIFF's predictor. libtiff's own loop waits for each value to pass through memory, and takes longer
/// than zstd.
template <class Element>
void sumRows(std::span<std::byte> elements, std::size_t width) {
    const std::span values(reinterpret_cast<Element*>(elements.data()), elements.size() / sizeof(Element));
    for (std::size_t first = 0; first + width <= values.size(); first += width) {
        const std::span row = values.subspan(first, width);
        std::partial_sum(row.begin(), row.end(), row.begin());
    }
}

TIFF* openClient(Client& client) {
    const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(TIFFOpenOptionsAlloc(),
                                                                               TIFFOpenOptionsFree);
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keepMessage, &client);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), keepCodecWarning, &client);
    TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), limits::chunkBytes);
    // Read only the header, map nothing, keep strips as they are and load their offsets on demand.
    return TIFFClientOpenExt(
        "TIFF", "rhmcO", &client, readClient, [](thandle_t, void*, tmsize_t) -> tmsize_t { return -1; },
        seekClient, [](thandle_t) { return 0; },
        [](thandle_t handle) { return static_cast<Client*>(handle)->file->size(); }, nullptr, nullptr,
        options.get());
}

} // namespace

TiffDecoder::TiffDecoder(const TiffDirectory& directory, const PageLayout& layout)
    : m_layout(&layout), m_client{&directory.stream().file, 0, {}}, m_tiff(openClient(m_client), TIFFClose) {
    const auto compression =
        static_cast<std::uint16_t>(directory.integer(TIFFTAG_COMPRESSION, COMPRESSION_NONE));
    // Aperio's 33003 holds colours as YCbCr.
    m_isJpeg2000 = compression == COMPRESSION_JP2000 || compression == 33004 || compression == 33005 ||
                   (compression == 33003 && layout.format.samples == 1);
    if (m_isJpeg2000) {
        return;
    }
    if (TIFFIsCODECConfigured(compression) == 0) {
        fail("its compression, {} (TIFF code {}), is not supported: save it uncompressed or with LZW or "
             "deflate",
             compressionName(compression), compression);
    }
    mendBitsPerSample(m_client, directory, layout.format);
    if (!m_tiff || TIFFSetSubDirectory(m_tiff.get(), directory.offset()) == 0) {
        fail("the file is damaged ({})", m_client.error);
    }
    if (compression == COMPRESSION_JPEG && directory.integer(TIFFTAG_PHOTOMETRIC, 0) == PHOTOMETRIC_YCBCR) {
        TIFFSetField(m_tiff.get(), TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    }
    constexpr std::array withPredictor{COMPRESSION_LZW, COMPRESSION_ADOBE_DEFLATE, COMPRESSION_DEFLATE,
                                       COMPRESSION_ZSTD};
    std::uint16_t predictor = PREDICTOR_NONE;
    m_givesDifferences = std::ranges::count(withPredictor, compression) > 0 &&
                         layout.chunk[PageFormat::InterleavedSamples] == 1 &&
                         (layout.format.bits == 8 || layout.format.bits == 16) &&
                         TIFFGetField(m_tiff.get(), TIFFTAG_PREDICTOR, &predictor) == 1 &&
                         predictor == PREDICTOR_HORIZONTAL &&
                         TIFFSetField(m_tiff.get(), TIFFTAG_PREDICTOR, PREDICTOR_NONE) == 1;
    if ((layout.tiled ? TIFFTileSize(m_tiff.get()) : TIFFStripSize(m_tiff.get())) !=
        layout.bytesOfChunk(0) / layout.chunk[PageFormat::Depth]) {
        fail("the file is damaged: a page's tags disagree on the size of its data");
    }
}

void TiffDecoder::decode(std::int64_t chunk, std::span<std::byte> stored, std::span<std::byte> out) {
    const PageFormat& format = m_layout->format;
    if (m_isJpeg2000) {
        const Index shape = m_layout->shapeOfChunk(chunk);
        decodeJpeg2000(stored, shape[PageFormat::Columns], shape[PageFormat::InterleavedSamples],
                       format.type(), out);
        return;
    }
    if (!format.isPacked()) {
        decodeBytes(chunk, stored, out);
        if (m_givesDifferences) {
            (format.bits == 8 ? sumRows<std::uint8_t>
                              : sumRows<std::uint16_t>)(out, m_layout->chunk[PageFormat::Columns]);
        }
        return;
    }
    const Bytes packed(m_layout->bytesOfChunk(chunk));
    decodeBytes(chunk, stored, packed.span());
    const int elementBytes = format.type().bytes;
    const std::int64_t rowElements =
        m_layout->chunk[PageFormat::Columns] * m_layout->chunk[PageFormat::InterleavedSamples];
    const std::int64_t rows = std::ssize(out) / elementBytes / rowElements;
    std::byte* next = out.data();
    for (std::int64_t row = 0; row < rows; ++row) {
        BitReader reader(packed.data() + row * (packed.size() / rows));
        for (std::int64_t i = 0; i < rowElements; ++i, next += elementBytes) {
            storeInteger(reader.take(static_cast<int>(format.bits)), elementBytes, next);
        }
    }
}

void TiffDecoder::decodeBytes(std::int64_t chunk, std::span<std::byte> stored, std::span<std::byte> out) {
    m_client.error.clear();
    const int decoded = TIFFReadFromUserBuffer(m_tiff.get(), static_cast<std::uint32_t>(chunk), stored.data(),
                                               std::ssize(stored), out.data(), std::ssize(out));
    if (decoded == 0 || !m_client.error.empty()) {
        fail("its compressed data is damaged ({})", m_client.error);
    }
}

} // namespace apr::readers
