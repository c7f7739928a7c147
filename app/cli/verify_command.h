#pragma once

#include "app/cli/command.h"

namespace apr::cli {

[[nodiscard]] Command verifyCommand();

} // namespace apr::cli
