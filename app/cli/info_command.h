#pragma once

#include "app/cli/command.h"

namespace apr::cli {

[[nodiscard]] Command infoCommand();

} // namespace apr::cli
