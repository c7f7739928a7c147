#include "engine/jobs/existing_output.h"

#include "engine/compute/pipeline/grid.h"
#include "engine/formats/apr/apr_file.h"
#include "engine/jobs/verify/original.h"

#include <fmt/format.h>

#include <set>

namespace apr {
namespace {

namespace fs = std::filesystem;

std::vector<ChannelVerdict> recordedVerdict(const AprFacts& facts) {
    std::vector<ChannelVerdict> channels;
    for (std::size_t index = 0; index < facts.measuredErrors.size(); ++index) {
        channels.push_back({facts.channels[index].sourceChannel, facts.measuredErrors[index]});
    }
    return channels;
}

bool isMadeFrom(const std::optional<AprFacts>& facts, const fs::path& input) {
    std::error_code error;
    return facts && facts->origin && fs::equivalent(facts->origin->path, input, error);
}

bool setAside(const fs::path& output, JobOutcome& outcome) {
    std::error_code error;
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
/// number of time points. Where the source's files number those, the others' raw data was merely deleted.
void setAsideLeftovers(const OpenedJob& opened, JobOutcome& outcome) {
    const Job& job = opened.job;
    const SourceDescription& source = opened.source->description();
    std::set<fs::path> made;
    for (const OutputFile& output : opened.outputs) {
        made.insert(output.path);
    }
    const auto consider = [&](const fs::path& output) {
        const std::optional<AprFacts> facts = made.contains(output) ? std::nullopt : factsOf(output);
        if (isMadeFrom(facts, job.input) && !facts->fingerprint.starts_with(opened.fingerprintOfInput())) {
            setAside(output, outcome);
        }
    };
    consider(job.output);
    std::error_code ignored;
    for (int time = 0; !source.timeNumbering &&
                       (time < source.timePoints || fs::exists(timePointFile(job.output, time), ignored));
         ++time) {
        consider(timePointFile(job.output, time));
    }
}

/// A file that has the name of one of a job's outputs.
class ExistingFile {
public:
    ExistingFile(const OpenedJob& opened, const OutputFile& output, std::size_t verifyBytes,
                 const RunControl& control)
        : m_opened(opened),
          m_source(opened.source->description()),
          m_output(output),
          m_verifyBytes(std::max(verifyBytes, leastVerifyBytes(opened.series.shape(), opened.series.type()))),
          m_control(control),
          m_facts(factsOf(output.path)) {}

    /// Empty if it does not open.
    [[nodiscard]] const std::optional<AprFacts>& facts() const { return m_facts; }

    /// Empty if it is what the job would write. Then its verdict goes into `outcome`, if the job verifies.
    [[nodiscard]] std::string difference(JobOutcome& outcome) {
        constexpr const char* damaged = "is not a complete .apr file";
        if (!m_facts) {
            return damaged;
        }
        const bool isCurrent = m_facts->fingerprint == m_opened.fingerprint(m_output);
        if (!isCurrent && !(differsOnlyInOtherTimePoints() && holdsOnlyTheOutputsVoxels())) {
            return "was made from another source, or an earlier state of it, or with other settings";
        }
        const bool verifies = m_opened.job.verifies();
        std::vector<ChannelVerdict> verdict = recordedVerdict(*m_facts);
        if (!isCurrent || !hasStamp() || (verifies && !lostPlacesOf(verdict))) {
            if (!compared().passed()) {
                return "fails verification";
            }
            verdict = compared().verdict();
        } else {
            try {
                AprFile(m_output.path, m_verifyBytes).checkChecksums(m_control);
            } catch (const InputError&) {
                return damaged;
            }
        }
        if (m_opened.job.maxLost && lostPlacesOf(verdict) > m_opened.job.maxLost) {
            return "has more lost places than are allowed: " + verdictText(verdict);
        }
        if (verifies) {
            outcome.addVerdict(verdict);
        }
        return {};
    }

    /// Whether the output will hold every voxel that this file stands for. A source that has been touched,
    /// moved or replaced since is compared with it.
    [[nodiscard]] bool holdsOnlyTheOutputsVoxels() {
        const Job& job = m_opened.job;
        const std::optional<AprOrigin>& recorded = m_facts->origin;
        const bool ofSameFiles = recorded && hasStamp() &&
                                 m_facts->fingerprint.starts_with(m_opened.fingerprintOfInput()) &&
                                 recorded->options.series == m_source.seriesIndex;
        if (ofSameFiles &&
            (recorded->options.axes != job.source.axes || recorded->options.pattern != job.source.pattern)) {
            // It is another reading of the same files, whose parts cannot be matched.
            return job.channels.empty() && job.times.empty() && !job.region;
        }
        try {
            const Original original = originalOf(AprFile(m_output.path), *m_opened.source);
            return covers(original) && (ofSameFiles || compared().passed());
        } catch (const Mismatch&) {
            return false;
        }
    }

private:
    /// Voxels in memory have none, so only a comparison tells whether the file was made from them.
    [[nodiscard]] bool hasStamp() const { return !m_source.files.empty(); }

    [[nodiscard]] bool covers(const Original& original) const {
        const auto isConverted = [&](int channel) {
            return std::ranges::count(m_opened.series.channels, channel, &ChannelSeries::index) > 0;
        };
        const auto isInOutput = [&](int time) { return std::ranges::binary_search(m_output.times, time); };
        return std::ranges::all_of(original.origin.channels, isConverted) &&
               std::ranges::all_of(original.origin.times, isInOutput) &&
               intersection(original.series.region, m_opened.series.region) == original.series.region;
    }

    /// The source has gained or lost time points since, as an acquisition over several nights does.
    [[nodiscard]] bool differsOnlyInOtherTimePoints() const {
        if (!isMadeFrom(m_facts, m_opened.job.input) || !m_opened.job.settings.mask.empty()) {
            return false;
        }
        const AprOrigin& origin = *m_facts->origin;
        const auto ofSettings = [](const std::string& fingerprint) {
            return fingerprint.substr(fingerprint.find('-') + 1);
        };
        return (origin.timePoints != m_source.timePoints || origin.timeNumbering != m_source.timeNumbering) &&
               origin.times.size() == m_output.times.size() &&
               ofSettings(m_facts->fingerprint) == ofSettings(m_opened.fingerprint({{}, origin.times}));
    }

    const VerifyReport& compared() {
        if (!m_compared) {
            m_compared = verifyApr(m_output.path, m_opened.source.get(), {m_verifyBytes, {}}, m_control);
        }
        return *m_compared;
    }

    const OpenedJob& m_opened;
    const SourceDescription& m_source;
    const OutputFile& m_output;
    std::size_t m_verifyBytes;
    const RunControl& m_control;
    std::optional<AprFacts> m_facts;
    std::optional<VerifyReport> m_compared;
};

bool keepsOtherData(const Job& job, const fs::path& output) {
    return job.keepOtherData || output != job.output;
}

void refuseOtherData(const Job& job, const fs::path& path, ExistingFile& existing) {
    if (keepsOtherData(job, path) && existing.facts() && !existing.holdsOnlyTheOutputsVoxels()) {
        throw OutputError(path,
                          "it already exists but holds a result of other data, so it is never replaced; "
                          "choose another folder or name");
    }
}

/// Throws unless the job may take the name of the file. Returns whether the file is still there to be
/// replaced.
bool makeWay(const Job& job, const fs::path& path, ExistingFile& existing, const std::string& difference,
             JobOutcome& outcome) {
    const std::optional<AprFacts>& facts = existing.facts();
    // The stack may have grown, or be a new one under the old name. The result of another stack is left
    // alone.
    if (job.keepEarlier && isMadeFrom(facts, job.input) && setAside(path, outcome)) {
        return false;
    }
    refuseOtherData(job, path, existing);
    const std::string cause =
        difference.empty() ? "it already exists" : "it already exists but " + difference;
    if (!job.overwrite) {
        throw job.keepEarlier ? OutputError(path, cause + "; move it away")
                              : OutputError(path, cause, Remedy::Overwrite);
    }
    // A slip in the name must not cost raw data.
    if (!isAprFile(path) && !facts) {
        throw OutputError(path, "it is not an .apr file, so it is never replaced; choose another name");
    }
    // Nothing tells what a file holds that is damaged, or from a later release.
    if (keepsOtherData(job, path) && !facts) {
        return setAside(path, outcome) ? false : throw OutputError(path, cause + "; move it away");
    }
    return true;
}

} // namespace

void checkSparesOtherData(const OpenedJob& opened, const RunControl& control) {
    for (const OutputFile& output : opened.outputs) {
        control.throwIfCancelled();
        ExistingFile existing(opened, output, 0, control);
        refuseOtherData(opened.job, output.path, existing);
    }
}

std::vector<OutputFile> missingOutputs(const OpenedJob& opened, std::size_t verifyBytes,
                                       const RunControl& control, JobOutcome& outcome) {
    const Job& job = opened.job;
    if (job.keepEarlier) {
        setAsideLeftovers(opened, outcome);
    }
    std::vector<OutputFile> missing;
    bool keptEarlierMetadata = false;
    for (OutputFile output : opened.outputs) {
        control.advance(0);
        // A file that another process gives this name meanwhile has not been looked at.
        output.replaces = job.overwrite && !keepsOtherData(job, output.path);
        if (std::error_code ignored; fs::is_regular_file(output.path, ignored)) {
            ExistingFile existing(opened, output, verifyBytes, control);
            const std::string difference = job.skipExisting ? existing.difference(outcome) : "";
            if (job.skipExisting && difference.empty()) {
                outcome.outputs.push_back(output.path);
                keptEarlierMetadata = keptEarlierMetadata ||
                                      !existing.facts()->fingerprint.starts_with(opened.fingerprintOfInput());
                continue;
            }
            output.replaces = makeWay(job, output.path, existing, difference, outcome);
        }
        missing.push_back(std::move(output));
    }
    if (keptEarlierMetadata && !missing.empty()) {
        missing.front().takesAllMetadata = true;
    }
    return missing;
}

} // namespace apr
