#include "engine/base/platform/process.h"

#include <csignal>
#include <cstdio>
#include <thread>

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

bool runWithInput(const char* command, const std::string& input) {
    std::signal(SIGPIPE, SIG_IGN);
    std::FILE* pipe = popen(command, "w");
    const bool sent = pipe != nullptr && std::fputs(input.c_str(), pipe) >= 0;
    return pipe != nullptr && pclose(pipe) == 0 && sent;
}

} // namespace apr
