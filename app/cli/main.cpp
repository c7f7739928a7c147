#include "app/cli/command.h"
#include "engine/base/platform/process.h"

int main(int argc, char** argv) {
    using namespace apr::cli;
    const std::stop_token stop = apr::handleSignals();
    const std::vector<Command> commands{convertCommand(), watchCommand(),       infoCommand(),
                                        verifyCommand(),  reconstructCommand(), sampleCommand()};
    return static_cast<int>(runCommandLine(commands, argc, argv, stop));
}
