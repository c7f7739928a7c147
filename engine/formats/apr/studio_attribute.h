#pragma once

#include "engine/formats/apr/apr_facts.h"
#include "engine/formats/hdf5/handle.h"

#include <nlohmann/json_fwd.hpp>

namespace apr {

/// The JSON attribute `apr_studio`, whose keys docs/file-format.md defines. Throws hdf5::Failure.
class StudioAttribute {
public:
    StudioAttribute(const AprRecord& record, std::span<const int> sourceTimes, const Checksums& checksums);

    /// Throws AprFileError for a newer format version.
    [[nodiscard]] static StudioAttribute parse(const std::string& text, const std::string& fileName);
    [[nodiscard]] std::string text() const;

    /// Completes what was read from the groups, and checks that the two agree.
    void describe(SourceDescription& description, AprFacts& facts) const;

    /// Replaces the attribute in a closed `file` by this one with `errors`, one for each channel.
    void recordErrors(const std::filesystem::path& file, std::span<const MeasuredError> errors);

private:
    explicit StudioAttribute(nlohmann::json json);

    std::shared_ptr<nlohmann::json> m_json;
};

[[nodiscard]] nlohmann::json channelRecordToJson(const ChannelRecord& channel);
[[nodiscard]] nlohmann::json measuredErrorToJson(const MeasuredError& error);
/// Throws nlohmann's exceptions.
[[nodiscard]] MeasuredError measuredErrorOf(const nlohmann::json& json);

} // namespace apr
