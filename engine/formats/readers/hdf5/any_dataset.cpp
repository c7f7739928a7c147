#include "engine/formats/readers/array/chunk_census.h"
#include "engine/formats/readers/hdf5/dataset.h"
#include "engine/formats/readers/hdf5/hdf5_formats.h"
#include "engine/formats/readers/limits.h"
#include "engine/formats/readers/read_failure.h"
#include "engine/formats/readers/text/file_names.h"
#include "engine/formats/readers/text/json.h"
#include "engine/formats/readers/text/plain_text.h"
#include "engine/formats/readers/text/units.h"

#include <fmt/ranges.h>

namespace apr::readers {
using hdf5::call;
using hdf5::Handle;
using hdf5::own;
namespace {

struct Candidate {
    std::string path;
    Index shape;
    ElementType type;
};

/// Luxendo keeps the levels of a pyramid beside the image, as Data_2_2_2 and so on.
bool isLuxendoLevel(hid_t file, const std::string& path) {
    const std::size_t name = path.rfind("/Data_");
    return name != std::string::npos &&
           path.find_first_not_of("_0123456789", name + 5) == std::string::npos &&
           std::ranges::count(path.substr(name), '_') == 3 && hdf5::exists(file, path.substr(1, name + 4));
}

/// The datasets of numbers. Lists and tables count only if there is nothing with two axes.
std::vector<Candidate> listCandidates(hid_t file) {
    std::vector<std::string> paths;
    const H5L_iterate2_t collect = [](hid_t, const char* name, const H5L_info2_t*, void* list) {
        auto& found = *static_cast<std::vector<std::string>*>(list);
        found.push_back(std::string("/") + name);
        return found.size() > limits::series ? 1 : 0;
    };
    if (call(H5Lvisit2, file, H5_INDEX_NAME, H5_ITER_INC, collect, &paths) > 0) {
        fail("it holds more than {} objects: name the dataset, as in FILE.h5:/dataset", limits::series);
    }
    std::ranges::sort(paths, naturallyBefore);
    std::vector<Candidate> candidates;
    for (const std::string& path : paths) {
        // Groups and links that lead nowhere do not open.
        const Handle dataset(H5Dopen2(file, path.c_str(), H5P_DEFAULT));
        if (const auto type = dataset >= 0 ? elementTypeOf(dataset) : std::nullopt;
            type && product(shapeOf(dataset)) > 0 && !isLuxendoLevel(file, path)) {
            candidates.push_back({path, shapeOf(dataset), *type});
        }
    }
    const bool anyImage =
        std::ranges::any_of(candidates, [](const Candidate& each) { return each.shape.size() > 1; });
    std::erase_if(candidates,
                  [&](const Candidate& each) { return each.shape.size() < (anyImage ? 2U : 1U); });
    return candidates;
}

/// Prefers the dataset with the most voxels, then one that is not named like a result, then the narrowest
/// type.
std::size_t likeliestImage(const std::vector<Candidate>& candidates) {
    const auto rank = [](const Candidate& each) {
        const std::string name = lowerCase(each.path);
        const bool derived =
            std::ranges::any_of(std::array{"label", "mask", "seg", "pred", "truth"},
                                [&](const char* word) { return name.find(word) != std::string::npos; });
        return std::tuple(product(each.shape), !derived, name.find("raw") != std::string::npos,
                          -each.type.bytes);
    };
    return std::ranges::max_element(candidates, {}, rank) - candidates.begin();
}

std::size_t findNamed(hid_t file, std::vector<Candidate>& candidates, const std::string& name) {
    const std::string path = fmt::format("/{}", fmt::join(splitText(name, "/"), "/"));
    if (const auto found = std::ranges::find(candidates, path, &Candidate::path); found != candidates.end()) {
        return found - candidates.begin();
    }
    const Handle dataset(H5Dopen2(file, path.c_str(), H5P_DEFAULT));
    if (dataset < 0) {
        std::vector<std::string> paths;
        std::ranges::transform(candidates, std::back_inserter(paths), &Candidate::path);
        fail("it has no dataset {}; its images are {}", path, paths.empty() ? "none" : listSome(paths));
    }
    candidates.push_back({path, shapeOf(dataset), elementTypeOf(dataset).value_or(ElementType())});
    return candidates.size() - 1;
}

std::vector<Candidate> listIfFew(hid_t file) {
    try {
        return listCandidates(file);
    } catch (const ReadFailure&) {
        return {};
    }
}

void readAxes(StoredImage& image, const Dataset& dataset) {
    std::string letters;
    std::string origin = "axistags attribute";
    if (const auto tags = hdf5::readText(dataset.handle(), "axistags")) {
        const Json json = parseJson(*tags, origin);
        for (const Json& axis : member(json, "axes")) {
            const std::string key = abbreviateAxes(textOf(member(axis, "key")));
            letters += key.size() == 1 ? key : "?";
        }
    }
    for (const char* name : {"axes", "DIMENSION_LABELS"}) {
        if (const auto text = letters.empty() ? hdf5::readText(dataset.handle(), name) : std::nullopt) {
            letters = abbreviateAxes(*text);
            origin = std::string(name) + " attribute";
        }
    }
    image.nameAxes(letters, dataset.shape(), origin);
}

/// element_size_um gives z, y and x, or y and x; some writers give a value for every axis.
void readVoxelSize(StoredImage& image, const std::vector<double>& sizes) {
    const bool everyAxis = sizes.size() > 3 && sizes.size() == image.axes.size();
    for (std::size_t i = 0; i < sizes.size() && (everyAxis || sizes.size() <= 3); ++i) {
        const std::size_t axis =
            everyAxis ? std::string_view("ZYX").find(image.axes[i].letter) : 3 - sizes.size() + i;
        if (axis < 3) {
            image.description.voxelSizeUm[axis] = toVoxelSize(sizes[i], "um");
        }
    }
    image.description.voxelSizeOrigin = "element_size_um attribute";
}

/// Luxendo describes its dataset Data in JSON, in the dataset "metadata" beside it.
void readLuxendoMetadata(SourceDescription& description, hid_t file, const std::string& group) {
    std::string text;
    try {
        text = hdf5::readTextDataset(file, group + "/metadata");
    } catch (const hdf5::Failure&) {
        return;
    }
    if (text.find("processingInformation") == std::string::npos) {
        return;
    }
    const Json json = parseJson(trimmed(text), "Luxendo metadata");
    const Json& facts = member(json, "processingInformation");
    const auto size = [&](const char* key) {
        return toVoxelSize(numberOf(member(member(facts, "voxel_size_um"), key)), "um");
    };
    description.format = "Luxendo HDF5";
    description.voxelSizeUm = {size("depth"), size("height"), size("width")};
    description.voxelSizeOrigin = "Luxendo metadata";
    description.metadata.push_back({"luxendo_metadata", std::move(text)});
    if (const std::string version = textOf(member(facts, "version"));
        !version.empty() && !version.starts_with("1.")) {
        description.notes.push_back(unknownVersionNote("Luxendo HDF5", version));
    }
}

void findUnwrittenPlanes(StoredImage& image, const Dataset& dataset, const SourceOptions& options) {
    if (const std::int64_t unmapped = unmappedElements(dataset.handle()); unmapped > 0 && !options.sparse) {
        throw ReadFailure(fmt::format("it is a virtual dataset, and {} of its {} voxels have no source",
                                      unmapped, product(dataset.shape())),
                          Remedy::AcceptSparse);
    }
    if (const ChunkCensus census = dataset.census(); census.stored.empty()) {
        image.description.notes.emplace_back("No data was ever written to this dataset, so it is blank.");
    } else {
        accountForAbsentChunks(image, census, {.storesEmptyEnd = !dataset.hasOwnFillValue()}, options);
    }
}

StoredImage openDataset(const OpenRequest& request, hid_t file, const std::string& name) {
    std::vector<Candidate> candidates = name.empty() ? listCandidates(file) : listIfFew(file);
    if (candidates.empty() && name.empty()) {
        fail("it is an HDF5 file that holds no image");
    }
    const int chosen = name.empty() || request.options.series
                           ? request.series(candidates.size(), likeliestImage(candidates))
                           : static_cast<int>(findNamed(file, candidates, name));
    const std::string& path = candidates[chosen].path;
    const std::vector<std::string_view> steps = splitText(path, "/");
    const bool unsignedBits =
        steps.size() == 4 && steps[3] == "cells" && holdsUnsignedBits(file, std::string(steps[1]));
    const auto dataset = std::make_shared<Dataset>(own(H5Dopen2, file, path.c_str(), H5P_DEFAULT),
                                                   request.cache, 0, unsignedBits);
    StoredImage image;
    image.array = dataset;
    image.type = dataset->type();
    SourceDescription& description = image.description;
    description.format = "HDF5";
    description.typeOrigin = unsignedBits ? "BigDataViewer's convention" : "HDF5 dataset";
    description.files = filesOf(dataset->handle());
    description.files.push_back(request.path);
    description.seriesIndex = chosen;
    description.series.clear();
    for (const Candidate& each : candidates) {
        description.series.push_back({each.path, lengthsText(each.shape) + ", " + each.type.name()});
    }
    readAxes(image, *dataset);
    requireSupportedSize(image.axes);
    readVoxelSize(image, hdf5::readNumbers(dataset->handle(), "element_size_um"));
    findUnwrittenPlanes(image, *dataset, request.options);
    const std::string group = path.substr(0, std::max<std::size_t>(1, path.rfind('/')));
    if (path.ends_with("/Data")) {
        readLuxendoMetadata(description, file, group);
    }
    std::string attributes = attributesAsText(file, "/");
    attributes += (group == "/" ? "" : attributesAsText(file, group)) + attributesAsText(file, path);
    description.metadata.push_back({"hdf5_attributes", std::move(attributes)});
    return image;
}

} // namespace

bool isHdf5Signature(std::string_view head) {
    for (std::size_t at = 0; at < head.size(); at = std::max<std::size_t>(512, 2 * at)) {
        if (head.substr(at).starts_with("\x89HDF\r\n\x1A\n")) {
            return true;
        }
    }
    return false;
}

std::string attributesAsText(hid_t file, const std::string& path) {
    const Handle object = own(H5Oopen, file, path.c_str(), H5P_DEFAULT);
    std::vector<std::string> names;
    const H5A_operator2_t collect = [](hid_t, const char* name, const H5A_info_t*, void* list) {
        static_cast<std::vector<std::string>*>(list)->emplace_back(name);
        return 0;
    };
    call(H5Aiterate2, object, H5_INDEX_NAME, H5_ITER_INC, nullptr, collect, &names);
    std::string text = names.empty() ? "" : "[" + path + "]\n";
    for (const std::string& name : names) {
        const std::optional<std::string> value = hdf5::readText(object, name);
        text += name + " = " +
                (value ? *value : fmt::to_string(fmt::join(hdf5::readNumbers(object, name), ", "))) + '\n';
    }
    return text;
}

StoredImage openHdf5(const OpenRequest& request, const std::string& dataset) {
    const Handle file = hdf5::openFile(request.path);
    if (hdf5::exists(file, "ParticleRepr")) {
        fail("it is an APR file already, not an image");
    }
    if (dataset.empty() && hdf5::exists(file, "DataSet/ResolutionLevel 0")) {
        return openImaris(request);
    }
    if (dataset.empty() && hdf5::exists(file, "s00/resolutions")) {
        OpenRequest xml = request;
        if (std::filesystem::exists(xml.path.replace_extension(".xml"))) {
            return openBigDataViewer(xml);
        }
    }
    StoredImage image = openDataset(request, file, dataset);
    if (const auto version = hdf5::readText(file, "ImarisVersion"); version && dataset.empty()) {
        image.description.notes.push_back(unknownVersionNote("Imaris", *version));
    }
    return image;
}

} // namespace apr::readers
