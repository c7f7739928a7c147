#pragma once

#include "engine/formats/readers/array/codecs.h"
#include "engine/formats/readers/array/element_type.h"

namespace apr::readers {

/// Decodes a bare code stream or a JP2 file into rows of `columns` pixels, each of `samples` integers of
/// `type`. Fails unless the image is sound and fills `out`.
void decodeJpeg2000(ByteView in, std::int64_t columns, std::int64_t samples, ElementType type,
                    std::span<std::byte> out);

} // namespace apr::readers
