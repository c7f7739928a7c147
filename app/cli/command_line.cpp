#include "app/cli/command.h"

#include "app/cli/terminal.h"
#include "engine/base/errors.h"
#include "engine/base/version.h"

#include <CLI/CLI.hpp>

namespace apr::cli {
namespace {

CLI::Option* bindTarget(CLI::App& app, const Option& option, bool* flag) {
    return app.add_flag(option.names, *flag, option.help);
}

template <class Value>
CLI::Option* bindTarget(CLI::App& app, const Option& option, Value* value) {
    return app.add_option(option.names, *value, option.help);
}

CLI::Option* bindTarget(CLI::App& app, const Option& option, const Option::Parser& parse) {
    const auto parseOrRefuse = [&parse, &option](const std::string& text) {
        try {
            parse(text);
        } catch (const SettingsError& error) {
            throw CLI::ValidationError(option.names, error.what());
        }
    };
    return app.add_option_function<std::string>(option.names, parseOrRefuse, option.help);
}

void addCommand(CLI::App& app, const Command& command) {
    CLI::App* parser = app.add_subcommand(command.name, command.summary)->group("Commands");
    parser->footer(command.examples);
    parser->get_help_ptr()->group("Options");
    for (const Option& option : command.options) {
        std::visit([&](const auto& target) { return bindTarget(*parser, option, target); }, option.target)
            ->type_name(option.valueName)
            ->required(option.required)
            ->group(option.group);
    }
}

ExitStatus run(const Command& command, const std::stop_token& stop) {
    try {
        return command.run(stop);
    } catch (const SettingsError& error) {
        printError(withAdvice(error.message()));
        return ExitStatus::WrongUsage;
    } catch (const Error& error) {
        printError(withAdvice(error.message()));
        return ExitStatus::Failed;
    } catch (const std::exception& error) {
        printError(error.what());
        return ExitStatus::Failed;
    }
}

} // namespace

ExitStatus runCommandLine(const std::vector<Command>& commands, int argc, char** argv,
                          const std::stop_token& stop) {
    CLI::App app("Converts microscopy stacks to the Adaptive Particle Representation.", "apr");
    app.option_defaults()->group("Options");
    app.set_help_flag("-h,--help", "Show this help");
    app.set_version_flag("--version", std::string(version()), "Show the version");
    app.footer("`apr COMMAND --help` lists a command's options.");
    app.require_subcommand(0, 1);
    app.get_formatter()->column_width(34);
    app.get_formatter()->label("POSITIONALS", "Arguments");
    app.get_formatter()->enable_footer_formatting(false);
    for (const Command& command : commands) {
        addCommand(app, command);
    }
    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? ExitStatus::Done : ExitStatus::WrongUsage;
    }
    for (const Command& command : commands) {
        if (app.got_subcommand(command.name)) {
            return run(command, stop);
        }
    }
    std::cerr << app.help();
    return ExitStatus::WrongUsage;
}

} // namespace apr::cli
