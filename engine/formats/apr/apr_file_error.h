#pragma once

#include "engine/base/errors.h"

#include <string>

namespace apr {

/// The fault lies with an .apr file, not with the source that it may be compared with.
class AprFileError : public InputError {
public:
    using InputError::InputError;
};

[[nodiscard]] inline std::string damagedText(const std::string& fileName) {
    return fileName + " is damaged";
}

[[noreturn]] inline void throwDamaged(const std::string& fileName, const std::string& cause) {
    throw AprFileError(damagedText(fileName) + ": " + cause);
}

} // namespace apr
