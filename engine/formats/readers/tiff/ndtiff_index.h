#pragma once

#include "engine/formats/readers/text/json.h"
#include "engine/formats/readers/tiff/tiff_set.h"

namespace apr::readers {

struct IndexedPlane {
    /// Nowhere if its file is missing or ends before it.
    PlaneLocation location;
    /// Such as {"time": 3, "channel": "DAPI"}.
    Json axes;
};

[[nodiscard]] std::filesystem::path ndTiffIndexBeside(const std::filesystem::path& tiff);

/// The planes that the index beside file 0 lists; of one that was taken again, the last. Empty if there is no
/// index or it leaves out pages, as when it was cut off or a file was renamed.
[[nodiscard]] std::vector<IndexedPlane> readNdTiffIndex(const TiffSet& files);

} // namespace apr::readers
