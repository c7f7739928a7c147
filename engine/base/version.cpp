#include "engine/base/version.h"

namespace apr {

std::string_view version() {
    return APR_VERSION;
}

} // namespace apr
