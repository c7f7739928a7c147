#include "engine/formats/readers/image_source.h"

#include "engine/formats/readers/array/chunk_cache.h"
#include "engine/formats/readers/find_sources.h"
#include "engine/formats/readers/folder/plane_folder.h"
#include "engine/formats/readers/format_table.h"
#include "engine/formats/readers/hdf5/hdf5_formats.h"
#include "engine/formats/readers/open_location.h"
#include "engine/formats/readers/read_failure.h"
#include "engine/formats/readers/text/file_names.h"
#include "engine/formats/readers/text/plain_text.h"

namespace apr {
namespace fs = std::filesystem;
namespace {

using namespace readers;

StoredImage openFile(const OpenRequest& request, const std::string& dataset = {}) {
    const std::string head = InputFile(request.path).head(signatureBytes);
    if (head.empty()) {
        fail("the file is empty");
    }
    if (dataset.empty()) {
        return formatOfFile(request.path, head).open(request);
    }
    if (!isHdf5Signature(head)) {
        fail("it is not an HDF5 file, so it has no datasets");
    }
    return openHdf5(request, dataset);
}

StoredImage openFolder(OpenRequest request) {
    if (!request.options.pattern.empty()) {
        return openPlaneFolder(request, {});
    }
    if (const Format* store = formatOfStore(request.path)) {
        return store->open(request);
    }
    // NDTiff keeps each level of a pyramid in a folder.
    if (const fs::path finest = request.path / "Full resolution"; fs::is_directory(finest)) {
        request.path = finest;
    }
    const FolderListing listing = listFolder(request.path);
    const std::size_t tiffs = listing.visible(isTiffName).size();
    const std::vector<fs::path> sources =
        tiffs > 1 ? std::vector<fs::path>() : sourcesIn(request.path, listing);
    if (sources.size() > 1) {
        std::vector<std::string> names;
        std::ranges::transform(sources, std::back_inserter(names),
                               [](const fs::path& source) { return source.filename().string(); });
        fail("it holds separate images ({}): open the files themselves", listSome(names));
    }
    if (sources.empty() || tiffs == 1 || sources.front() == request.path) {
        return openPlaneFolder(request, listing);
    }
    request.path = sources.front();
    return openFile(request);
}

} // namespace

StoredImage readers::openLocation(OpenRequest request) {
    const std::string given = request.path.string();
    request.path = sourceLocation(request.path);
    const std::string dataset = given.substr(std::min(given.size(), request.path.string().size() + 1));
    if (isStoreMetadata(request.path) && fs::exists(request.path)) {
        request.path = fs::absolute(request.path).parent_path();
    }
    if (!request.options.pattern.empty() && fs::is_regular_file(request.path)) {
        throw SettingsError(request.path, "it is a file, and a pattern of names is for a folder");
    }
    return fs::is_directory(request.path) ? openFolder(request) : openFile(request, dataset);
}

std::shared_ptr<const ImageSource> openSource(const fs::path& path, const SourceOptions& options,
                                              std::size_t cacheBytes) {
    const OpenRequest request{path, options, std::make_shared<ChunkCache>(cacheBytes)};
    try {
        return makeSource(openLocation(request), request);
    } catch (...) {
        rethrowNaming(path);
    }
}

fs::path sourceLocation(const fs::path& path) {
    const std::string text = path.string();
    std::error_code unreadable;
    if (fs::exists(path, unreadable)) {
        return path;
    }
    for (std::size_t colon = text.find(':'); colon != std::string::npos; colon = text.find(':', colon + 1)) {
        if (fs::is_regular_file(text.substr(0, colon), unreadable)) {
            return text.substr(0, colon);
        }
    }
    return path;
}

std::string sourceName(const fs::path& path) {
    std::error_code noCurrentFolder;
    fs::path location = fs::absolute(sourceLocation(path), noCurrentFolder).lexically_normal();
    if (!location.has_filename() || isStoreMetadata(location)) {
        location = location.parent_path();
    }
    fs::path name = location.filename();
    if (!fs::is_directory(location, noCurrentFolder) || isStoreName(name)) {
        name = name.stem();
    }
    while (name.has_extension() && endsWithAny(name, {".ome", ".companion", ".zarr"})) {
        name = name.stem();
    }
    return name.string();
}

} // namespace apr
