#include "app/cli/command_line.h"

#include <csignal>
#include <cstdlib>
#include <thread>

namespace {

/// The first Ctrl-C or kill asks the work to stop, so that it can tidy up. The second ends the process.
std::stop_token stopOnInterrupt() {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    const std::stop_source source;
    std::thread([signals, source] {
        int signal = 0;
        sigwait(&signals, &signal);
        source.request_stop();
        sigwait(&signals, &signal);
        std::_Exit(128 + signal);
    }).detach();
    return source.get_token();
}

} // namespace

int main(int argc, char** argv) {
    using namespace apr::cli;
    const std::stop_token stop = stopOnInterrupt();
    // A file-size limit should be a write error with a message, like a full disk.
    std::signal(SIGXFSZ, SIG_IGN);
    const std::vector<Command> commands{
        // One line each, in the order of the help.
    };
    return static_cast<int>(runCommandLine(commands, argc, argv, stop));
}
