#include "app/cli/command.h"

#include "app/cli/image_json.h"
#include "app/cli/shared_options.h"
#include "app/cli/terminal.h"
#include "engine/api/apr_studio.h"
#include "engine/base/path_text.h"
#include "engine/compute/statistics/noise.h"
#include "engine/compute/statistics/volume_summary.h"
#include "engine/formats/apr/apr_summary.h"
#include "engine/formats/readers/description_text.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace apr::cli {
namespace {

using nlohmann::json;

struct InfoArguments {
    std::filesystem::path input;
    SourceOptions source;
    bool stats = false;
    bool json = false;
    bool metadata = false;
};

struct ChannelStatistics {
    VolumeSummary summary;
    NoiseEstimate estimate;
};

std::vector<ChannelStatistics> measureChannels(const ImageSource& source, const std::stop_token& stop) {
    const int count = source.description().channelCount();
    std::vector<ChannelStatistics> channels;
    ProgressBar bar;
    for (int channel = 0; channel < count; ++channel) {
        const std::shared_ptr<const Volume> volume = source.volume(channel, 0);
        const RunControl control{stop,
                                 [&](double share) { bar.show((channel + share) / count, "Measuring"); }};
        channels.push_back({summarize(*volume, control), estimateNoise(*volume, nullptr, {stop, {}})});
    }
    bar.clear();
    return channels;
}

void addStatistics(json& report, const std::vector<ChannelStatistics>& channels) {
    for (const auto& [summary, estimate] : channels) {
        report["channels"].push_back({{"min", summary.minimum},
                                      {"max", summary.maximum},
                                      {"mean", summary.mean},
                                      {"deviation", summary.deviation},
                                      {"finite_voxels", summary.finiteCount},
                                      {"background", estimate.background},
                                      {"noise", estimate.noise}});
    }
}

void printLines(const std::vector<SummaryLine>& lines) {
    for (const auto& [label, value] : lines) {
        printResult(printable(fmt::format("{:<15} {}", label, value)));
    }
}

std::vector<SummaryLine> statisticsLines(const std::vector<ChannelStatistics>& channels) {
    std::vector<SummaryLine> lines;
    for (const auto& [summary, estimate] : channels) {
        lines.emplace_back(
            channels.size() > 1 ? fmt::format("Values {}", lines.size()) : "Values",
            fmt::format(
                "min {:.7g}, max {:.7g}, mean {:.7g}, deviation {:.5g}, background {:.5g}, noise {:.4g}",
                summary.minimum, summary.maximum, summary.mean, summary.deviation, estimate.background,
                estimate.noise));
    }
    return lines;
}

void printMetadata(const SourceDescription& description) {
    for (const MetadataText& entry : description.metadata) {
        printResult(printable(fmt::format("--- {} ---", entry.name)));
        for (std::string_view rest = entry.text; !rest.empty();) {
            const std::string_view line = rest.substr(0, rest.find('\n'));
            rest.remove_prefix(std::min(rest.size(), line.size() + 1));
            printResult(printable(line.substr(0, line.size() - (line.ends_with('\r') ? 1 : 0))));
        }
    }
}

ExitStatus runInfo(const InfoArguments& arguments, const std::stop_token& stop) {
    const std::shared_ptr<const ImageSource> source = openImage(arguments.input, arguments.source);
    const auto* aprFile = dynamic_cast<const AprImage*>(source.get());
    const SourceDescription& description = source->description();
    for (const Message& note : description.notes) {
        printNote(withAdvice(note));
    }
    const auto statistics =
        arguments.stats ? measureChannels(*source, stop) : std::vector<ChannelStatistics>();
    if (arguments.json) {
        json report = imageToJson(*source, arguments.metadata, asShellWords);
        addStatistics(report, statistics);
        printResult(jsonLine(std::move(report)));
        return ExitStatus::Done;
    }
    printLines(describe(description));
    printLines(statisticsLines(statistics));
    if (aprFile != nullptr) {
        printLines(aprSummary(*aprFile));
    }
    if (arguments.metadata) {
        printMetadata(description);
    }
    return ExitStatus::Done;
}

} // namespace

Command infoCommand() {
    const auto arguments = std::make_shared<InfoArguments>();
    Command command{
        "info",
        "Describe an image, an .apr file or a folder of them",
        "Examples:\n  apr info cells.ome.tif --stats\n  apr info embryo.h5:/raw --json\n  apr info cells.apr "
        "--metadata",
        {{"INPUT", "", "A file, a folder of planes or of .apr files, a Zarr store or FILE.h5:/dataset",
          &arguments->input, true},
         {"--stats", "",
          "Also measure each channel's range, mean, deviation, background and noise at time point 0",
          &arguments->stats},
         {"--metadata", "", "Also print the acquisition's own metadata", &arguments->metadata},
         {"--json", "", "Print one JSON object", &arguments->json}},
        [arguments](const std::stop_token& stop) { return runInfo(*arguments, stop); }};
    addOptions(command, "What to read", sourceOptions(arguments->source));
    return command;
}

} // namespace apr::cli
