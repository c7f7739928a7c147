#include "app/cli/shared_options.h"

#include "app/cli/option_values.h"

namespace apr::cli {

std::vector<Option> sourceOptions(SourceOptions& target) {
    return {
        {"--series", "N", "Which of the file's images or stage positions, from 0",
         [&target](const std::string& text) { target.series = parseIndex(text); }},
        {"--axes", "TZCYX", "The stored axes, slowest first, where the file has them wrong", &target.axes},
        {"--pattern", "PATTERN",
         "What the names in a folder count, as in '{c}/img_t{t}_z{z}.tif'. {s} is a series, * is ignored",
         &target.pattern},
        {"--voxel-size", "Z,Y,X", "In micrometres, where the file has it wrong",
         [&target](const std::string& text) { target.voxelSizeUm = parseLengths(text); }},
        {"--accept-partial", "", "Use the readable planes of an interrupted acquisition",
         &target.acceptPartial},
        {"--sparse", "", "The chunks that a Zarr, N5, HDF5 or CZI image lacks are empty, not lost",
         &target.sparse},
    };
}

Option indexListOption(std::string names, std::string help, std::vector<int>& target) {
    return {std::move(names), "LIST", std::move(help),
            [&target](const std::string& text) { target = parseIndexList(text); }};
}

Option seriesListOption(std::optional<std::vector<int>>& target) {
    return {"--series", "all|LIST", "Which images or stage positions, from 0, such as 0,2-5. Default: all",
            [&target](const std::string& text) {
                std::vector<int>& chosen =
                    target.emplace(text == "all" ? std::vector<int>() : parseIndexList(text));
                std::ranges::sort(chosen);
                chosen.erase(std::ranges::unique(chosen).begin(), chosen.end());
            }};
}

void addOptions(Command& command, const std::string& group, std::vector<Option> more) {
    for (Option& option : more) {
        option.group = group;
        command.options.push_back(std::move(option));
    }
}

} // namespace apr::cli
