#include "app/cli/command.h"

#include "app/cli/option_values.h"
#include "app/cli/shared_options.h"
#include "app/cli/terminal.h"
#include "engine/base/json_values.h"
#include "engine/base/path_text.h"
#include "engine/jobs/verify/report_json.h"
#include "engine/jobs/verify_set.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <ranges>

namespace apr::cli {
namespace {

struct VerifyCommandOptions {
    std::vector<std::filesystem::path> paths;
    std::filesystem::path source;
    bool json = false;
    VerifyOptions verify;
};

std::string placeText(const ErrorPlace& place) {
    return fmt::format("t {}, z {}, y {}, x {}: {}", place.time, place.z, place.y, place.x,
                       lossText(place.inNoise));
}

void printChannel(const ChannelReport& channel) {
    constexpr std::size_t shownPlaces = 5;
    const MeasuredError& error = channel.error;
    const std::vector<std::uint64_t>& perTime = channel.lostPerTimePoint;
    const auto timesWithLosses = std::ssize(perTime) - std::ranges::count(perTime, 0U);
    printResult("");
    printResult(
        fmt::format("Channel {}{}{}", channel.channel, channel.name.empty() ? "" : ": ", channel.name));
    printResult(fmt::format("  Noise          {:.4g} in the dark", channel.noise));
    printResult(fmt::format("  RMSE           {:.4g} ({:.2f} × noise)", error.rmse, error.rmseInNoise));
    printResult(fmt::format("  Largest error  {:.4g}{}", error.largest,
                            channel.largest ? " at " + placeText(*channel.largest) : ""));
    printResult(fmt::format("  PSNR           {:.1f} dB", error.psnrDb));
    printResult(fmt::format("  Lost places    {}{}", fmt::group_digits(error.lostPlaces.value_or(0)),
                            timesWithLosses > 0 && perTime.size() > 1
                                ? fmt::format(", at {} of {} time points", timesWithLosses, perTime.size())
                                : ""));
    for (const ErrorPlace& place : channel.places | std::views::take(shownPlaces)) {
        printResult("    " + placeText(place));
    }
}

/// What follows "FILE is intact and belongs to SOURCE".
std::string verdictEnding(const VerifyReport& report) {
    const std::vector<ChannelVerdict> verdict = report.verdict();
    return fmt::format(", {} {}.", lostPlacesOf(verdict) > 0U ? "but" : "and", verdictText(verdict));
}

void printReport(const VerifyReport& report, const VerifyCommandOptions& options) {
    printResult(options.paths.front().string() +
                (options.source.empty()
                     ? " is intact. Add --source to compare it with the original."
                     : " is intact and belongs to " + options.source.string() + verdictEnding(report)));
    if (!report.partial.empty()) {
        printResult("  " + report.partial);
    }
    for (const Message& finding : report.findings) {
        printResult("  " + finding.text());
    }
    std::ranges::for_each(report.channels, printChannel);
}

nlohmann::json setReportToJson(const SetReport& report) {
    nlohmann::json json{
        {"passed", report.passed()},
        {"summary", report.summary()},
        {"files", report.files},
        {"lost_places", valueOrNull(report.source.empty() ? std::nullopt : lostPlacesOf(report.verdict))}};
    for (const auto& [key, messages] :
         {std::pair{"faults", &report.faults}, std::pair{"notes", &report.notes}}) {
        json[key] = nlohmann::json::array();
        std::ranges::transform(*messages, std::back_inserter(json[key]), withAdvice);
    }
    return json;
}

ExitStatus verifyMany(const VerifyCommandOptions& options, const std::stop_token& stop) {
    if (!options.verify.source.channels.empty() || !options.verify.source.times.empty()) {
        throw SettingsError("--channels and --times describe one file, not several");
    }
    ProgressBar bar;
    SetReport report;
    try {
        report = verifySet(options.paths, options.source, options.verify,
                           {stop, [&bar](double share) { bar.show(share, "verifying"); }});
    } catch (const InputError& error) {
        report.faults.push_back(error.message());
    }
    bar.clear();
    for (const Message& note : report.notes) {
        printNote("note: " + withAdvice(note));
    }
    for (const Message& fault : report.faults) {
        printError(withAdvice(fault));
    }
    printResult(options.json ? jsonLine(setReportToJson(report)) : report.summary());
    return report.passed() ? ExitStatus::Done : ExitStatus::Failed;
}

ExitStatus verify(const VerifyCommandOptions& options, const std::stop_token& stop) {
    if (std::error_code missing;
        options.paths.size() > 1 || std::filesystem::is_directory(options.paths.front(), missing)) {
        return verifyMany(options, stop);
    }
    ProgressBar bar;
    VerifyReport report;
    try {
        report = verifyApr(options.paths.front(), options.source, options.verify,
                           {stop, [&bar](double share) { bar.show(share, "verifying"); }});
    } catch (const InputError& error) {
        report.fault = withAdvice(error.message());
    }
    for (Message& finding : report.findings) {
        finding = withAdvice(finding);
    }
    bar.clear();
    if (options.json) {
        printResult(jsonLine(reportToJson(report)));
    } else if (report.passed() || !report.channels.empty()) {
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
                    "Examples:\n  apr verify cells.apr --source cells.tif\n  apr verify cells.apr\n"
                    "  apr verify converted --source plate.ome.tif\n\n"
                    "The exit status is 1 if the file is damaged, does not belong to the source, or has "
                    "more\nlost places than --max-lost allows.",
                    {{"FILE", "", "An .apr file, several, or a folder, which must hold all of the source",
                      &options->paths, true},
                     {"--source", "INPUT",
                      "What it was converted from; without it, the file is checked alone", &options->source},
                     {"--max-lost", "N", "Fail a file that lost detail in more than N places; needs --source",
                      [&chosen](const std::string& text) { chosen.maxLost = parseIndex(text); }},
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
