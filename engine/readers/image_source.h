#pragma once

#include "engine/core/errors.h"
#include "engine/core/volume.h"
#include "engine/readers/source_description.h"

#include <memory>

namespace apr {

/// The user's choices and corrections.
struct SourceOptions {
    /// An index into SourceDescription::series. By default the first, or an HDF5 file's largest image.
    std::optional<int> series;
    /// Renames the stored axes, slowest first, with letters of TCZYX. Axes of length 1 may be left out.
    /// A length after a letter splits a run of planes: "ZC2YX" for two interleaved channels.
    std::string axes;
    /// Each length that is given replaces the file's.
    LengthsUm voxelSizeUm;
    /// Opens the readable part of an interrupted acquisition instead of throwing IncompleteSourceError.
    bool acceptPartial = false;

    bool operator==(const SourceOptions&) const = default;
};

/// Planes are missing, and SourceOptions::acceptPartial would open the rest.
/// The text says "N of M planes are readable".
class IncompleteSourceError : public InputError {
public:
    using InputError::InputError;
};

/// An opened image. Any thread may use it.
class ImageSource {
public:
    virtual ~ImageSource() = default;

    [[nodiscard]] virtual const SourceDescription& description() const = 0;

    /// Cheap, and the volume may outlive the source. Throws SettingsError for an index out of range.
    [[nodiscard]] virtual std::shared_ptr<const Volume> volume(int channel, int time) const = 0;
};

/// Bounds the decoded chunks that a source keeps for reads that take only a part of one.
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
