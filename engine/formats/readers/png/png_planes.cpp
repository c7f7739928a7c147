#include "engine/formats/readers/png/png_planes.h"

#include "engine/formats/readers/array/chunk_cache.h"
#include "engine/formats/readers/read_failure.h"
#include "engine/formats/readers/text/file_names.h"

#include <fmt/format.h>
#include <png.h>

#include <csetjmp>
#include <utility>

namespace apr::readers {
namespace fs = std::filesystem;
namespace {

/// Reads one file, on one thread.
class PngReader {
public:
    explicit PngReader(const fs::path& path) : m_file(path) {
        const auto onError = [](png_structp png, png_const_charp message) {
            static_cast<PngReader*>(png_get_error_ptr(png))->m_error = message;
            png_longjmp(png, 1);
        };
        m_png =
            png_create_read_struct(PNG_LIBPNG_VER_STRING, this, onError, [](png_structp, png_const_charp) {});
        m_info = png_create_info_struct(m_png);
        if (m_info == nullptr) {
            png_destroy_read_struct(&m_png, nullptr, nullptr);
            throw std::bad_alloc();
        }
        png_set_read_fn(m_png, this, [](png_structp png, png_bytep out, std::size_t bytes) {
            if (!static_cast<PngReader*>(png_get_io_ptr(png))->take(out, bytes)) {
                png_error(png, "it ends early");
            }
        });
    }
    PngReader(const PngReader&) = delete;
    PngReader& operator=(const PngReader&) = delete;
    ~PngReader() { png_destroy_read_struct(&m_png, &m_info, nullptr); }

    /// Call it first, and once.
    PngFormat readHeader() {
        guarded([this] {
            png_read_info(m_png, m_info);
            png_set_packing(m_png);
            m_passes = png_set_interlace_handling(m_png);
            png_read_update_info(m_png, m_info);
        });
        return {png_get_image_height(m_png, m_info), png_get_image_width(m_png, m_info),
                png_get_channels(m_png, m_info), png_get_bit_depth(m_png, m_info) / 8,
                png_get_color_type(m_png, m_info) == PNG_COLOR_TYPE_GRAY};
    }

    /// `out` has the size that the header gives.
    void readPixels(std::span<std::byte> out) {
        guarded([&] {
            const std::size_t rowBytes = png_get_rowbytes(m_png, m_info);
            for (int pass = 0; pass < m_passes; ++pass) {
                for (std::size_t at = 0; at < out.size(); at += rowBytes) {
                    png_read_row(m_png, reinterpret_cast<png_bytep>(out.data() + at), nullptr);
                }
            }
            png_read_end(m_png, nullptr);
        });
    }

    [[nodiscard]] bool hasEnd() const {
        constexpr std::uint64_t searched = 1024;
        const std::uint64_t bytes = std::min(searched, m_file.size());
        return m_file.text(m_file.size() - bytes, bytes).find("IEND") != std::string::npos;
    }
    [[nodiscard]] std::uint64_t fileBytes() const { return m_file.size(); }

private:
    /// libpng reports a failure by a jump, so `work` holds nothing that has a destructor.
    template <class Work>
    void guarded(const Work& work) {
        if (setjmp(png_jmpbuf(m_png)) != 0) { // NOLINT(modernize-avoid-setjmp-longjmp)
            fail("it is not a sound PNG file ({})", m_error);
        }
        work();
    }

    bool take(png_bytep out, std::size_t bytes) {
        try {
            m_file.read(std::exchange(m_position, m_position + bytes),
                        std::as_writable_bytes(std::span(out, bytes)));
            return true;
        } catch (const ReadFailure&) {
            return false;
        }
    }

    InputFile m_file;
    std::uint64_t m_position = 0;
    png_structp m_png = nullptr;
    png_infop m_info = nullptr;
    int m_passes = 1;
    std::string m_error;
};

ElementType typeOf(const PngFormat& format) {
    return {ElementType::Kind::Unsigned, format.bytes, std::endian::big};
}

Index shapeOf(const PngFormat& format) {
    return {format.height, format.width, format.samples};
}

/// The file is one chunk.
class PngArray final : public StoredArray {
public:
    PngArray(fs::path file, const PngFormat& format, std::shared_ptr<ChunkCache> cache)
        : m_file(std::move(file)),
          m_format(format),
          m_packed(shapeOf(format), typeOf(format)),
          m_cache(std::move(cache)) {}

    [[nodiscard]] Index chunkShape() const override { return shapeOf(m_format); }
    [[nodiscard]] std::int64_t decodedChunkBytes() const override { return m_packed.bytes(); }

    void read(const Region& region) const override {
        if (region.isPrefetch()) {
            const InputFile file(m_file);
            file.prefetch(0, file.size());
        }
        m_cache->read(0, m_packed, {{}, 0, region, product(chunkShape())}, [this](std::span<std::byte> out) {
            PngReader reader(m_file);
            if (reader.readHeader().summary() != m_format.summary()) {
                fail("it changed while it was being read");
            }
            reader.readPixels(out);
        });
    }

private:
    fs::path m_file;
    PngFormat m_format;
    PackedArray m_packed;
    std::shared_ptr<ChunkCache> m_cache;
};

} // namespace

std::string PngFormat::summary() const {
    return fmt::format("{} × {}{}, {}", height, width, samples > 1 ? fmt::format(" × {}", samples) : "",
                       typeOf(*this).name());
}

bool isPngName(const fs::path& path) {
    return endsWithAny(path, {".png"});
}

PngFormat pngFormatOf(const fs::path& file) {
    return PngReader(file).readHeader();
}

StoredImage openPng(const OpenRequest& request) {
    std::ignore = request.series(1);
    PngReader reader(request.path);
    if (!reader.hasEnd()) {
        fail("the file is truncated");
    }
    const PngFormat format = reader.readHeader();
    StoredImage image;
    image.array = std::make_shared<PngArray>(request.path, format, request.cache);
    requirePlausibleChunk(image.array->decodedChunkBytes(), reader.fileBytes());
    image.type = typeOf(format);
    image.axes = {
        {'Y', format.height}, {'X', format.width}, format.samples > 1 ? Axis{'S', format.samples} : Axis{}};
    image.description.files = {request.path};
    image.description.format = "PNG";
    image.description.axesOrigin = image.description.typeOrigin = "PNG header";
    return image;
}

} // namespace apr::readers
