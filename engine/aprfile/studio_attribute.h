#pragma once

#include "engine/aprfile/apr_record.h"
#include "engine/aprfile/checksum.h"

/// The JSON attribute `apr_studio`, whose keys docs/file-format.md defines.
namespace apr {

[[nodiscard]] std::string studioAttributeText(const AprRecord& record, std::span<const int> sourceTimes,
                                              const Checksums& checksums);

} // namespace apr
