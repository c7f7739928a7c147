#include "engine/readers/image_source.h"

#include "engine/readers/foreign_formats.h"
#include "engine/readers/read_failure.h"
#include "engine/readers/text/file_names.h"
#include "engine/readers/tiff/conventions.h"
#include "engine/readers/tiff/ome_xml.h"
#include "engine/readers/tiff/tiff_array.h"

namespace apr {
namespace fs = std::filesystem;
namespace {

using namespace readers;

StoredImage openFile(const OpenRequest& request) {
    const std::string head = InputFile(request.path).head(16384);
    if (head.empty()) {
        fail("the file is empty");
    }
    if (const std::string_view vendor = vendorFormat(request.path, head); !vendor.empty()) {
        fail("it is a {} file, which is not supported. Export it as OME-TIFF or OME-Zarr, from the "
             "microscope's "
             "software or with Fiji's Bio-Formats",
             vendor);
    }
    if (isTiffSignature(head)) {
        return assembleTiff(planTiff(OpenedTiff(request)), request);
    }
    if (looksLikeOmeXml(head)) {
        return assembleTiff(planOmeCompanion(request), request);
    }
    fail("it is not a TIFF, HDF5 or OME-Zarr image");
}

} // namespace

std::shared_ptr<const ImageSource> openSource(const fs::path& path, const SourceOptions& options,
                                              std::size_t cacheBytes) {
    const OpenRequest request{path, options, cacheBytes};
    try {
        return makeSource(openFile(request), request);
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
    if (!location.has_filename() ||
        endsWithAny(location.filename(), {".zattrs", ".zgroup", ".zarray", "zarr.json"})) {
        location = location.parent_path();
    }
    fs::path name = location.filename();
    if (!fs::is_directory(location, noCurrentFolder) || endsWithAny(name, {".zarr"})) {
        name = name.stem();
    }
    while (name.has_extension() && endsWithAny(name, {".ome", ".companion"})) {
        name = name.stem();
    }
    return name.string();
}

} // namespace apr
