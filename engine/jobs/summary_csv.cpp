#include "engine/jobs/summary_csv.h"

#include "engine/base/path_text.h"

#include <fmt/ranges.h>

namespace apr {
namespace {

std::string textCell(std::string_view text) {
    std::string cell = text.find_first_of("=+-@\t\r") == 0 ? "\"'" : "\"";
    for (const char c :
         spellStrayBytes(text, [](unsigned char byte) { return fmt::format("\\x{:02x}", byte); })) {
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
    std::string errors = ",";
    std::string losses = ",,";
    if (!outcome.verdict.empty()) {
        const auto& [channel, error] = worstChannelOf(outcome.verdict);
        const std::optional<std::uint64_t> places = lostPlacesOf(outcome.verdict);
        errors = fmt::format("{:.6g},{:.6g}", error.rmse, error.largest);
        losses = fmt::format("{},{},{}", channel, places ? std::to_string(*places) : "",
                             textCell(verdictText(outcome.verdict)));
    }
    return fmt::format("{},{},{},{},{},{},{},{},{},{}\r\n", textCell(job.input.string()),
                       textCell(output.string()), stateName(status.state), outcome.outputs.size(),
                       textCell(outcome.backend), figures, errors, textCell(outcome.error.text()),
                       textCell(fmt::format("{}", fmt::join(textsOf(outcome.notes), " "))), losses);
}

} // namespace

std::string summaryCsv(std::span<const JobStatus> jobs) {
    std::string csv =
        "\xEF\xBB\xBF"
        "input,output,status,files,backend,voxels,particles,voxels_per_particle,source_bytes,"
        "file_bytes,seconds,rmse,largest_error,error,notes,worst_channel,lost_places,verdict\r\n";
    for (const JobStatus& status : jobs) {
        csv += rowOf(status);
    }
    return csv;
}

} // namespace apr
