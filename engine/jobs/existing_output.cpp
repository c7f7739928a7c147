#include "engine/jobs/existing_output.h"

#include "engine/verify/verify.h"

#include <fmt/format.h>

namespace apr {
namespace {

/// Empty if the file is what the job would write.
std::string differenceOf(const OpenedJob& opened, const OutputFile& output, std::size_t verifyBytes,
                         const RunControl& control) {
    constexpr const char* damaged = "is not a complete .apr file";
    try {
        const AprFile file(output.path, verifyBytes);
        if (file.facts().fingerprint != opened.fingerprint(output)) {
            return "was made from another source, or an earlier state of it, or with other settings";
        }
        if (!opened.job.verify || !file.facts().measuredErrors.empty()) {
            file.checkChecksums(control);
            return {};
        }
    } catch (const InputError&) {
        return damaged;
    }
    VerifyOptions options;
    options.memoryBytes = verifyBytes;
    return verifyApr(output.path, opened.source.get(), options, control).passed() ? "" : "fails verification";
}

} // namespace

bool canSkip(const OpenedJob& opened, const OutputFile& output, std::size_t verifyBytes,
             const RunControl& control) {
    const Job& job = opened.job;
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(output.path, ignored)) {
        return false;
    }
    const std::string difference = job.skipExisting ? differenceOf(opened, output, verifyBytes, control) : "";
    if (job.skipExisting && difference.empty()) {
        return true;
    }
    if (!job.overwrite) {
        throw OutputError(
            fmt::format("{} already exists{}; choose another name or allow overwriting (--overwrite)",
                        output.path.string(), difference.empty() ? "" : " but " + difference));
    }
    return false;
}

} // namespace apr
