#include "app/cli/command_line.h"
#include "app/cli/convert_command.h"
#include "app/cli/info_command.h"
#include "app/cli/reconstruct_command.h"
#include "app/cli/sample_command.h"
#include "app/cli/verify_command.h"
#include "app/cli/watch_command.h"

#include <csignal>
#include <thread>

#include <semaphore.h>

namespace {

/// A signal handler may post to a semaphore and do little else.
sem_t interrupted;

/// The first Ctrl-C or kill asks the work to stop, so that it can tidy up. The second ends the process.
std::stop_token stopOnInterrupt() {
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
    return source.get_token();
}

} // namespace

int main(int argc, char** argv) {
    using namespace apr::cli;
    const std::stop_token stop = stopOnInterrupt();
    // A file-size limit should be a write error with a message, like a full disk.
    std::signal(SIGXFSZ, SIG_IGN);
    const std::vector<Command> commands{convertCommand(), watchCommand(),       infoCommand(),
                                        verifyCommand(),  reconstructCommand(), sampleCommand()};
    return static_cast<int>(runCommandLine(commands, argc, argv, stop));
}
