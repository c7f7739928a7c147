#pragma once

#include "app/cli/command.h"

namespace apr::cli {

[[nodiscard]] Command watchCommand();

} // namespace apr::cli
