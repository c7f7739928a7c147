#pragma once

#include "engine/formats/readers/array/axes.h"
#include "engine/formats/readers/array/element_type.h"
#include "engine/formats/readers/image_source.h"

namespace apr::readers {

class ChunkCache;

/// The elements of an image on the axes that its format gives them.
class StoredArray {
public:
    virtual ~StoredArray() = default;

    /// Delivers voxels, or prefetches them. Many threads may call at once. Failures are ReadFailure.
    virtual void read(const Region& region) const = 0;
    /// The unit that is decoded at once.
    [[nodiscard]] virtual Index chunkShape() const = 0;
    /// 0 if it is read in place.
    [[nodiscard]] virtual std::int64_t decodedChunkBytes() const = 0;
};

/// What an interrupted acquisition lacks.
struct Shortfall {

    /// The number of leading axes that `readable` covers.
    std::size_t rank = 0;
    /// For each position on those axes. Empty if nothing is missing.
    std::vector<bool> readable;
    std::int64_t planesEach = 1;
    /// A clause, such as "the file is truncated".
    std::string cause;
    /// Whether SourceOptions::sparse would open all of it.
    bool mayBeSparse = false;
};

/// What a format's reader finds. makeSource() derives the description's shape, axes and types from the rest.
struct StoredImage {
    SourceDescription description;
    Axes axes;
    ElementType type;
    std::shared_ptr<const StoredArray> array;
    Shortfall shortfall;
    /// If not empty, why `axes` are only a guess that the user has to confirm.
    std::string axesDoubt;

    /// Sets `axes` from the `letters` that `origin` gives, or guesses them if those do not fit the shape.
    void nameAxes(const std::string& letters, const Index& shape, std::string origin);
};

struct OpenRequest {
    std::filesystem::path path;
    SourceOptions options;
    /// Null if only the description is wanted.
    std::shared_ptr<ChunkCache> cache = {};

    /// The series to open, out of `count`. Throws SettingsError.
    [[nodiscard]] int series(std::size_t count, std::size_t byDefault = 0) const;
};

/// For a file that is read as if it were of the newest version that is known.
[[nodiscard]] Message unknownVersionNote(std::string_view format, std::string_view version);

/// Fails if the lengths are empty or past the limits.
void requireSupportedSize(const Axes& axes);

/// Replaces each length that the user gave. Throws SettingsError unless it is positive.
void applyVoxelSize(SourceDescription& description, const LengthsUm& wanted);

/// Applies the user's options. `request.path` is the path that the user gave.
[[nodiscard]] std::shared_ptr<const ImageSource> makeSource(StoredImage image, const OpenRequest& request);

} // namespace apr::readers
