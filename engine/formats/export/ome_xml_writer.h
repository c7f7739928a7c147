#pragma once

#include "engine/formats/readers/source_description.h"

namespace apr {

/// The description of an OME-TIFF whose pages run through z, then channels, then time points.
[[nodiscard]] std::string omeXmlFor(const SourceDescription& image);

} // namespace apr
