#include "engine/formats/readers/png/png_planes.h"

#include "engine/formats/readers/array/chunk_cache.h"
#include "engine/formats/readers/read_failure.h"
#include "engine/formats/readers/text/file_names.h"

#include <fmt/format.h>
#include <png.h>
#include <tbb/parallel_for.h>

#include <csetjmp>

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

/// Each file is one chunk.
class PngArray final : public StoredArray {
public:
    PngArray(std::vector<fs::path> files, Index fileCounts, const PngFormat& format,
             std::shared_ptr<ChunkCache> cache)
        : m_files(std::move(files)),
          m_fileCounts(std::move(fileCounts)),
          m_format(format),
          m_plane{format.height, format.width, format.samples},
          m_packed(m_plane, typeOf(format)),
          m_cache(std::move(cache)) {}

    [[nodiscard]] Index chunkShape() const override {
        Index chunk = m_plane;
        chunk.insert(chunk.begin(), m_fileCounts.size(), 1);
        return chunk;
    }
    [[nodiscard]] std::int64_t decodedChunkBytes() const override { return m_packed.bytes(); }

    void read(const Region& region) const override {
        forEachSubarray(m_fileCounts, region, [this](std::int64_t file, const Region& inPlane) {
            m_cache->read(file, m_packed, {{}, 0, inPlane, product(m_plane)},
                          [&](std::span<std::byte> out) { decode(m_files[file], out); });
        });
    }

    /// Empty for a whole file. Fails on one that is unlike the first.
    [[nodiscard]] std::string whyUnreadable(const fs::path& file) const {
        PngFormat format;
        try {
            PngReader reader(file);
            if (!reader.hasEnd()) {
                fail("the file is truncated");
            }
            format = reader.readHeader();
            requirePlausibleChunk(m_packed.bytes(), reader.fileBytes());
        } catch (const ReadFailure& failure) {
            return blame(file, failure);
        }
        if (format.summary() != m_format.summary()) {
            fail("{} is {}, where the first plane is {}", file.filename().string(), format.summary(),
                 m_format.summary());
        }
        return {};
    }

private:
    [[nodiscard]] std::string blame(const fs::path& file, const ReadFailure& failure) const {
        return (m_files.size() > 1 ? file.filename().string() + ": " : "") + failure.what();
    }

    void decode(const fs::path& file, std::span<std::byte> out) const {
        try {
            PngReader reader(file);
            if (const PngFormat format = reader.readHeader(); format.summary() != m_format.summary()) {
                fail("it is {}, where the first plane is {}", format.summary(), m_format.summary());
            }
            reader.readPixels(out);
        } catch (const ReadFailure& failure) {
            throw ReadFailure(blame(file, failure));
        }
    }

    std::vector<fs::path> m_files;
    Index m_fileCounts;
    PngFormat m_format;
    Index m_plane;
    PackedArray m_packed;
    std::shared_ptr<ChunkCache> m_cache;
};

/// `files` has one for each position on `axes`, or an empty path for those that `gap` names.
StoredImage assemble(const OpenRequest& request, const Axes& axes, const std::vector<fs::path>& files,
                     const std::string& gap) {
    const PngFormat format = pngFormatOf(*std::ranges::find_if_not(files, &fs::path::empty));
    const auto array = std::make_shared<PngArray>(files, lengthsOf(axes), format, request.cache);
    std::vector<std::string> causes(files.size());
    tbb::parallel_for(std::size_t{0}, files.size(), [&](std::size_t i) {
        causes[i] = files[i].empty() ? gap : array->whyUnreadable(files[i]);
    });
    StoredImage image;
    image.array = array;
    image.type = typeOf(format);
    image.axes = axes;
    image.axes.insert(
        image.axes.end(),
        {{'Y', format.height}, {'X', format.width}, format.samples > 1 ? Axis{'S', format.samples} : Axis{}});
    image.shortfall.rank = axes.size();
    for (std::size_t i = 0; i < files.size(); ++i) {
        image.shortfall.readable.push_back(causes[i].empty());
        if (causes[i].empty()) {
            image.description.files.push_back(files[i]);
        } else if (image.shortfall.cause.empty()) {
            image.shortfall.cause = causes[i];
        }
    }
    image.description.format = files.size() > 1 ? "Folder of PNG files" : "PNG";
    image.description.axesOrigin = image.description.typeOrigin = "PNG header";
    return image;
}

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
    return assemble(request, {}, {request.path}, {});
}

StoredImage openPngGrid(const OpenRequest& request, const FileGrid& grid) {
    std::vector<fs::path> files;
    for (const std::string& file : grid.files) {
        files.push_back(file.empty() ? fs::path() : request.path / file);
    }
    return assemble(request, grid.axes, files, grid.gap);
}

} // namespace apr::readers
