#pragma once

#include "engine/formats/apr/apr_facts.h"
#include "engine/formats/hdf5/handle.h"

/// The acquisition's own texts, verbatim, in the group /source_metadata. Throws hdf5::Failure.
namespace apr {

void writeSourceMetadata(hid_t file, const std::vector<MetadataText>& metadata);
[[nodiscard]] Checksums checksumsOfMetadata(const std::vector<MetadataText>& metadata);

/// Reads the texts that `checksums` lists, and checks them.
[[nodiscard]] std::vector<MetadataText> readSourceMetadata(hid_t file, const Checksums& checksums);

} // namespace apr
