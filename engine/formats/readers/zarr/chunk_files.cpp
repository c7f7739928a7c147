#include "engine/formats/readers/zarr/chunk_files.h"

#include "engine/formats/readers/text/plain_text.h"

#include <tbb/concurrent_vector.h>
#include <tbb/parallel_for_each.h>

namespace apr::readers {
namespace fs = std::filesystem;
namespace {

/// A folder, and the part of a position that the way to it spells.
struct Branch {
    fs::path folder;
    Index position;
};

/// Empty unless `name` is further numbers of a position, as in "3" or "0.1.3".
std::optional<Index> extended(Index position, std::string_view name, const Index& grid) {
    std::string spelled;
    for (const std::string_view text : splitText(name, ".")) {
        const std::int64_t number = parseInteger(text).value_or(-1);
        if (position.size() == grid.size() || number < 0 || number >= grid[position.size()]) {
            return std::nullopt;
        }
        position.push_back(number);
        spelled += (spelled.empty() ? "" : ".") + std::to_string(number);
    }
    return !name.empty() && spelled == name ? std::optional(position) : std::nullopt;
}

} // namespace

Index listChunkFiles(const fs::path& folder, const ZarrMetadata& metadata, const Index& grid) {
    const bool nested = metadata.keySeparator == "/";
    const std::string_view prefix = nested ? std::string_view() : metadata.keyPrefix;
    const std::array root{Branch{nested ? folder / metadata.keyPrefix : folder, {}}};
    if (!fs::exists(root.front().folder)) {
        return {};
    }
    tbb::concurrent_vector<std::int64_t> found;
    tbb::parallel_for_each(root, [&](const Branch& branch, tbb::feeder<Branch>& further) {
        for (const fs::directory_entry& entry : fs::directory_iterator(branch.folder)) {
            const std::string name = entry.path().filename().string();
            const std::optional<Index> position =
                name.starts_with(prefix) ? extended(branch.position, name.substr(prefix.size()), grid)
                                         : std::nullopt;
            const std::size_t depth = position ? position->size() : 0;
            if (depth != (nested ? branch.position.size() + 1 : grid.size())) {
                continue;
            }
            if (depth == grid.size()) {
                found.push_back(ravel(*position, grid));
            } else {
                further.add({entry.path(), *position});
            }
        }
    });
    Index numbers(found.begin(), found.end());
    std::ranges::sort(numbers);
    return numbers;
}

} // namespace apr::readers
