#include "engine/jobs/existing_output.h"

#include "engine/formats/apr/apr_file.h"

#include <fmt/format.h>

#include <set>

namespace apr {
namespace {

namespace fs = std::filesystem;

std::optional<AprFacts> factsOf(const fs::path& file) {
    try {
        return AprFile(file).facts();
    } catch (const InputError&) {
        return std::nullopt;
    }
}

std::vector<ChannelVerdict> recordedVerdict(const AprFacts& facts) {
    std::vector<ChannelVerdict> channels;
    for (std::size_t index = 0; index < facts.measuredErrors.size(); ++index) {
        channels.push_back({facts.channels[index].sourceChannel, facts.measuredErrors[index]});
    }
    return channels;
}

/// Empty if the file is what the job would write.
std::string differenceOf(const OpenedJob& opened, const OutputFile& output, std::size_t verifyBytes,
                         const RunControl& control, JobOutcome& outcome) {
    const auto takeVerdict = [&](const std::vector<ChannelVerdict>& verdict) -> std::string {
        if (opened.job.maxLost && lostPlacesOf(verdict) > opened.job.maxLost) {
            return "has more lost places than are allowed: " + verdictText(verdict);
        }
        outcome.addVerdict(verdict);
        return {};
    };
    try {
        const AprFile file(output.path, verifyBytes);
        if (file.facts().fingerprint != opened.fingerprint(output)) {
            return "was made from another source, or an earlier state of it, or with other settings";
        }
        if (!opened.job.verifies() || lostPlacesOf(recordedVerdict(file.facts()))) {
            file.checkChecksums(control);
            return opened.job.verifies() ? takeVerdict(recordedVerdict(file.facts())) : "";
        }
    } catch (const InputError&) {
        return "is not a complete .apr file";
    }
    const VerifyReport report = verifyApr(output.path, opened.source.get(), {verifyBytes, {}}, control);
    return report.passed() ? takeVerdict(report.verdict()) : "fails verification";
}

/// The stack may have grown, or be a new one under the old name. The result of another stack is left alone.
bool setAside(const fs::path& output, const std::optional<AprFacts>& facts, const fs::path& input,
              JobOutcome& outcome) {
    std::error_code error;
    if (!facts || !facts->origin || !fs::equivalent(facts->origin->path, input, error)) {
        return false;
    }
    fs::path earlier;
    for (int number = 1; earlier.empty() || fs::exists(earlier, error); ++number) {
        earlier = fs::path(output).replace_extension(fmt::format(".earlier{}.apr", number));
    }
    fs::rename(output, earlier, error);
    if (!error) {
        outcome.notes.push_back(fmt::format("Its earlier result is now {}.", earlier.string()));
    }
    return !error;
}

/// Sets aside the files that an earlier state of the source gave and this one does not, as it has another
/// number of time points.
void setAsideLeftovers(const OpenedJob& opened, JobOutcome& outcome) {
    const Job& job = opened.job;
    std::set<fs::path> made;
    for (const OutputFile& output : opened.outputs) {
        made.insert(output.path);
    }
    const auto consider = [&](const fs::path& output) {
        const std::optional<AprFacts> facts = made.contains(output) ? std::nullopt : factsOf(output);
        if (facts && !facts->fingerprint.starts_with(opened.fingerprintOfInput())) {
            setAside(output, facts, job.input, outcome);
        }
    };
    consider(job.output);
    std::error_code ignored;
    const int timePoints = opened.source->description().timePoints;
    for (int time = 0; time < timePoints || fs::exists(timePointFile(job.output, time), ignored); ++time) {
        consider(timePointFile(job.output, time));
    }
}

bool canSkip(const OpenedJob& opened, const OutputFile& output, std::size_t verifyBytes,
             const RunControl& control, JobOutcome& outcome) {
    const Job& job = opened.job;
    std::error_code ignored;
    if (!fs::is_regular_file(output.path, ignored)) {
        return false;
    }
    const std::string difference =
        job.skipExisting ? differenceOf(opened, output, verifyBytes, control, outcome) : "";
    if (job.skipExisting && difference.empty()) {
        return true;
    }
    if (job.keepEarlier && setAside(output.path, factsOf(output.path), job.input, outcome)) {
        return false;
    }
    if (!job.overwrite) {
        const std::string cause =
            difference.empty() ? "it already exists" : "it already exists but " + difference;
        throw job.keepEarlier ? OutputError(output.path, cause + "; move it away")
                              : OutputError(output.path, cause, Remedy::Overwrite);
    }
    // A slip in the name must not cost raw data.
    if (!isAprFile(output.path) && !factsOf(output.path)) {
        throw OutputError(output.path,
                          "it is not an .apr file, so it is never replaced; choose another name");
    }
    return false;
}

} // namespace

std::vector<OutputFile> missingOutputs(const OpenedJob& opened, std::size_t verifyBytes,
                                       const RunControl& control, JobOutcome& outcome) {
    if (opened.job.keepEarlier) {
        setAsideLeftovers(opened, outcome);
    }
    std::vector<OutputFile> missing;
    for (const OutputFile& output : opened.outputs) {
        control.advance(0);
        if (canSkip(opened, output, verifyBytes, control, outcome)) {
            outcome.outputs.push_back(output.path);
        } else {
            missing.push_back(output);
        }
    }
    return missing;
}

} // namespace apr
