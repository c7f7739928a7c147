#pragma once

#include "engine/base/errors.h"
#include "engine/formats/apr/apr_file.h"
#include "engine/formats/readers/image_series.h"
#include "engine/jobs/verify/verify.h"

namespace apr {

/// The part of a source that a file was made from.
struct Original {
    /// In the file's own channels, time points and region. Values that pyapr has added have no channel here.
    ImageSeries series;
    AprOrigin origin;
};

/// The options that a file records, apart from those that are `asked`.
[[nodiscard]] SourceOptions optionsAsConverted(const std::optional<AprOrigin>& origin,
                                               const SourceOptions& asked);

/// The index that each of a file's time points has now, when earlier files of `source` may have been deleted.
/// It is out of range for one that is gone.
[[nodiscard]] std::vector<int> timesInSource(const AprOrigin& origin, const SourceDescription& source);

/// Opens `source` with the options that `file` records, apart from those that are `asked`. Throws InputError.
[[nodiscard]] std::shared_ptr<const ImageSource> openAsConverted(const AprFile& file,
                                                                 const std::filesystem::path& source,
                                                                 const SourceOptions& asked = {},
                                                                 std::size_t cacheBytes = defaultCacheBytes);

/// `source` is the whole one, before any selection. Throws Mismatch if it has no such part.
[[nodiscard]] Original originalOf(const AprFile& file, const ImageSource& source,
                                  const SourceChoice& asked = {});

/// False in LibAPR's files, and for values that pyapr has added to one of ours.
[[nodiscard]] bool isOurs(const AprFile& file, int channel);

/// The file does not belong to the source. The text says what differs, and names neither.
class Mismatch : public Error {
public:
    using Error::Error;
};

} // namespace apr
