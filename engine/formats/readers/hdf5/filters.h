#pragma once

#include "engine/formats/readers/array/codecs.h"

#include <hdf5.h>

#include <optional>

namespace apr::readers {

/// Decoders for the filters of a dataset, in the order in which they were applied. They need no lock, whereas
/// HDF5 decodes one chunk at a time. Empty if one of the filters has to be left to HDF5; fails, naming the
/// filter, if HDF5 cannot decode it either.
[[nodiscard]] std::optional<std::vector<Codec>> filterDecoders(hid_t creationProperties);

} // namespace apr::readers
