#pragma once

#include "engine/base/errors.h"

namespace apr {

/// The file does not belong to the source. The text says what differs, and names neither.
class Mismatch : public Error {
public:
    using Error::Error;
};

} // namespace apr
