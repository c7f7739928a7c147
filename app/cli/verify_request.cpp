#include "app/cli/verify_request.h"

#include "app/cli/option_values.h"
#include "app/cli/shared_options.h"
#include "engine/base/json_values.h"

#include <nlohmann/json.hpp>

namespace apr::cli {
namespace {

void addAdvice(std::vector<Message>& messages, OptionSpelling spell) {
    for (Message& message : messages) {
        message = withAdvice(message, spell);
    }
}

std::shared_ptr<const ImageSource> imageOfArray(const VerifyRequest& request) {
    return openArrayAsConverted(request.paths.front(), *request.array, request.options.source.options);
}

} // namespace

void VerifyRequest::addTo(Command& command) {
    addOptions(
        command, "Options",
        {{"FILE", "", "An .apr file, several, or a folder, which must hold all of the source", &paths, true},
         {"--source", "INPUT", "What it was converted from; without it, the file is checked alone", &source},
         {"--max-lost", "N", "Fail a file that lost detail in more than N places; needs --source",
          [this](const std::string& text) { options.maxLost = parseIndex(text); }},
         {"--memory", "SIZE", "Roughly the most that buffers may take. Default: 1G",
          [this](const std::string& text) { options.memoryBytes = parseBytes(text); }},
         {"--json", "", "Print the report as JSON", &json}});
    std::vector<Option> selection = sourceOptions(options.source.options);
    selection.push_back(
        indexListOption("--channels", "The source's channel for each stored one", options.source.channels));
    selection.push_back(
        indexListOption("--times", "The source's time point for each stored one", options.source.times));
    addOptions(command, "What was converted (files from APR Studio record this)", std::move(selection));
}

bool VerifyRequest::isOfSet() const {
    std::error_code missing;
    return paths.size() > 1 || std::filesystem::is_directory(paths.front(), missing);
}

VerifyReport VerifyRequest::checkFile(const RunControl& control, OptionSpelling spell) const {
    VerifyReport report = array ? verifyApr(paths.front(), imageOfArray(*this).get(), options, control)
                                : verifyApr(paths.front(), source, options, control);
    addAdvice(report.findings, spell);
    return report;
}

SetReport VerifyRequest::checkSet(const RunControl& control, OptionSpelling spell) const {
    if (!options.source.channels.empty() || !options.source.times.empty()) {
        throw SettingsError("--channels and --times describe one file, not several");
    }
    SetReport report = array ? verifySet(paths, *imageOfArray(*this), options, control)
                             : verifySet(paths, source, options, control);
    addAdvice(report.faults, spell);
    addAdvice(report.notes, spell);
    return report;
}

nlohmann::json setReportToJson(const SetReport& report) {
    return {{"passed", report.passed()},
            {"summary", report.summary()},
            {"files", report.files},
            {"lost_places", valueOrNull(report.source.empty() ? std::nullopt : lostPlacesOf(report.verdict))},
            {"faults", textsOf(report.faults)},
            {"notes", textsOf(report.notes)}};
}

} // namespace apr::cli
