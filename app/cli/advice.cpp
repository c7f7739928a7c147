#include "app/cli/advice.h"

#include "engine/base/geometry.h"
#include "engine/jobs/command_text.h"

#include <fmt/format.h>

namespace apr::cli {
namespace {

std::string adviceFor(const Message& message, OptionSpelling spell) {
    const auto sentence = [spell](std::string_view words, std::string_view option,
                                  const std::optional<std::string>& value = {}) {
        return fmt::format("{} ({}).", words, spell(option, value));
    };
    switch (message.remedy) {
    case Remedy::None:
        break;
    case Remedy::Overwrite:
        return sentence("Choose another name or allow overwriting", "--overwrite");
    case Remedy::AcceptPartial:
        return sentence("Those can be converted on request", "--accept-partial");
    case Remedy::AcceptSparse:
        return sentence("If the absent chunks are meant to be empty, say so", "--sparse") +
               sentence(" If they are lost, any planes that form a whole image can be converted on request",
                        "--accept-partial");
    case Remedy::SetAxes:
        return fmt::format("Say what its axes are ({}), such as ZYX, or ZC2YX for two channels.",
                           spell("--axes", ""));
    case Remedy::SetPattern:
        return fmt::format(
            "Say what the names count{} {}, where {{z}} is the plane, {{c}} the channel, "
            "{{t}} the time point, {{s}} a series, and * is ignored.",
            message.pattern.empty() ? ", as in" : ". The likeliest is",
            spell("--pattern", message.pattern.empty() ? "img_t{t}_z{z}.tif" : message.pattern));
    case Remedy::ChooseSeries:
        return fmt::format("Choose which one to use with {}.", spell("--series", ""));
    case Remedy::ChooseRegion:
        return sentence("Convert it in parts", "--region", "");
    case Remedy::ChooseSteeringChannels:
        return sentence("Let a channel that is converted keep its detail", "--steering-channels", "");
    case Remedy::RaiseMemoryLimit: {
        const std::string mebibytes = std::to_string(divideUp<std::uint64_t>(message.bytes, 1 << 20));
        return sentence(fmt::format("Allow at least {} MiB", mebibytes), "--memory", mebibytes + "M");
    }
    case Remedy::LowerMemoryLimit:
        return fmt::format("A lower limit ({}) makes the job use less.", spell("--memory", ""));
    case Remedy::UseCpu:
        return sentence("The CPU gives the same result", "--backend", "cpu");
    }
    return {};
}

} // namespace

std::string asShellWords(std::string_view option, const std::optional<std::string>& value) {
    return std::string(option) + (value && !value->empty() ? " " + shellQuoted(*value) : "");
}

std::string withAdvice(const Message& message, OptionSpelling spell) {
    const std::string text = message.text();
    const std::string advice = adviceFor(message, spell);
    return advice.empty() ? text : text + (text.ends_with('.') ? " " : ". ") + advice;
}

JobStatus withAdvice(JobStatus status, OptionSpelling spell) {
    status.outcome.error = withAdvice(status.outcome.error, spell);
    for (Message& note : status.outcome.notes) {
        note = withAdvice(note, spell);
    }
    return status;
}

} // namespace apr::cli
