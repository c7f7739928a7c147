#pragma once

#include "engine/formats/readers/array/stored_image.h"

namespace apr::readers {

/// An array that may store the channels of each pixel together.
class InterleavedArray : public StoredArray {
public:
    /// The axis of those channels, if rows of whole pixels can be read as they are. Otherwise -1. A chunk
    /// spans all of that axis.
    [[nodiscard]] virtual int pixelAxis() const = 0;
};

} // namespace apr::readers
