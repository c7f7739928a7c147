#include "gui/models/stack_search.h"

#include "engine/formats/apr/apr_series.h"
#include "engine/formats/readers/find_sources.h"
#include "engine/formats/readers/image_source.h"

#include <set>

namespace apr::gui {
namespace {

namespace fs = std::filesystem;

/// Null if it cannot be opened. The user learns why on opening it.
std::shared_ptr<const ImageSource> tryToOpen(const fs::path& path) {
    try {
        // A stack with missing planes still counts as one stack.
        SourceOptions options;
        options.acceptPartial = true;
        return openSource(path, options);
    } catch (const Error&) {
        return nullptr;
    }
}

} // namespace

std::size_t filesInFolderOf(const SourceDescription& plane) {
    if (plane.shape.z > 1 || plane.timePoints > 1 || plane.files.size() != 1) {
        return 0;
    }
    const auto folder = tryToOpen(plane.path.parent_path());
    if (!folder) {
        return 0;
    }
    const std::vector<fs::path>& files = folder->description().files;
    return files.size() > 1 && std::ranges::count(files, plane.files.front()) > 0 ? files.size() : 0;
}

bool areAllResults(std::span<const fs::path> paths) {
    return std::ranges::all_of(paths,
                               [](const fs::path& path) { return isAprFile(path) || isAprFolder(path); });
}

std::optional<fs::path> soleStackIn(std::span<const fs::path> paths, const RunControl& control) {
    const fs::path& first = paths.front();
    if (paths.size() == 1) {
        const std::vector<fs::path> found = findSources(first, control);
        return found.size() > 1 ? std::nullopt : std::optional(found.empty() ? first : found.front());
    }
    if (isAprFile(first)) {
        std::set<fs::path> related;
        for (const SeriesFiles& series : seriesAt(first)) {
            related.insert(series.files.begin(), series.files.end());
        }
        const auto isRelated = [&](const fs::path& path) { return related.contains(path); };
        return std::ranges::all_of(paths, isRelated) ? std::optional(first) : std::nullopt;
    }
    const auto source = tryToOpen(first);
    if (!source) {
        return {};
    }
    const std::set members(source->description().files.begin(), source->description().files.end());
    if (std::ranges::all_of(paths, [&](const fs::path& path) { return members.contains(path); })) {
        return first;
    }
    const auto isBesideFirst = [&](const fs::path& path) {
        return path.parent_path() == first.parent_path();
    };
    const bool allPlanes =
        std::ranges::all_of(paths, isBesideFirst) && filesInFolderOf(source->description()) == paths.size();
    return allPlanes ? std::optional(first.parent_path()) : std::nullopt;
}

} // namespace apr::gui
