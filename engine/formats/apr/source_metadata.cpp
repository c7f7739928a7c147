#include "engine/formats/apr/source_metadata.h"

#include "engine/base/checksum.h"
#include "engine/formats/hdf5/objects.h"

namespace apr {
namespace {

constexpr std::string_view groupPrefix = "/source_metadata/";

std::uint32_t checksumOfText(const std::string& text) {
    return checksumOf(std::as_bytes(std::span(text)));
}

} // namespace

void writeSourceMetadata(hid_t file, const std::vector<MetadataText>& metadata) {
    hdf5::Handle group;
    for (const auto& [name, text] : metadata) {
        if (text.empty()) {
            continue;
        }
        if (group < 0) {
            group = hdf5::createGroup(file, std::string(groupPrefix));
        }
        hdf5::writeTextDataset(group, name, text);
    }
}

Checksums checksumsOfMetadata(const std::vector<MetadataText>& metadata) {
    Checksums checksums;
    for (const auto& [name, text] : metadata) {
        if (!text.empty()) {
            checksums[std::string(groupPrefix) + name] = checksumOfText(text);
        }
    }
    return checksums;
}

std::vector<MetadataText> readSourceMetadata(hid_t file, const Checksums& checksums) {
    std::vector<MetadataText> metadata;
    for (const auto& [path, checksum] : checksums) {
        if (path.starts_with(groupPrefix)) {
            metadata.push_back({path.substr(groupPrefix.size()), hdf5::readTextDataset(file, path)});
            if (checksumOfText(metadata.back().text) != checksum) {
                throw hdf5::Failure("the checksum of " + path + " is wrong");
            }
        }
    }
    return metadata;
}

} // namespace apr
