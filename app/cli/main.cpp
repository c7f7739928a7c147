#include "app/cli/command.h"
#include "app/cli/terminal.h"
#include "engine/base/platform/process.h"

int main(int argc, char** argv) {
    using namespace apr::cli;
    const std::stop_token stop = apr::handleSignals();
    const std::vector<Command> commands{convertCommand(), watchCommand(),       infoCommand(),
                                        verifyCommand(),  reconstructCommand(), sampleCommand()};
    const ExitStatus status = runCommandLine(commands, argc, argv, stop);
    if (!allResultsPrinted()) {
        printError("the results could not be written to standard output");
        return static_cast<int>(ExitStatus::Failed);
    }
    return static_cast<int>(status);
}
