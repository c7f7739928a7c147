#pragma once

#include "tests/engine/formats/readers/tiff_builder.h"

#include <fmt/format.h>

#include <fstream>
#include <random>

// Its users link apr_reader_examples.
namespace apr::test {

struct Plate {
    int positions = 1;
    int channels = 1;
    int timePoints = 1;
    int depth = 2;
    int side = 32;
    /// The file holds only this position's planes, and the XML names NAME0.ome.tif and so on for all.
    std::optional<int> ownPosition = {};
    std::string setName = {};
};

inline std::string plateXml(const Plate& plate) {
    std::string xml = R"(<OME><Instrument ID="Instrument:0"><Objective Model="Apo 60x"/></Instrument>)";
    const int planes = plate.timePoints * plate.channels * plate.depth;
    for (int position = 0; position < plate.positions; ++position) {
        xml += fmt::format(
            R"(<Image ID="Image:{0}" Name="well/A{0}"><Pixels DimensionOrder="XYZCT" Type="uint16" )"
            R"(SizeX="{1}" SizeY="{1}" SizeZ="{2}" SizeC="{3}" SizeT="{4}">)",
            position, plate.side, plate.depth, plate.channels, plate.timePoints);
        xml += plate.ownPosition
                   ? fmt::format(
                         R"(<TiffData IFD="0" PlaneCount="{}"><UUID FileName="{}{}.ome.tif"/></TiffData>)",
                         planes, plate.setName, position)
                   : fmt::format(R"(<TiffData IFD="{}" PlaneCount="{}"/>)", position * planes, planes);
        for (int plane = 0; plane < planes; ++plane) {
            const int time = plane / plate.depth / plate.channels;
            xml += fmt::format(R"(<Plane TheZ="{}" TheC="{}" TheT="{}" DeltaT="{}" PositionX="{}"/>)",
                               plane % plate.depth, plane / plate.depth % plate.channels, time, 60 * time,
                               position);
        }
        xml += "</Pixels></Image>";
    }
    return xml + "</OME>";
}

/// An OME-TIFF with an element for each plane. Every plane has noise and a bright square of its own.
inline std::filesystem::path writePlate(const std::filesystem::path& file, const Plate& plate) {
    std::mt19937 random(plate.ownPosition.value_or(0));
    TiffBuilder tiff;
    const int planes =
        (plate.ownPosition ? 1 : plate.positions) * plate.timePoints * plate.channels * plate.depth;
    for (int plane = 0; plane < planes; ++plane) {
        std::string voxels;
        const auto corner = static_cast<int>(random() % (plate.side - 4));
        for (int at = 0; at < plate.side * plate.side; ++at) {
            const auto isInside = [&](int place) { return place >= corner && place < corner + 4; };
            const bool isBright = isInside(at / plate.side) && isInside(at % plate.side);
            voxels += bytesOf(static_cast<std::uint16_t>((isBright ? 900 : 100) + random() % 20));
        }
        tiff.addDirectory(tiff.append(voxels), plane == 0 ? Tags{{270, textTag(plateXml(plate))}} : Tags(),
                          plate.side, plate.side);
    }
    std::ofstream(file, std::ios::binary) << tiff.bytes();
    return file;
}

} // namespace apr::test
