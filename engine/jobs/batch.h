#pragma once

#include "engine/base/run_control.h"
#include "engine/jobs/job.h"

#include <span>

namespace apr {

struct BatchInput {
    std::filesystem::path path;
    /// Where it lies within the folder tree that it was found in. Its output goes to the same subfolder.
    std::filesystem::path subfolder;

    bool operator==(const BatchInput&) const = default;
};

/// The stacks in these files and folder trees, each once. `namePattern` is SourceOptions::pattern.
/// Throws InputError and Cancelled.
[[nodiscard]] std::vector<BatchInput> findBatchInputs(std::span<const std::filesystem::path> roots,
                                                      const RunControl& control = {},
                                                      const std::string& namePattern = {});

struct BatchNaming {
    /// Empty for beside each input.
    std::filesystem::path folder;
    /// {name} is the input's name, {folder} that of its folder, and {number} its place in the batch, from 1.
    /// ".apr" is added if it is missing.
    std::string pattern = "{name}";
};

/// A job like `model` for each input. Throws SettingsError for a pattern that gives no file name.
[[nodiscard]] std::vector<Job> planBatch(const Job& model, std::span<const BatchInput> inputs,
                                         const BatchNaming& naming);

/// The job's settings with every threshold fixed at what it is for that stack, so that the results of other
/// stacks compare with it. Reads a sample of the stack, or all of it. Throws Cancelled or an Error.
[[nodiscard]] Settings withHeldThresholds(const Job& job, const RunControl& control = {});

/// For each job, an earlier one that would write one of the same files.
[[nodiscard]] std::vector<std::optional<std::size_t>> findClashes(std::span<const Job> jobs);

/// Throws SettingsError that names the first clash.
void checkNoClashes(std::span<const Job> jobs);

} // namespace apr
