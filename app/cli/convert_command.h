#pragma once

#include "app/cli/command.h"

namespace apr::cli {

[[nodiscard]] Command convertCommand();

} // namespace apr::cli
