#pragma once

#include "engine/base/errors.h"
#include "engine/base/volume.h"
#include "engine/formats/readers/source_description.h"

#include <memory>

namespace apr {

/// The user's choices and corrections.
struct SourceOptions {
    /// An index into SourceDescription::series. By default the first, or an HDF5 file's largest image.
    std::optional<int> series = {};
    /// Renames the stored axes, slowest first, with letters of TCZYX. Axes of length 1 may be left out.
    /// A length after a letter splits a run of planes: "ZC2YX" for two interleaved channels.
    std::string axes = {};
    /// Each length that is given replaces the file's.
    LengthsUm voxelSizeUm = {};
    /// Opens the readable part of an interrupted acquisition instead of refusing it.
    bool acceptPartial = false;
    /// Vouches that the chunks which a Zarr or HDF5 image lacks are empty, where they look lost.
    bool sparse = false;
    /// For a folder: what each part of the paths below it counts, as in "{c}/img_t{t}_z{z}.tif".
    std::string pattern = {};

    bool operator==(const SourceOptions&) const = default;
};

/// How a source is about to be read, which decides what decoded chunks are worth keeping.
enum class ReadPattern : std::uint8_t {
    /// Here and there: keeps the chunks that a read took only a part of.
    Browsing,
    /// Before a pass over everything: keeps every chunk.
    Sampling,
    /// Each voxel once: keeps a chunk until all of it, in all of its channels, has been read.
    Once,
};

/// An opened image. Any thread may use it.
class ImageSource {
public:
    virtual ~ImageSource() = default;

    [[nodiscard]] virtual const SourceDescription& description() const = 0;

    /// Cheap, and the volume may outlive the source. Throws SettingsError for an index out of range.
    [[nodiscard]] virtual std::shared_ptr<const Volume> volume(int channel, int time) const = 0;

    /// What a thread decodes at once, with all the channels in it; 0 if the image is read in place.
    [[nodiscard]] virtual std::size_t decodedChunkBytes() const { return 0; }
    /// Lets it keep `cacheBytes` of decoded chunks, which changes nothing but speed.
    virtual void expectReads(ReadPattern /*pattern*/, std::size_t /*cacheBytes*/) const {}
};

/// Bounds the decoded chunks that a source keeps.
inline constexpr std::size_t defaultCacheBytes = std::size_t{32} << 20;

/// Reads the description of a file, a folder of planes, a Zarr store or "FILE.h5:/dataset".
/// An axis may exceed maxAxisLength, since a region of it can still be converted.
/// Throws InputError, or SettingsError if `options` do not fit the image.
[[nodiscard]] std::shared_ptr<const ImageSource> openSource(const std::filesystem::path& path,
                                                            const SourceOptions& options = {},
                                                            std::size_t cacheBytes = defaultCacheBytes);

/// The file or folder that `path` names: "a.h5" for "a.h5:/raw", and otherwise `path` itself.
[[nodiscard]] std::filesystem::path sourceLocation(const std::filesystem::path& path);

/// SourceDescription::name, without opening the source.
[[nodiscard]] std::string sourceName(const std::filesystem::path& path);

} // namespace apr
