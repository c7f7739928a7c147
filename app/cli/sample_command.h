#pragma once

#include "app/cli/command.h"

namespace apr::cli {

[[nodiscard]] Command sampleCommand();

} // namespace apr::cli
