#include "engine/jobs/command_text.h"

#include "engine/base/path_text.h"
#include "engine/base/text.h"
#include "engine/jobs/opened_job.h"
#include "engine/tuning/settings/parameter_text.h"

#include <fmt/ranges.h>

namespace apr {
namespace {

/// Slurm's default MaxArraySize allows no more.
constexpr std::size_t mostArrayTasks = 1000;

std::string rangeText(Range range) {
    return fmt::format("{}:{}", range.begin, range.end == Job::toTheEnd ? "" : std::to_string(range.end));
}

std::string lengthText(std::optional<double> length) {
    return length ? fmt::format("{}", *length) : "";
}

std::vector<std::string> wordsOf(const Job& job, const ResourceLimits& limits) {
    std::vector<std::string> words{"convert", job.input.string(), "-o", job.output.string()};
    const auto addIf = [&words](bool wanted, const char* option, const std::string& value = {}) {
        if (wanted) {
            words.emplace_back(option);
            words.insert(words.end(), value.empty() ? 0 : 1, value);
        }
    };
    const LengthsUm& size = job.source.voxelSizeUm;
    const Box region = job.region.value_or(Box{});
    addIf(job.source.series.has_value(), "--series", std::to_string(job.source.series.value_or(0)));
    addIf(!job.source.axes.empty(), "--axes", job.source.axes);
    addIf(!job.source.pattern.empty(), "--pattern", job.source.pattern);
    addIf(size != LengthsUm{}, "--voxel-size",
          fmt::format("{},{},{}", lengthText(size[0]), lengthText(size[1]), lengthText(size[2])));
    addIf(job.source.acceptPartial, "--accept-partial");
    addIf(job.source.sparse, "--sparse");
    addIf(!job.channels.empty(), "--channels", indexListText(job.channels));
    addIf(!job.times.empty(), "--times", indexListText(job.times));
    addIf(job.region.has_value(), "--region",
          fmt::format("{},{},{}", rangeText(region.z), rangeText(region.y), rangeText(region.x)));
    std::ranges::copy(commandLineWords(job.settings), std::back_inserter(words));
    addIf(!job.withTree, "--no-tree");
    addIf(job.singleFile, "--single-file");
    addIf(job.overwrite, "--overwrite");
    addIf(job.keepOtherData, "--keep-other-data");
    addIf(job.share != Share(), "--share", fmt::format("{}/{}", job.share.index, job.share.count));
    addIf(job.skipExisting, "--skip-existing");
    addIf(job.verify, "--verify");
    addIf(job.maxLost.has_value(), "--max-lost", std::to_string(job.maxLost.value_or(0)));
    addIf(job.backend != BackendChoice::Auto, "--backend", std::string(backendChoiceName(job.backend)));
    addIf(!limits.devices.empty(), "--gpus", indexListText(limits.devices));
    addIf(limits.threads.has_value(), "--threads", std::to_string(limits.threads.value_or(0)));
    addIf(limits.memoryBytes.has_value(), "--memory",
          fmt::format("{}M", divideUp(limits.memoryBytes.value_or(0), std::size_t{1} << 20)));
    return words;
}

std::size_t outputCountOf(const Job& job) {
    try {
        const auto source = openSource(job.input, job.source);
        return outputFilesOf(job, source->description().timePoints, {}).size();
    } catch (const Error&) {
        // One task will say why it fails.
        return 1;
    }
}

} // namespace

std::string shellQuoted(std::string_view word) {
    constexpr std::string_view harmless =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,:/=";
    if (!word.empty() && word.find_first_not_of(harmless) == std::string_view::npos) {
        return std::string(word);
    }
    std::string quoted = "'";
    for (const char c : word) {
        quoted += c == '\'' ? "'\\''" : std::string(1, c);
    }
    return spellStrayBytes(
        quoted + "'", [](unsigned char byte) { return fmt::format(R"sh('"$(printf '\{:o}')"')sh", byte); });
}

std::string commandLineOf(const Job& job, const ResourceLimits& limits, std::string_view program) {
    const Job absolute = withAbsolutePaths(job);
    std::string command;
    if (job.createFolder) {
        command = fmt::format("mkdir -p {} && ", shellQuoted(absolute.output.parent_path().string()));
    }
    command += program;
    for (const std::string& word : wordsOf(absolute, limits)) {
        command += ' ' + shellQuoted(word);
    }
    return command;
}

std::string slurmScript(std::span<const Job> jobs, const SlurmOptions& options) {
    if (jobs.empty() || options.sbatchOptions.find_first_of("\r\n") != std::string::npos) {
        throw SettingsError(jobs.empty() ? "there is no stack to submit"
                                         : "sbatch options must be on one line");
    }
    std::string steps;
    std::size_t outputs = 0;
    for (Job job : jobs) {
        job.skipExisting = true;
        const std::size_t count = outputCountOf(job);
        steps += fmt::format("if takes_part {} {}; then {} || status=1; fi\n", outputs, outputs + count - 1,
                             commandLineOf(job, options.limits, "run_apr"));
        outputs += count;
    }
    return fmt::format(
        R"(#!/bin/bash
#SBATCH --job-name=apr
#SBATCH --array=0-{lastTask}
#SBATCH --output=apr-%A_%a.log
{options}# Submit this with sbatch, or run it with bash to convert the stacks one after another.
# Complete outputs are skipped, so running it again redoes only what is missing.

outputs={outputs} task=0 tasks=1 status=0
if [ -n "$SLURM_ARRAY_TASK_ID" ]; then
    lowest=${{SLURM_ARRAY_TASK_MIN:-0}} highest=${{SLURM_ARRAY_TASK_MAX:-{lastTask}}}
    task=$((SLURM_ARRAY_TASK_ID - lowest)) tasks=$((highest - lowest + 1))
    # In an array with gaps no task can tell which others exist, so the first does everything.
    [ "${{SLURM_ARRAY_TASK_COUNT:-$tasks}}" = "$tasks" ] || tasks=1
    ((tasks <= outputs)) || tasks=$outputs
fi

# Whether this task has a share of the outputs from $1 to $2, which are those of one series.
takes_part() {{
    local first=$(($1 * tasks / outputs)) last=$(($2 * tasks / outputs))
    share=$((task - first))/$((last - first + 1))
    ((first <= task && task <= last))
}}

run_apr() {{ {program} "$@" --share "$share"{threads}; }}

{steps}exit "$status"
)",
        fmt::arg("lastTask", std::min(outputs, mostArrayTasks) - 1), fmt::arg("outputs", outputs),
        fmt::arg("options", options.sbatchOptions.empty() ? "" : "#SBATCH " + options.sbatchOptions + "\n"),
        fmt::arg("program", shellQuoted(options.program.string())),
        fmt::arg("threads",
                 options.limits.threads ? "" : R"( ${SLURM_CPUS_ON_NODE:+--threads "$SLURM_CPUS_ON_NODE"})"),
        fmt::arg("steps", steps));
}

} // namespace apr
