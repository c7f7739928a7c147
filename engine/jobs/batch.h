#pragma once

#include "engine/base/run_control.h"
#include "engine/jobs/job.h"

#include <span>

namespace apr {

/// What naming the outputs of one series takes.
struct FoundSeries {
    /// For SourceOptions::series; empty if there is no choice.
    std::optional<int> index;
    /// The source's own; empty if it has only this series.
    std::optional<int> number;
    std::string name;
    int timePoints = 1;
    std::optional<TimeNumbering> timeNumbering;

    /// Of the series that `source` describes.
    [[nodiscard]] static FoundSeries of(const SourceDescription& source);
    bool operator==(const FoundSeries&) const = default;
};

struct BatchInput {
    std::filesystem::path path;
    /// Where it lies within the folder tree that it was found in. Its output goes to the same subfolder.
    std::filesystem::path subfolder;
    /// Those to convert, from findSeries(). Without any, it gets one job, which opens it as it comes.
    std::vector<FoundSeries> series = {};

    bool operator==(const BatchInput&) const = default;
};

/// The stacks in these files and folder trees, each once. `namePattern` is SourceOptions::pattern.
/// Throws InputError and Cancelled.
[[nodiscard]] std::vector<BatchInput> findBatchInputs(std::span<const std::filesystem::path> roots,
                                                      const RunControl& control = {},
                                                      const std::string& namePattern = {});

/// The indices of the series to convert. Empty is all. Unset is all too, but leaves a file to fail if it is
/// in doubt whether its parts are series.
using SeriesChoice = std::optional<std::vector<int>>;

/// Opens the inputs to set their `series`. Where each position of a set has a file that lists all positions,
/// a position is left to its own file if that is among `inputs` or `others`. An input that does not open is
/// left to fail as a job. Throws Cancelled.
void findSeries(std::span<BatchInput> inputs, const SourceOptions& options, const SeriesChoice& chosen = {},
                std::span<const BatchInput> others = {}, const RunControl& control = {});

struct BatchNaming {
    /// Empty for beside each input.
    std::filesystem::path folder;
    /// {name} is the input's name, {folder} that of its folder, and {number} its place in the batch, from 1.
    /// Without {series} or {series_name}, one of several series gets "_s" and its number. ".apr" is added if
    /// it is missing.
    std::string pattern = "{name}";
};

/// A job like `model` for each series of each input, which never replaces a result of other data. Touches no
/// file. Throws SettingsError for a pattern that gives no file name.
[[nodiscard]] std::vector<Job> planBatch(const Job& model, std::span<const BatchInput> inputs,
                                         const BatchNaming& naming);

/// The same where the user has named `model.output`. A single series gets exactly that name.
[[nodiscard]] std::vector<Job> planNamed(const Job& model, const BatchInput& input);

/// The job's settings with every threshold fixed at what it is for that stack, so that the results of other
/// stacks compare with it. Reads a sample of the stack, or all of it. Throws Cancelled or an Error.
[[nodiscard]] Settings withHeldThresholds(const Job& job, const RunControl& control = {});

/// For each job, an earlier one that would write one of the same files.
[[nodiscard]] std::vector<std::optional<std::size_t>> findClashes(std::span<const Job> jobs);

/// Throws SettingsError that names the first clash.
void checkNoClashes(std::span<const Job> jobs);

} // namespace apr
