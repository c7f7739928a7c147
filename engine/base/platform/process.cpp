#include "engine/base/platform/process.h"

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <fstream>
#include <thread>
#include <vector>

#include <semaphore.h>
#include <unistd.h>

namespace apr {

std::stop_token handleSignals() {
    // A signal handler may post to a semaphore and do little else.
    static sem_t interrupted;
    sem_init(&interrupted, 0, 0);
    struct sigaction action{};
    action.sa_handler = [](int) { sem_post(&interrupted); };
    action.sa_flags = SA_RESTART;
    sigaction(SIGINT, &action, nullptr);
    sigaction(SIGTERM, &action, nullptr);
    const std::stop_source source;
    std::thread([source] {
        while (sem_wait(&interrupted) != 0) {
        }
        source.request_stop();
        // Tools such as timeout send one signal twice, to the process and to its group.
        std::this_thread::sleep_for(std::chrono::milliseconds(500));
        std::signal(SIGINT, SIG_DFL);
        std::signal(SIGTERM, SIG_DFL);
    }).detach();
    std::signal(SIGXFSZ, SIG_IGN);
    return source.get_token();
}

bool standardErrorIsTerminal() {
    return isatty(STDERR_FILENO) != 0;
}

std::filesystem::path ownProgram() {
    return std::filesystem::read_symlink("/proc/self/exe");
}

void restartUnless(const std::function<bool()>& attempt) {
    const std::string program = ownProgram();
    std::vector<std::string> words;
    std::ifstream commandLine("/proc/self/cmdline");
    for (std::string word; std::getline(commandLine, word, '\0');) {
        words.push_back(word);
    }
    std::vector<char*> arguments(words.size() + 1);
    std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });

    // A signal handler can capture nothing, and may not allocate.
    static const char* path;
    static char* const* argv;
    path = program.c_str();
    argv = arguments.data();
    struct sigaction restart{};
    restart.sa_handler = [](int) { execv(path, argv); };
    // A signal that is blocked in its handler would stay blocked in the new run.
    restart.sa_flags = SA_NODEFER | SA_RESETHAND;

    constexpr std::array crashes{SIGABRT, SIGBUS, SIGILL, SIGSEGV};
    std::array<struct sigaction, crashes.size()> before{};
    for (std::size_t index = 0; index < crashes.size(); ++index) {
        sigaction(crashes[index], &restart, &before[index]);
    }
    if (!attempt()) {
        restart.sa_handler(0);
    }
    for (std::size_t index = 0; index < crashes.size(); ++index) {
        sigaction(crashes[index], &before[index], nullptr);
    }
    path = nullptr;
    argv = nullptr;
}

bool runWithInput(const char* command, const std::string& input) {
    std::signal(SIGPIPE, SIG_IGN);
    std::FILE* pipe = popen(command, "w");
    const bool sent = pipe != nullptr && std::fputs(input.c_str(), pipe) >= 0;
    return pipe != nullptr && pclose(pipe) == 0 && sent;
}

} // namespace apr
