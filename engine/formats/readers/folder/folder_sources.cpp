#include "engine/formats/readers/folder/folder_sources.h"

#include "engine/formats/readers/array/input_file.h"
#include "engine/formats/readers/find_sources.h"
#include "engine/formats/readers/folder/tiff_folder.h"
#include "engine/formats/readers/foreign_formats.h"
#include "engine/formats/readers/hdf5/hdf5_formats.h"

#include <algorithm>
#include <set>

namespace apr::readers {
namespace fs = std::filesystem;
namespace {

bool isCompanionName(const fs::path& file) {
    return endsWithAny(file, {".companion.ome"});
}

bool isImarisOrBigDataViewer(const fs::path& file) {
    try {
        return endsWithAny(file, {".ims"}) ||
               (endsWithAny(file, {".xml"}) && isBigDataViewerXml(InputFile(file).head(signatureBytes)));
    } catch (const std::runtime_error&) {
        return false;
    }
}

bool isOtherImageName(const fs::path& file) {
    return isHdf5Name(file) || !vendorFormat(file).empty();
}

/// The other files that a source accounts for. One that does not open is left for the user to try.
std::vector<fs::path> partsOf(const fs::path& file) {
    try {
        if (isTiffName(file) || isCompanionName(file)) {
            return linkedFiles(file);
        }
        if (!isImarisOrBigDataViewer(file)) {
            return {};
        }
        SourceOptions options;
        options.acceptPartial = true;
        std::vector<fs::path> parts = openSource(file, options)->description().files;
        parts.push_back(fs::path(file).replace_extension(".h5"));
        return parts;
    } catch (const std::runtime_error&) {
        return {};
    }
}

} // namespace

std::vector<fs::path> sourcesIn(const fs::path& folder, const FolderListing& listing,
                                const RunControl& control) {
    std::vector<fs::path> sources;
    std::set<fs::path> accounted;
    const auto account = [&](const std::vector<fs::path>& files) {
        std::ranges::transform(files, std::inserter(accounted, accounted.end()),
                               [](const fs::path& file) { return file.filename(); });
    };
    const auto addAll = [&](const std::vector<fs::path>& files) {
        for (const fs::path& file : files) {
            control.throwIfCancelled();
            if (accounted.insert(file.filename()).second) {
                sources.push_back(file);
                account(partsOf(file));
            }
        }
    };
    addAll(listing.visible(isCompanionName));
    addAll(listing.visible(isImarisOrBigDataViewer));
    const std::vector<fs::path> tiffs = listing.visible(isTiffName);
    if (const std::vector<fs::path> planes = planeFilesAmong(tiffs); !planes.empty()) {
        sources.push_back(folder);
        account(planes);
    }
    addAll(tiffs);
    addAll(listing.visible(isOtherImageName));
    std::ranges::sort(sources, naturallyBefore);
    return sources;
}

} // namespace apr::readers
