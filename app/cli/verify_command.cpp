#include "app/cli/command.h"

#include "app/cli/option_values.h"
#include "app/cli/shared_options.h"
#include "app/cli/terminal.h"
#include "engine/jobs/verify/report_json.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace apr::cli {
namespace {

struct VerifyCommandOptions {
    std::filesystem::path file;
    std::filesystem::path source;
    bool json = false;
    VerifyOptions verify;
};

void printChannel(const ChannelReport& channel, std::size_t index) {
    constexpr std::size_t shownPlaces = 5;
    const auto inNoise = [&channel](double error) {
        return fmt::format("{:.4g} ({:.2f} × noise)", error, std::abs(error) / channel.noise);
    };
    printResult("");
    printResult(fmt::format("Channel {}{}{}", index, channel.name.empty() ? "" : ": ", channel.name));
    printResult(fmt::format("  Noise          {:.4g}", channel.noise));
    printResult("  RMSE           " + inNoise(channel.error.rmse));
    printResult("  Largest error  " + inNoise(channel.error.largest));
    printResult(fmt::format("  PSNR           {:.1f} dB", channel.error.psnrDb));
    if (!channel.places.empty()) {
        printResult("  Worst places");
    }
    for (const ErrorPlace& place :
         std::span(channel.places).first(std::min(shownPlaces, channel.places.size()))) {
        printResult(fmt::format("    t {}, z {}, y {}, x {}: {}", place.time, place.z, place.y, place.x,
                                lossText(place.inNoise)));
    }
}

void printReport(const VerifyReport& report, const VerifyCommandOptions& options) {
    printResult(options.file.string() + (options.source.empty()
                                             ? " is intact. Add --source to compare it with the original."
                                             : " is intact and belongs to " + options.source.string()));
    if (!report.partial.empty()) {
        printResult("  " + report.partial);
    }
    for (const Message& finding : report.findings) {
        printResult("  " + finding.text());
    }
    for (std::size_t index = 0; index < report.channels.size(); ++index) {
        printChannel(report.channels[index], index);
    }
}

ExitStatus verify(const VerifyCommandOptions& options, const std::stop_token& stop) {
    ProgressBar bar;
    VerifyReport report;
    try {
        report = verifyApr(options.file, options.source, options.verify,
                           {stop, [&bar](double share) { bar.show(share, "verifying"); }});
    } catch (const InputError& error) {
        report.fault = withAdvice(error.message());
    }
    for (Message& finding : report.findings) {
        finding = withAdvice(finding);
    }
    bar.clear();
    if (options.json) {
        printResult(reportToJson(report).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace));
    } else if (report.passed()) {
        printReport(report, options);
    }
    if (!report.passed()) {
        printError(report.fault);
    }
    return report.passed() ? ExitStatus::Done : ExitStatus::Failed;
}

} // namespace

Command verifyCommand() {
    const auto options = std::make_shared<VerifyCommandOptions>();
    VerifyOptions& chosen = options->verify;
    Command command{"verify",
                    "Check an .apr file for damage, and compare it with its source",
                    "Examples:\n  apr verify cells.apr --source cells.tif\n  apr verify cells.apr\n\n"
                    "The exit status is 1 if the file is damaged or does not belong to the source.",
                    {{"FILE", "", "The .apr file", &options->file, true},
                     {"--source", "INPUT",
                      "What it was converted from; without it, the file is checked alone", &options->source},
                     {"--memory", "SIZE", "Roughly the most that buffers may take. Default: 1G",
                      [&chosen](const std::string& text) { chosen.memoryBytes = parseBytes(text); }},
                     {"--json", "", "Print the report as JSON", &options->json}},
                    [options](const std::stop_token& stop) { return verify(*options, stop); }};
    std::vector<Option> selection = sourceOptions(chosen.source.options);
    selection.push_back(
        indexListOption("--channels", "The source's channel for each stored one", chosen.source.channels));
    selection.push_back(
        indexListOption("--times", "The source's time point for each stored one", chosen.source.times));
    addOptions(command, "What was converted (files from APR Studio record this)", std::move(selection));
    return command;
}

} // namespace apr::cli
