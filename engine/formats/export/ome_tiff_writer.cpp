#include "engine/base/deflater.h"
#include "engine/base/ordered_pipeline.h"
#include "engine/base/run_control.h"
#include "engine/formats/apr/cell_grid.h"
#include "engine/formats/export/image_writers.h"
#include "engine/formats/export/ome_xml_writer.h"

#include <fmt/format.h>
#include <tiffio.h>

#include <cerrno>
#include <cstdio>

namespace apr {
namespace {

/// A strip is written while it is still in a core's cache.
constexpr std::size_t stripBytes = std::size_t{1} << 20;
constexpr std::size_t bufferBytes = std::size_t{64} << 20;

/// Keeps libtiff from printing. Its words for a failed write leave out the cause, which errno has.
int keepFailure(TIFF* /*tiff*/, void* failure, const char* /*module*/, const char* format,
                va_list arguments) {
    std::string& text = *static_cast<std::string*>(failure);
    const int error = errno;
    std::array<char, 256> words{};
    std::vsnprintf(words.data(), words.size(), format, arguments);
    if (text.empty()) {
        text = error != 0 ? std::generic_category().message(error) : words.data();
    }
    return 1;
}

/// One strip for each plane of a piece, as it is stored.
struct Strips {
    std::vector<std::span<std::byte>> stored;
    HostBuffer voxels;
    HostBuffer deflated;
    Deflater deflater;
};

class TiffPages {
public:
    TiffPages(SafeOutput& output, const SourceDescription& image, TiffCompression compression)
        : m_output(output),
          m_image(image),
          m_deflates(compression == TiffCompression::Deflate),
          m_rowBytes(image.shape.x * bytesPerVoxel(image.type)),
          m_stripRows(std::min(image.shape.y, static_cast<int>(stripBytes / m_rowBytes))) {
        const std::string description = omeXmlFor(image);
        const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(TIFFOpenOptionsAlloc(),
                                                                                       TIFFOpenOptionsFree);
        TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keepFailure, &m_failure);
        TIFFOpenOptionsSetWarningHandlerExtR(
            options.get(), [](TIFF*, void*, const char*, const char*, va_list) { return 1; }, nullptr);
        errno = 0;
        m_tiff.reset(TIFFOpenExt(output.temporaryPath().string().c_str(),
                                 needsBigTiff(description.size()) ? "w8" : "w", options.get()));
        require(m_tiff && TIFFSetField(m_tiff.get(), TIFFTAG_IMAGEDESCRIPTION, description.c_str()) == 1);
    }

    /// Several whole planes, or one strip of a plane.
    [[nodiscard]] std::vector<Box> pieces() const {
        const Box whole = Box::whole(m_image.shape);
        const auto planes =
            static_cast<int>(std::max<std::size_t>(stripBytes / (m_rowBytes * whole.y.end), 1));
        std::vector<Box> boxes;
        for (const Range z : cutAtMultiples(whole.z, planes)) {
            for (const Range y : cutAtMultiples(whole.y, m_stripRows)) {
                boxes.push_back({z, y, whole.x});
            }
        }
        return boxes;
    }

    /// Any thread may call it.
    void prepare(const Volume& volume, const Box& piece, Strips& strips) const {
        const std::size_t bytes = piece.y.size() * m_rowBytes;
        const std::size_t room = Deflater::bound(bytes);
        strips.voxels.reserve(bytes * piece.z.size());
        strips.deflated.reserve(m_deflates ? room * piece.z.size() : 0);
        volume.read(piece, strips.voxels.data(), bytes);
        strips.stored.clear();
        for (int z = 0; z < piece.z.size(); ++z) {
            const std::span strip(strips.voxels.data() + z * bytes, bytes);
            strips.stored.push_back(
                m_deflates ? strips.deflater.deflate(strip, strips.deflated.data() + z * room) : strip);
        }
    }

    void append(const Box& piece, const Strips& strips) {
        for (const std::span<std::byte> strip : strips.stored) {
            errno = 0;
            if (piece.y.begin == 0) {
                describePage();
            }
            const auto bytes = static_cast<tmsize_t>(strip.size());
            require(TIFFWriteRawStrip(m_tiff.get(), piece.y.begin / m_stripRows, strip.data(), bytes) ==
                    bytes);
            if (piece.y.end == m_image.shape.y) {
                require(TIFFWriteDirectory(m_tiff.get()) == 1);
            }
        }
        m_output.startSyncing();
    }

private:
    [[nodiscard]] bool needsBigTiff(std::size_t descriptionBytes) const {
        const std::uint64_t pages = imageBytes(m_image) / (m_rowBytes * m_image.shape.y);
        const std::uint64_t directoryBytes = 512 + 64 * divideUp(m_image.shape.y, m_stripRows);
        return Deflater::bound(imageBytes(m_image)) + pages * directoryBytes + descriptionBytes >= UINT32_MAX;
    }

    void describePage() {
        TIFF* tiff = m_tiff.get();
        TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, m_image.shape.x);
        TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, m_image.shape.y);
        TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, static_cast<int>(8 * bytesPerVoxel(m_image.type)));
        TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT,
                     m_image.type == VoxelType::Float32 ? SAMPLEFORMAT_IEEEFP : SAMPLEFORMAT_UINT);
        TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, 1);
        TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
        TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
        TIFFSetField(tiff, TIFFTAG_COMPRESSION, m_deflates ? COMPRESSION_ADOBE_DEFLATE : COMPRESSION_NONE);
        TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, m_stripRows);
        // For programs that do not read OME-XML.
        if (const LengthsUm& size = m_image.voxelSizeUm; size[1] && size[2]) {
            constexpr double umPerCm = 1e4;
            TIFFSetField(tiff, TIFFTAG_RESOLUTIONUNIT, RESUNIT_CENTIMETER);
            TIFFSetField(tiff, TIFFTAG_XRESOLUTION, umPerCm / *size[2]);
            TIFFSetField(tiff, TIFFTAG_YRESOLUTION, umPerCm / *size[1]);
        }
    }

    void require(bool succeeded) const {
        if (!succeeded) {
            throw OutputError(fmt::format("cannot write {}: {}", m_output.destination().string(), m_failure));
        }
    }

    SafeOutput& m_output;
    const SourceDescription& m_image;
    bool m_deflates;
    std::size_t m_rowBytes;
    int m_stripRows;
    std::string m_failure;
    std::unique_ptr<TIFF, decltype(&TIFFClose)> m_tiff{nullptr, TIFFClose};
};

} // namespace

void writeOmeTiff(SafeOutput& output, const ImageSource& image, TiffCompression compression,
                  const RunControl& control) {
    const SourceDescription& description = image.description();
    TiffPages pages(output, description, compression);
    const std::vector<Box> pieces = pages.pieces();
    const int volumeCount = description.timePoints * description.channelCount();
    for (int index = 0; index < volumeCount; ++index) {
        const auto volume =
            image.volume(index % description.channelCount(), index / description.channelCount());
        runOrdered<Strips>(
            pieces.size(), bufferBytes / stripBytes,
            [&](std::size_t piece, Strips& strips) { pages.prepare(*volume, pieces[piece], strips); },
            [&](std::size_t piece, const Strips& strips) { pages.append(pieces[piece], strips); },
            partOf(control, index, volumeCount));
    }
}

} // namespace apr
