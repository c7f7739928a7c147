#include "app/cli/command.h"

#include "app/cli/terminal.h"
#include "app/cli/verify_request.h"
#include "engine/base/path_text.h"
#include "engine/jobs/verify/report_json.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <ranges>

namespace apr::cli {
namespace {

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

void printReport(const VerifyReport& report, const VerifyRequest& request) {
    printResult(request.paths.front().string() +
                (request.source.empty()
                     ? " is intact. Add --source to compare it with the original."
                     : " is intact and belongs to " + request.source.string() + verdictEnding(report)));
    if (!report.partial.empty()) {
        printResult("  " + report.partial);
    }
    for (const Message& finding : report.findings) {
        printResult("  " + finding.text());
    }
    std::ranges::for_each(report.channels, printChannel);
}

ExitStatus verifyMany(const VerifyRequest& request, const std::stop_token& stop) {
    ProgressBar bar;
    SetReport report;
    try {
        report =
            request.checkSet({stop, [&bar](double share) { bar.show(share, "verifying"); }}, asShellWords);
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
    printResult(request.json ? jsonLine(setReportToJson(report)) : report.summary());
    return report.passed() ? ExitStatus::Done : ExitStatus::Failed;
}

ExitStatus verify(const VerifyRequest& request, const std::stop_token& stop) {
    if (request.isOfSet()) {
        return verifyMany(request, stop);
    }
    ProgressBar bar;
    VerifyReport report;
    try {
        report =
            request.checkFile({stop, [&bar](double share) { bar.show(share, "verifying"); }}, asShellWords);
    } catch (const InputError& error) {
        report.fault = withAdvice(error.message());
    }
    bar.clear();
    if (request.json) {
        printResult(jsonLine(reportToJson(report)));
    } else if (report.passed() || !report.channels.empty()) {
        printReport(report, request);
    }
    if (!report.passed()) {
        printError(report.fault);
    }
    return report.passed() ? ExitStatus::Done : ExitStatus::Failed;
}

} // namespace

Command verifyCommand() {
    const auto request = std::make_shared<VerifyRequest>();
    Command command{"verify",
                    "Check an .apr file for damage, and compare it with its source",
                    "Examples:\n  apr verify cells.apr --source cells.tif\n  apr verify cells.apr\n"
                    "  apr verify converted --source plate.ome.tif\n\n"
                    "The exit status is 1 if the file is damaged, does not belong to the source, or has "
                    "more\nlost places than --max-lost allows.",
                    {},
                    [request](const std::stop_token& stop) { return verify(*request, stop); }};
    request->addTo(command);
    return command;
}

} // namespace apr::cli
