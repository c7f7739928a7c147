#include "engine/formats/readers/find_sources.h"

#include "engine/formats/readers/folder/folder_sources.h"
#include "engine/formats/readers/zarr/ome_zarr.h"

#include <set>

namespace apr {
namespace fs = std::filesystem;
namespace {

using namespace readers;

/// `visited` ends the loops that links can form.
void search(const fs::path& folder, const RunControl& control, std::set<fs::path>& visited,
            std::vector<fs::path>& found) {
    control.throwIfCancelled();
    try {
        if (!visited.insert(fs::canonical(folder)).second) {
            return;
        }
        if (isZarr(folder)) {
            found.push_back(folder);
            return;
        }
        const FolderListing listing = listFolder(folder);
        const std::vector<fs::path> here = sourcesIn(folder, listing, control);
        found.insert(found.end(), here.begin(), here.end());
        for (const fs::path& child : listing.folders) {
            if (!isHidden(child)) {
                search(child, control, visited, found);
            }
        }
    } catch (const fs::filesystem_error&) {
        // Opening it will say what is wrong, and the other folders need not suffer.
        found.push_back(folder);
    }
}

} // namespace

std::vector<fs::path> findSources(const fs::path& root, const RunControl& control) {
    std::error_code unreadable;
    if (!fs::is_directory(root, unreadable)) {
        return {root};
    }
    std::set<fs::path> visited;
    std::vector<fs::path> found;
    search(root, control, visited, found);
    return found;
}

bool naturallyBefore(const fs::path& left, const fs::path& right) {
    return isNaturallyBefore(left.string(), right.string());
}

} // namespace apr
