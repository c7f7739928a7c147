#pragma once

#include "app/cli/command.h"
#include "engine/jobs/batch.h"
#include "engine/jobs/resource_limits.h"
#include "engine/tuning/settings/parameter_table.h"

namespace apr::cli {

/// The options that `convert` and `watch` share.
class JobOptions {
public:
    /// They point into this object.
    void addTo(Command& command);

    /// After parsing: a job without input or output. Throws SettingsError, or InputError for a preset's file.
    [[nodiscard]] Job modelJob() const;
    [[nodiscard]] const ResourceLimits& limits() const { return m_limits; }
    [[nodiscard]] const SeriesChoice& series() const { return m_series; }
    [[nodiscard]] bool json() const { return m_json; }

private:
    [[nodiscard]] std::vector<Option> methodOptions();
    [[nodiscard]] std::vector<Option> selectionOptions();
    [[nodiscard]] std::vector<Option> machineOptions();

    Job m_job;
    SeriesChoice m_series;
    ResourceLimits m_limits;
    std::string m_preset = "faint";
    /// They apply on top of the preset, wherever that stands on the line.
    std::map<ParameterId, std::string> m_parameterTexts;
    std::map<ParameterId, bool> m_parameterFlags;
    bool m_noTree = false;
    bool m_json = false;
};

} // namespace apr::cli
