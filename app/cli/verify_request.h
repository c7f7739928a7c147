#pragma once

#include "app/cli/advice.h"
#include "app/cli/command.h"
#include "engine/api/apr_studio.h"
#include "engine/jobs/verify_set.h"

#include <nlohmann/json_fwd.hpp>

namespace apr::cli {

/// What `apr verify`, or verify() in Python, is asked to do. It prints nothing.
struct VerifyRequest {
    std::vector<std::filesystem::path> paths;
    std::filesystem::path source;
    /// Takes the place of `source`.
    std::optional<ArrayView> array;
    bool json = false;
    VerifyOptions options;

    /// Its options, which point into this object.
    void addTo(Command& command);

    /// Whether it is about a folder or several files. That decides which of the next two applies.
    [[nodiscard]] bool isOfSet() const;
    /// The advice is written into the reports' messages. Both throw what verifyApr() and verifySet() throw.
    [[nodiscard]] VerifyReport checkFile(const RunControl& control, OptionSpelling spell) const;
    [[nodiscard]] SetReport checkSet(const RunControl& control, OptionSpelling spell) const;
};

[[nodiscard]] nlohmann::json setReportToJson(const SetReport& report);

} // namespace apr::cli
