#include "tests/engine/formats/readers/examples.h"

#include "engine/formats/hdf5/objects.h"

#include <fmt/format.h>

namespace apr::test {
namespace {

using hdf5::call;

/// Makes the groups on the way.
hdf5::Handle groupAt(hid_t file, const std::string& path) {
    const hdf5::Handle links = hdf5::own(H5Pcreate, H5P_LINK_CREATE);
    call(H5Pset_create_intermediate_group, links, 1);
    return hdf5::own(H5Gcreate2, file, path.c_str(), links, H5P_DEFAULT, H5P_DEFAULT);
}

void writeVolume(hid_t group, const std::string& name, Place place, Place size, bool asBigDataViewer) {
    const hdf5::Handle properties = hdf5::datasetProperties();
    call(H5Pset_chunk, properties, 3, std::array<hsize_t, 3>{2, 4, 4}.data());
    if (asBigDataViewer) {
        call(H5Pset_scaleoffset, properties, H5Z_SO_INT, H5Z_SO_INT_MINBITS_DEFAULT);
    }
    call(H5Pset_deflate, properties, 1);
    std::string voxels;
    for (place.z = 0; place.z < size.z; ++place.z) {
        voxels += planeBytes(place, size.y, size.x);
    }
    const hid_t type = asBigDataViewer ? H5T_STD_I16LE : H5T_STD_U16LE;
    const std::array extent{hsize_t(size.z), hsize_t(size.y), hsize_t(size.x)};
    call(H5Dwrite, hdf5::createDataset(group, name, type, extent, properties), type, H5S_ALL, H5S_ALL,
         H5P_DEFAULT, voxels.data());
}

void writeTexts(hid_t group, const std::map<std::string, std::string>& texts) {
    for (const auto& [name, text] : texts) {
        hdf5::writeText(group, name, text);
    }
}

} // namespace

Path writeImaris(const Path& folder) {
    const hdf5::Handle file = hdf5::createFile(folder / "embryo.ims");
    for (const Place& place : placesInOrder("TC", exampleExtent)) {
        const auto group =
            groupAt(file, fmt::format("DataSet/ResolutionLevel 0/TimePoint {}/Channel {}", place.t, place.c));
        writeTexts(group, {{"ImageSizeZ", "4"}, {"ImageSizeY", "6"}, {"ImageSizeX", "9"}});
        writeVolume(group, "Data", place, {1, 1, 6, 8, 12}, false);
    }
    writeTexts(groupAt(file, "DataSetInfo/Image"), {{"Unit", "nm"},
                                                    {"ExtMin0", "1000"},
                                                    {"ExtMax0", "5500"},
                                                    {"ExtMin1", "0"},
                                                    {"ExtMax1", "1500"},
                                                    {"ExtMin2", "0"},
                                                    {"ExtMax2", "8000"}});
    writeTexts(groupAt(file, "DataSetInfo/Channel 1"),
               {{"Name", "GFP"}, {"Color", "0.000 1.000 0.000"}, {"ColorRange", "12.500 3000.000"}});
    writeTexts(groupAt(file, "DataSetInfo/TimeInfo"),
               {{"TimePoint1", "2024-02-29 23:59:00.000"}, {"TimePoint2", "2024-03-01 00:00:30.000"}});
    return folder / "embryo.ims";
}

Path writeBigDataViewer(const Path& folder) {
    const hdf5::Handle file = hdf5::createFile(folder / "views.h5");
    std::string setups;
    for (const Place& place : placesInOrder("TC", exampleExtent)) {
        writeVolume(groupAt(file, fmt::format("t{:05}/s{:02}/0", 5 + 2 * place.t, place.c)), "cells", place,
                    exampleExtent, true);
        if (place.t == 0) {
            groupAt(file, fmt::format("s{:02}/resolutions", place.c));
            setups += fmt::format(
                "<ViewSetup><id>{0}</id><size>9 6 4</size><voxelSize><unit>µm</unit><size>0.5 0.25 2</size>"
                "</voxelSize><attributes><channel>{0}</channel></attributes></ViewSetup>",
                place.c);
        }
    }
    return writeFile(
        folder / "views.xml",
        R"(<SpimData><SequenceDescription><ImageLoader format="bdv.hdf5"><hdf5>views.h5</hdf5></ImageLoader>)"
        "<ViewSetups>" +
            setups +
            R"(</ViewSetups><Timepoints type="pattern"><integerpattern>5-7:2)"
            "</integerpattern></Timepoints></SequenceDescription></SpimData>");
}

} // namespace apr::test
