#include "app/cli/terminal.h"

#include "engine/base/geometry.h"
#include "engine/base/platform/process.h"
#include "engine/jobs/command_text.h"

#include <fmt/format.h>
#include <indicators/progress_bar.hpp>

#include <algorithm>
#include <chrono>
#include <iostream>

namespace apr::cli {
namespace {

std::string adviceFor(const Message& message) {
    switch (message.remedy) {
    case Remedy::None:
        break;
    case Remedy::Overwrite:
        return "Choose another name or allow overwriting (--overwrite).";
    case Remedy::AcceptPartial:
        return "Those can be converted on request (--accept-partial).";
    case Remedy::AcceptSparse:
        return "If the absent chunks are meant to be empty, say so (--sparse). If they are lost, any planes "
               "that "
               "form a whole image can be converted on request (--accept-partial).";
    case Remedy::SetAxes:
        return "Say what its axes are (--axes), such as ZYX, or ZC2YX for two channels.";
    case Remedy::SetPattern:
        return fmt::format(
            "Say what the names count{} --pattern {}, where {{z}} is the plane, {{c}} the channel, "
            "{{t}} the time point, {{s}} a series, and * is ignored.",
            message.pattern.empty() ? ", as in" : ". The likeliest is",
            shellQuoted(message.pattern.empty() ? "img_t{t}_z{z}.tif" : message.pattern));
    case Remedy::ChooseSeries:
        return "Choose which one to use with --series.";
    case Remedy::ChooseRegion:
        return "Convert it in parts (--region).";
    case Remedy::ChooseSteeringChannels:
        return "Let a channel that is converted keep its detail (--steering-channels).";
    case Remedy::RaiseMemoryLimit:
        return fmt::format("Allow at least {0} MiB (--memory {0}M).",
                           divideUp<std::uint64_t>(message.bytes, 1 << 20));
    case Remedy::LowerMemoryLimit:
        return "A lower limit (--memory) makes the job use less.";
    case Remedy::UseCpu:
        return "The CPU gives the same result (--backend cpu).";
    }
    return {};
}

} // namespace

std::string withAdvice(const Message& message) {
    const std::string text = message.text();
    const std::string advice = adviceFor(message);
    return advice.empty() ? text : text + (text.ends_with('.') ? " " : ". ") + advice;
}

std::string printable(std::string_view text) {
    std::string result(text);
    std::ranges::replace_if(
        result, [](unsigned char c) { return (c < ' ' && c != '\n') || c == '\x7f'; }, '?');
    return result;
}

void printResult(std::string_view line) {
    std::cout << printable(line) + '\n' << std::flush;
}

bool allResultsPrinted() {
    return std::cout.flush().good();
}

void printNote(std::string_view text) {
    std::cerr << printable(text) + '\n';
}

void printError(std::string_view text) {
    printNote("error: " + std::string(text));
}

struct ProgressBar::Display {
    indicators::ProgressBar bar{indicators::option::BarWidth{20}, indicators::option::ShowPercentage{true},
                                indicators::option::Stream{std::cerr}};
    std::chrono::steady_clock::time_point nextDraw;
    bool visible = false;
};

ProgressBar::ProgressBar() : m_display(standardErrorIsTerminal() ? std::make_unique<Display>() : nullptr) {}

ProgressBar::~ProgressBar() {
    clear();
}

void ProgressBar::show(double share, std::string_view label) {
    const auto now = std::chrono::steady_clock::now();
    if (!m_display || (m_display->visible && now < m_display->nextDraw)) {
        return;
    }
    m_display->nextDraw = now + std::chrono::milliseconds(80);
    m_display->visible = true;
    m_display->bar.set_option(indicators::option::PostfixText{printable(label)});
    // Line wrapping is off while drawing, or a long label would scroll. At 100 the bar would end its line.
    std::cerr << "\x1b[?7l";
    m_display->bar.set_progress(static_cast<std::size_t>(std::clamp(share * 100, 0.0, 99.0)));
    std::cerr << "\x1b[?7h";
}

void ProgressBar::clear() {
    if (m_display && m_display->visible) {
        m_display->visible = false;
        std::cerr << "\r\x1b[K";
    }
}

} // namespace apr::cli
