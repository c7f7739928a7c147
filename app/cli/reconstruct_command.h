#pragma once

#include "app/cli/command.h"

namespace apr::cli {

[[nodiscard]] Command reconstructCommand();

} // namespace apr::cli
