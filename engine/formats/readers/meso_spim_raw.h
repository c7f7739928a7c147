#pragma once

#include "engine/formats/readers/array/stored_image.h"

namespace apr::readers {

/// Whether NAME.raw has NAME.raw_meta.txt beside it.
[[nodiscard]] bool hasMesoSpimSideFile(const std::filesystem::path& file);

/// Opens planes of uint16 that have no header, by what their side file says.
[[nodiscard]] StoredImage openMesoSpimRaw(const OpenRequest& request);

} // namespace apr::readers
