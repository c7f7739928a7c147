#include "engine/formats/readers/text/file_names.h"

#include "engine/formats/readers/text/plain_text.h"

#include <algorithm>

namespace apr::readers {
namespace fs = std::filesystem;
// Each number, without its leading zeros, follows its length.
std::string naturalKey(std::string_view name) {
    constexpr std::string_view digits = "0123456789";
    std::string key;
    for (std::string_view rest = name; !rest.empty();) {
        const std::string_view text = rest.substr(0, rest.find_first_of(digits));
        rest.remove_prefix(text.size());
        std::string_view number = rest.substr(0, rest.find_first_not_of(digits));
        rest.remove_prefix(number.size());
        key += lowerCase(text);
        if (!number.empty()) {
            number.remove_prefix(std::min(number.size(), number.find_first_not_of('0')));
            key.append({'0', static_cast<char>(number.size())}).append(number);
        }
    }
    return key.append(1, '\0').append(name);
}

bool endsWithAny(const fs::path& path, std::initializer_list<std::string_view> endings) {
    const std::string_view name = path.native();
    return std::ranges::any_of(endings, [&](std::string_view ending) {
        return name.size() >= ending.size() && lowerCase(name.substr(name.size() - ending.size())) == ending;
    });
}

bool isHidden(const fs::path& path) {
    return path.filename().string().starts_with('.');
}

bool naturallyBefore(const fs::path& left, const fs::path& right) {
    return naturalKey(left.string()) < naturalKey(right.string());
}

FolderListing listFolder(const fs::path& folder) {
    struct Entry {
        std::string key;
        std::string name;
        bool isFolder;
    };
    std::vector<Entry> entries;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder.empty() ? "." : folder)) {
        std::error_code brokenLink;
        const std::string name = entry.path().filename().string();
        entries.push_back({naturalKey(name), name, entry.is_directory(brokenLink)});
    }
    std::ranges::sort(entries, {}, &Entry::key);
    FolderListing listing;
    for (const Entry& entry : entries) {
        (entry.isFolder ? listing.folders : listing.files).push_back(folder / entry.name);
    }
    return listing;
}

std::vector<fs::path> FolderListing::visible(bool (*isOfKind)(const fs::path&)) const {
    std::vector<fs::path> found;
    std::ranges::copy_if(files, std::back_inserter(found),
                         [&](const fs::path& file) { return !isHidden(file) && isOfKind(file); });
    return found;
}

} // namespace apr::readers
