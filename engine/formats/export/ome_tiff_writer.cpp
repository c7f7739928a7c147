#include "engine/base/run_control.h"
#include "engine/base/version.h"
#include "engine/formats/export/image_pieces.h"
#include "engine/formats/export/image_writers.h"
#include "engine/formats/export/row_deflater.h"
#include "engine/formats/readers/source_description.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <pugixml.hpp>
#include <tiffio.h>

#include <cerrno>
#include <cstdio>
#include <sstream>

namespace apr {
namespace {

/// XML holds neither invalid UTF-8 nor control characters, not even escaped.
std::string xmlText(std::string text) {
    const auto isForbidden = [](unsigned char byte) {
        return byte < ' ' && byte != '\t' && byte != '\n' && byte != '\r';
    };
    std::ranges::replace_if(text, isForbidden, ' ');
    using Json = nlohmann::json;
    return Json::parse(Json(text).dump(-1, ' ', false, Json::error_handler_t::replace));
}

template <class Value>
void set(pugi::xml_node node, const std::string& name, const Value& value) {
    node.append_attribute(name.c_str()) = xmlText(fmt::to_string(value)).c_str();
}

void setLengths(pugi::xml_node node, const std::string& prefix, const LengthsUm& lengths) {
    for (int axis = 2; axis >= 0; --axis) {
        if (lengths[axis]) {
            const std::string name = prefix + "ZYX"[axis];
            set(node, name, *lengths[axis]);
            set(node, name + "Unit", "µm");
        }
    }
}

void addChannels(pugi::xml_node pixels, const SourceDescription& image) {
    for (int index = 0; index < image.channelCount(); ++index) {
        const ChannelDescription& description = image.channels[index];
        const pugi::xml_node channel = pixels.append_child("Channel");
        set(channel, "ID", fmt::format("Channel:0:{}", index));
        set(channel, "SamplesPerPixel", 1);
        if (!description.name.empty()) {
            set(channel, "Name", description.name);
        }
        if (description.colour) {
            // RGBA as a signed number.
            set(channel, "Color", static_cast<std::int32_t>(*description.colour << 8 | 0xFF));
        }
    }
}

void addPixels(pugi::xml_node parent, const SourceDescription& image) {
    pugi::xml_node pixels = parent.append_child("Pixels");
    set(pixels, "ID", "Pixels:0");
    set(pixels, "DimensionOrder", "XYZCT");
    set(pixels, "Type", image.type == VoxelType::Float32 ? "float" : voxelTypeName(image.type));
    set(pixels, "BigEndian", false);
    set(pixels, "SizeX", image.shape.x);
    set(pixels, "SizeY", image.shape.y);
    set(pixels, "SizeZ", image.shape.z);
    set(pixels, "SizeC", image.channelCount());
    set(pixels, "SizeT", image.timePoints);
    setLengths(pixels, "PhysicalSize", image.voxelSizeUm);
    if (image.timeIntervalSeconds) {
        set(pixels, "TimeIncrement", *image.timeIntervalSeconds);
        set(pixels, "TimeIncrementUnit", "s");
    }
    addChannels(pixels, image);
    const pugi::xml_node pages = pixels.append_child("TiffData");
    set(pages, "IFD", 0);
    set(pages, "PlaneCount", std::int64_t{image.shape.z} * image.channelCount() * image.timePoints);
    if (image.stagePositionUm != LengthsUm{}) {
        const pugi::xml_node plane = pixels.append_child("Plane");
        for (const char* index : {"TheZ", "TheC", "TheT"}) {
            set(plane, index, 0);
        }
        setLengths(plane, "Position", image.stagePositionUm);
    }
}

/// In the form that Bio-Formats lists as an image's original metadata.
void addMetadata(pugi::xml_node root, pugi::xml_node image, const std::vector<MetadataText>& metadata) {
    pugi::xml_node annotations = root.append_child("StructuredAnnotations");
    for (std::size_t index = 0; index < metadata.size(); ++index) {
        const std::string id = fmt::format("Annotation:{}", index);
        set(image.append_child("AnnotationRef"), "ID", id);
        pugi::xml_node annotation = annotations.append_child("XMLAnnotation");
        set(annotation, "ID", id);
        set(annotation, "Namespace", "openmicroscopy.org/OriginalMetadata");
        pugi::xml_node entry = annotation.append_child("Value").append_child("OriginalMetadata");
        entry.append_child("Key").text() = xmlText(metadata[index].name).c_str();
        entry.append_child("Value").text() = xmlText(metadata[index].text).c_str();
    }
}

/// The description of an OME-TIFF whose pages run through z, then channels, then time points.
std::string omeXmlFor(const SourceDescription& image) {
    constexpr std::string_view schema = "http://www.openmicroscopy.org/Schemas/OME/2016-06";
    pugi::xml_document document;
    const pugi::xml_node declaration = document.append_child(pugi::node_declaration);
    set(declaration, "version", "1.0");
    set(declaration, "encoding", "UTF-8");
    pugi::xml_node root = document.append_child("OME");
    set(root, "xmlns", schema);
    set(root, "xmlns:xsi", "http://www.w3.org/2001/XMLSchema-instance");
    set(root, "xsi:schemaLocation", fmt::format("{0} {0}/ome.xsd", schema));
    set(root, "Creator", fmt::format("APR Studio {}", version()));
    const pugi::xml_node node = root.append_child("Image");
    set(node, "ID", "Image:0");
    set(node, "Name", image.name);
    addPixels(node, image);
    if (!image.metadata.empty()) {
        addMetadata(root, node, image.metadata);
    }
    std::ostringstream text;
    document.save(text, "", pugi::format_raw);
    return std::move(text).str();
}

/// A strip is written while it is still in a core's cache.
constexpr std::size_t stripBytes = std::size_t{1} << 20;
/// Several whole planes, or one strip of a plane.
Shape pieceShapeFor(const SourceDescription& image) {
    const auto rows = static_cast<int>(stripBytes / (image.shape.x * bytesPerVoxel(image.type)));
    return {std::clamp(rows / image.shape.y, 1, 256), std::min(rows, image.shape.y), image.shape.x};
}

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
class Strips {
public:
    static constexpr std::size_t mostBytes = 5 * stripBytes;
    void read(const Volume& volume, const Box& piece, TiffCompression compression) {
        const bool deflates = compression == TiffCompression::Deflate;
        const std::size_t bytes = bytesPerVoxel(volume.type()) * piece.y.size() * piece.x.size();
        const std::size_t voxelBytes = bytes * piece.z.size();
        m_buffer.reserve(voxelBytes + (deflates ? piece.z.size() * RowDeflater::roomFor(bytes) : 0));
        volume.read(piece, m_buffer.data(), bytes);
        m_stored.clear();
        std::byte* free = m_buffer.data() + voxelBytes;
        for (int z = 0; z < piece.z.size(); ++z) {
            const std::span strip(m_buffer.data() + z * bytes, bytes);
            m_stored.push_back(deflates ? m_deflater.deflate(strip, volume.type(), piece.x.size(), free)
                                        : strip);
            free += deflates ? m_stored.back().size() : 0;
        }
    }

