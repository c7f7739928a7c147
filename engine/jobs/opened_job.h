#pragma once

#include "engine/compute/pipeline/conversion.h"
#include "engine/formats/apr/apr_facts.h"
#include "engine/formats/readers/image_series.h"
#include "engine/jobs/job.h"
#include "engine/jobs/source_stamp.h"

#include <cstdint>
#include <filesystem>
#include <span>

namespace apr {

struct OutputFile {
    std::filesystem::path path;
    /// The source's time points that go into it.
    std::vector<int> times;
    /// missingOutputs() decides these two: whether it may take the place of a file, and whether it holds all
    /// metadata although it is not the job's first.
    bool replaces = false;
    bool takesAllMetadata = false;
};

/// A job whose source is open and whose selection has been checked.
struct OpenedJob {
    Job job;
    std::shared_ptr<const ImageSource> source;
    /// The chosen channels and region at every time point of the source.
    ImageSeries series;
    /// The chosen time points, in order.
    std::vector<int> times;
    /// Those of the job's share, which may be none.
    std::vector<OutputFile> outputs;
    SourceStamp stamp;
    /// The first time point with placeholders for thresholds: enough to tell how much memory the job needs.
    Conversion outline;

    /// Of all chosen channels.
    [[nodiscard]] std::uint64_t voxelsPerTimePoint() const;
    [[nodiscard]] std::filesystem::path outputFolder() const;
    /// Otherwise a small sample gives them.
    [[nodiscard]] bool thresholdsNeedPasses() const;
    /// Equal for two jobs that would write the same `output`, wherever they put it and however they run.
    [[nodiscard]] std::string fingerprint(const OutputFile& output) const;
    /// How every fingerprint begins that was made from this state of the input.
    [[nodiscard]] std::string fingerprintOfInput() const;
};

/// The files that `job` writes from a source with so many time points. Touches no file.
[[nodiscard]] std::vector<OutputFile> outputFilesOf(const Job& job, int timePoints,
                                                    const std::optional<TimeNumbering>& numbering);

/// Empty unless it opens as an .apr file.
[[nodiscard]] std::optional<AprFacts> factsOf(const std::filesystem::path& file);

/// Reads no voxels and writes nothing. Throws an Error if the job cannot be done.
[[nodiscard]] OpenedJob openJob(const Job& job);

} // namespace apr
