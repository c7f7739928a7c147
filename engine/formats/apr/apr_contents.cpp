#include "engine/formats/apr/apr_contents.h"

#include "engine/formats/apr/apr_file_error.h"
#include "engine/formats/apr/layout.h"
#include "engine/formats/hdf5/objects.h"

#include <map>
#include <set>

namespace apr {
namespace {

/// Full group names by time point.
using GroupSeries = std::map<std::uint64_t, std::string>;

/// A group's name is that of its series with the time point appended, unless that is 0.
std::map<std::string, GroupSeries> findSeries(hid_t file, const std::string& fileName) {
    std::map<std::string, GroupSeries> series;
    const hdf5::Handle root = hdf5::own(H5Gopen2, file, layout::rootGroup, H5P_DEFAULT);
    for (const std::string& name : hdf5::memberNames(root)) {
        const hdf5::Handle group = hdf5::own(H5Gopen2, root, name.c_str(), H5P_DEFAULT);
        if (!hdf5::exists(group, layout::columnsDataset) && hdf5::exists(group, "map_level")) {
            throw AprFileError(fileName + " has the old map layout of LibAPR 1; open it in pyapr and save it "
                                          "again to upgrade it");
        }
        const std::uint64_t time = hdf5::readUnsigned(group, "time_steps");
        const std::string suffix = std::to_string(time);
        const bool numbered = time > 0 && name.ends_with(suffix);
        series[name.substr(0, name.size() - (numbered ? suffix.size() : 0))][time] =
            layout::rootGroup + ("/" + name);
    }
    return series;
}

/// Ours first, and "particles_c2" before "particles_c10".
std::vector<std::string> valueDatasets(hid_t file, const std::string& group) {
    std::vector<std::string> names = hdf5::memberNames(hdf5::own(H5Gopen2, file, group.c_str(), H5P_DEFAULT));
    std::erase_if(names, [](const std::string& name) {
        return name == layout::columnsDataset || name == layout::rowEndsDataset ||
               name == layout::treeGroup || name.starts_with("map_");
    });
    const auto order = [](const std::string& name) {
        const std::string stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
        return std::tuple(!name.starts_with(layout::valuesDataset(0)), stem, name.size(), name);
    };
    std::ranges::sort(names, {}, order);
    return names;
}

VoxelType storedType(hid_t file, const StoredChannel& channel) {
    const std::string path = channel.groups.front() + "/" + channel.dataset;
    const hdf5::Handle type = hdf5::own(H5Dget_type, hdf5::own(H5Dopen2, file, path.c_str(), H5P_DEFAULT));
    if (H5Tget_class(type) != H5T_INTEGER || H5Tget_sign(type) != H5T_SGN_NONE || H5Tget_size(type) > 2) {
        return VoxelType::Float32;
    }
    return H5Tget_size(type) == 1 ? VoxelType::UInt8 : VoxelType::UInt16;
}

} // namespace

AprContents findContents(hid_t file, const std::string& fileName) {
    if (!hdf5::exists(file, layout::rootGroup)) {
        throw AprFileError(fileName + " is an HDF5 file but not an .apr file");
    }
    AprContents contents;
    const auto byName = findSeries(file, fileName);
    std::vector<std::pair<std::string, GroupSeries>> allSeries(byName.begin(), byName.end());
    std::ranges::stable_partition(allSeries, [](const auto& series) { return series.first == "t"; });
    for (const auto& [name, series] : allSeries) {
        std::vector<std::string> groups;
        for (const auto& entry : series) {
            groups.push_back(entry.second);
        }
        if (!contents.channels.empty() && groups.size() != contents.channels.front().groups.size()) {
            contents.notes.push_back("Skipped " + groups.front() +
                                     ", which has another number of time points.");
            continue;
        }
        for (const std::string& dataset : valueDatasets(file, groups.front())) {
            contents.channels.push_back(
                {groups, dataset, allSeries.size() > 1 ? name + "/" + dataset : dataset});
        }
    }
    if (contents.channels.empty()) {
        throw AprFileError(fileName + " holds no particle values");
    }
    std::set<VoxelType> types;
    for (const StoredChannel& channel : contents.channels) {
        types.insert(storedType(file, channel));
    }
    contents.type = types.size() == 1 ? *types.begin() : VoxelType::Float32;
    return contents;
}

} // namespace apr
