#include "app/cli/terminal.h"

#include "engine/base/platform/process.h"

#include <indicators/progress_bar.hpp>

#include <algorithm>
#include <chrono>
#include <iostream>

namespace apr::cli {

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
