#pragma once

#include "engine/base/errors.h"

#include <string>

namespace apr {

/// The fault lies with an .apr file, not with the source that it may be compared with.
class AprFileError : public InputError {
public:
    using InputError::InputError;
};

/// The context for hdf5::explainFailure(). `part` is a dataset's name, if the fault lies in one.
[[nodiscard]] inline Message damaged(const std::string& fileName, const std::string& part = {}) {
    return {"it is damaged" + (part.empty() ? "" : ": " + part), Remedy::None, fileName};
}

[[noreturn]] inline void throwDamaged(const std::string& fileName, const std::string& cause) {
    throw AprFileError(damaged(fileName, cause));
}

[[noreturn]] inline void throwOutOfOrder(const std::string& fileName, int level) {
    throwDamaged(fileName, "a row of level " + std::to_string(level) + " is out of order");
}

[[noreturn]] inline void throwOverlap(const std::string& fileName, int level) {
    throwDamaged(fileName, "a particle of level " + std::to_string(level) + " lies inside another");
}

[[noreturn]] inline void throwUncovered(const std::string& fileName) {
    throwDamaged(fileName, "some voxels lie in no particle");
}

[[noreturn]] inline void throwTreeDisagrees(const std::string& fileName, int level) {
    throwDamaged(fileName, "its particles and its tree disagree at level " + std::to_string(level));
}

} // namespace apr
