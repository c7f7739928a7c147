#pragma once

#include "engine/formats/readers/source_description.h"

namespace apr::readers {

/// For an image that is a folder of files: sets the numbers that their names give its series and time points.
/// They serve only to name outputs, and stay unset unless they agree with the counts that the reader found.
void findOwnNumbers(SourceDescription& description);

} // namespace apr::readers
