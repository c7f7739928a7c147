#include "engine/jobs/summary_csv.h"

#include <fmt/ranges.h>

namespace apr {
namespace {

std::string textCell(std::string_view text) {
    std::string cell = text.find_first_of("=+-@\t\r") == 0 ? "\"'" : "\"";
    for (const char c : text) {
        cell.append(c == '"' ? 2 : 1, c);
    }
    return cell + '"';
}

std::string rowOf(const JobStatus& status) {
    const Job job = withAbsolutePaths(*status.job);
    const JobOutcome& outcome = status.outcome;
    const std::filesystem::path output =
        outcome.outputs.empty() ? job.output : job.output.parent_path() / outcome.outputs.front().filename();
    const std::string figures = outcome.voxels == 0
                                    ? ",,,,,"
                                    : fmt::format("{},{},{:.2f},{},{},{:.3f}", outcome.voxels,
                                                  outcome.particles, outcome.voxelsPerParticle(),
                                                  outcome.sourceBytes, outcome.fileBytes, outcome.seconds);
    const std::optional<WorstError>& worst = outcome.worstError;
    return fmt::format(
        "{},{},{},{},{},{},{},{},{}\r\n", textCell(job.input.string()), textCell(output.string()),
        stateName(status.state), outcome.outputs.size(), textCell(outcome.backend), figures,
        worst ? fmt::format("{:.6g},{:.6g}", worst->rmse, worst->largest) : ",",
        textCell(outcome.error.text()), textCell(fmt::format("{}", fmt::join(textsOf(outcome.notes), " "))));
}

} // namespace

std::string summaryCsv(std::span<const JobStatus> jobs) {
    std::string csv = "\xEF\xBB\xBF"
                      "input,output,status,files,backend,voxels,particles,voxels_per_particle,source_bytes,"
                      "file_bytes,seconds,rmse,largest_error,error,notes\r\n";
    for (const JobStatus& status : jobs) {
        csv += rowOf(status);
    }
    return csv;
}

} // namespace apr
