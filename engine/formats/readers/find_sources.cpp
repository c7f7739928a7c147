#include "engine/formats/readers/find_sources.h"

#include "engine/base/platform/input_file.h"
#include "engine/formats/readers/folder/plane_folder.h"
#include "engine/formats/readers/format_table.h"

#include <ranges>
#include <set>

namespace apr {
namespace fs = std::filesystem;
namespace {

using namespace readers;

/// Damaged files count too.
bool isListedAs(const Format& format, const fs::path& file) {
    try {
        return format.storeFiles.empty() && !isHidden(file) && format.hasExtension(file) &&
               (format.isStack == nullptr || format.isStack(file));
    } catch (const ReadFailure&) {
        return false;
    }
}

/// A file that does not open has no parts, and is left for the user to try.
std::vector<fs::path> partsOf(const Format& format, const fs::path& file) {
    try {
        return format.partsOf != nullptr ? format.partsOf(file) : std::vector<fs::path>();
    } catch (const std::runtime_error&) {
        return {};
    }
}

/// `visited` keeps links from leading the search in a circle.
void search(const fs::path& folder, const std::string& pattern, const RunControl& control,
            std::set<fs::path>& visited, std::vector<fs::path>& found) {
    control.throwIfCancelled();
    try {
        if (!visited.insert(fs::canonical(folder)).second) {
            return;
        }
        if (const Format* store = formatOfStore(folder)) {
            // The first folder is the one that the user gave.
            if (pattern.empty() &&
                (visited.size() == 1 || store->isStack == nullptr || store->isStack(folder))) {
                found.push_back(folder);
            }
            return;
        }
        const FolderListing listing = listFolder(folder);
        const std::vector<fs::path> here = pattern.empty() ? sourcesIn(folder, listing, control)
                                           : holdsFilesOf(folder, NamePattern(pattern))
                                               ? std::vector{folder}
                                               : std::vector<fs::path>();
        found.insert(found.end(), here.begin(), here.end());
        const std::optional<NamePattern> channels =
            pattern.empty() && here.empty() ? channelFoldersIn(folder, listing) : std::nullopt;
        found.insert(found.end(), channels ? 1 : 0, folder);
        for (const fs::path& child : listing.folders) {
            if (!isHidden(child) && !(channels && channels->enters(child))) {
                search(child, pattern, control, visited, found);
            }
        }
    } catch (const fs::filesystem_error&) {
        // Opening it will say what is wrong, and the other folders need not suffer.
        found.push_back(folder);
    }
}

} // namespace

std::vector<fs::path> sourcesIn(const fs::path& folder, const FolderListing& listing,
                                const RunControl& control) {
    std::vector<fs::path> sources;
    std::set<fs::path> accounted;
    const auto add = [&](const fs::path& source, const std::vector<fs::path>& parts) {
        sources.push_back(source);
        std::ranges::transform(parts, std::inserter(accounted, accounted.end()), &fs::path::filename);
    };
    if (const std::vector<fs::path> planes = planeFilesIn(folder, listing); !planes.empty()) {
        add(folder, planes);
    }
    // From the end, so that a file which refers to others comes before them.
    for (const Format& format : std::views::reverse(formatTable())) {
        for (const fs::path& file : listing.files) {
            control.throwIfCancelled();
            if (isListedAs(format, file) && accounted.insert(file.filename()).second) {
                add(file, partsOf(format, file));
            }
        }
    }
    std::ranges::sort(sources, naturallyBefore);
    return sources;
}

std::vector<fs::path> findSources(const fs::path& root, const RunControl& control,
                                  const std::string& pattern) {
    std::error_code unreadable;
    if (!fs::is_directory(root, unreadable)) {
        return {root};
    }
    std::set<fs::path> visited;
    std::vector<fs::path> found;
    search(root, pattern, control, visited, found);
    return found;
}

} // namespace apr
