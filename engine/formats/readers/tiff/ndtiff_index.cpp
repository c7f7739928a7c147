#include "engine/formats/readers/tiff/ndtiff_index.h"

#include "engine/formats/readers/array/byte_order.h"

#include <map>
#include <utility>

namespace apr::readers {
namespace {

/// Takes a text that follows its length off the front of `rest`; empty if it is cut off.
std::string_view takeText(std::string_view& rest) {
    const std::size_t length = rest.size() < 4 ? 0 : numberAt<std::uint32_t>(rest, 0);
    if (length == 0 || length > rest.size() - 4) {
        rest = {};
        return {};
    }
    return std::exchange(rest, rest.substr(4 + length)).substr(4, length);
}

/// By the name of the file and the offset of the pixels.
using Pages = std::map<std::pair<std::string, std::uint64_t>, PlaneLocation>;

Pages listPages(const TiffSet& files) {
    Pages pages;
    for (std::uint32_t file = 0; file < files.size(); ++file) {
        const std::string name = files.path(file).filename().string();
        for (std::uint32_t index = 0; const TiffPage& page : files.file(file).pages()) {
            pages[{name, page.rawOffset}] = {file, index++};
        }
    }
    return pages;
}

} // namespace

std::filesystem::path ndTiffIndexBeside(const std::filesystem::path& tiff) {
    return tiff.parent_path() / "NDTiff.index";
}

std::vector<IndexedPlane> readNdTiffIndex(const TiffSet& files) {
    // After its axes and its file's name, an entry has eight numbers, of which the first is the offset.
    constexpr std::size_t numberBytes = 32;
    const std::filesystem::path path = ndTiffIndexBeside(files.path(0));
    if (!std::filesystem::exists(path)) {
        return {};
    }
    const std::string index = InputFile(path).wholeText();
    const Pages pages = listPages(files);
    std::vector<IndexedPlane> planes;
    std::map<std::string_view, std::size_t> byAxes;
    std::size_t listedPages = 0;
    for (std::string_view rest = index;; rest.remove_prefix(numberBytes)) {
        const std::string_view axes = takeText(rest);
        const std::string name(takeText(rest));
        if (rest.size() < numberBytes) {
            break;
        }
        const auto page = pages.find({name, numberAt<std::uint32_t>(rest, 0)});
        const auto [known, isNew] = byAxes.try_emplace(axes, planes.size());
        IndexedPlane& plane = isNew ? planes.emplace_back() : planes[known->second];
        plane.location = page == pages.end() ? PlaneLocation() : page->second;
        plane.axes = parseJson(axes, "NDTiff index");
        listedPages += page != pages.end() ? 1 : 0;
    }
    return listedPages >= pages.size() ? planes : std::vector<IndexedPlane>();
}

} // namespace apr::readers