    [[nodiscard]] const std::vector<std::span<std::byte>>& stored() const { return m_stored; }

private:
    std::vector<std::span<std::byte>> m_stored;
    HostBuffer m_buffer;
    RowDeflater m_deflater;
};

class TiffPages {
public:
    TiffPages(SafeOutput& output, const SourceDescription& image, TiffCompression compression)
        : m_output(output),
          m_image(image),
          m_deflates(compression == TiffCompression::Deflate),
          m_rowBytes(image.shape.x * bytesPerVoxel(image.type)),
          m_stripRows(pieceShapeFor(image).y) {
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

    void append(const Box& piece, const Strips& strips) {
        for (const std::span<std::byte> strip : strips.stored()) {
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
            throw OutputError(cannotWrite(m_output.destination(), m_failure));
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
    TiffPages pages(output, image.description(), compression);
    const auto read = [compression](const Volume& volume, const ImagePiece& piece, Strips& strips) {
        strips.read(volume, piece.box, compression);
    };
    const auto append = [&](const ImagePiece& piece, const Strips& strips) {
        pages.append(piece.box, strips);
    };
    ImagePieces(image, pieceShapeFor(image.description()))
        .stream<Strips>(Strips::mostBytes, read, append, control);
}

std::uint64_t estimateOmeTiffBytes(const ImageSource& image, TiffCompression compression,
                                   const RunControl& control) {
    constexpr std::size_t sampleSize = 128;
    constexpr std::uint64_t directoryBytes = 190;
    const auto storedBytes = [compression](const Volume& volume, const Box& piece) {
        Strips strips;
        strips.read(volume, piece, compression);
        std::size_t bytes = 0;
        for (const std::span<std::byte> strip : strips.stored()) {
            bytes += strip.size();
        }
        return bytes;
    };
    const SourceDescription& description = image.description();
    const std::uint64_t voxelBytes = compression == TiffCompression::None
                                         ? imageBytes(description)
                                         : std::llround(ImagePieces(image, pieceShapeFor(description))
                                                            .estimateTotal(sampleSize, storedBytes, control));
    return voxelBytes + omeXmlFor(description).size() +
           directoryBytes * description.shape.z * description.channelCount() * description.timePoints;
}

} // namespace apr
