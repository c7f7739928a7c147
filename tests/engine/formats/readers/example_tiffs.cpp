#include "tests/engine/formats/readers/examples.h"

#include <fmt/format.h>

namespace apr::test {
namespace {

constexpr std::uint16_t descriptionTag = 270;

/// Pixels of 0.5 by 0.25 in a unit of which there are `perUnit` µm.
Tags resolutionTags(std::uint32_t perUnit, std::uint32_t unitCode) {
    return {{282, fractionTag(2 * perUnit, 1)}, {283, fractionTag(4 * perUnit, 1)}, {296, longTag(unitCode)}};
}

std::string omeXml(const std::string& uuid, const std::string& body) {
    return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?><OME UUID="urn:uuid:{}">{}</OME>)", uuid,
                       body);
}

std::string omeImage(const std::string& order, const std::string& tiffData) {
    return fmt::format(
        R"(<Image Name="cells"><Pixels DimensionOrder="XY{}" Type="uint16" SizeX="9" SizeY="6" SizeZ="4" SizeC="3" )"
        R"(SizeT="2" PhysicalSizeX="500" PhysicalSizeXUnit="nm" PhysicalSizeY="0.25" PhysicalSizeZ="0.002" )"
        R"(PhysicalSizeZUnit="mm" TimeIncrement="1.5" TimeIncrementUnit="min">)"
        R"(<Channel Name="&lt;b&gt;DAPI" Color="65535"/><Channel Name="GFP" Color="-16776961"/><Channel/>{})"
        R"(<Plane TheZ="0" TheC="0" TheT="0" PositionX="-1" PositionXUnit="mm" PositionY="20"/></Pixels></Image>)",
        order, tiffData);
}

} // namespace

Path writeImageJ(const Path& folder, bool oneDirectory) {
    Tags tags = resolutionTags(1, 1);
    tags[descriptionTag] =
        textTag("ImageJ=1.54f\nimages=24\nchannels=3\nslices=4\nframes=2\nhyperstack=true\n"
                "unit=\\u00B5m\nzunit=nm\nspacing=2000\nfinterval=90\n");
    const std::string header = "JIJIofni" + bytesOf(1) + "gnar" + bytesOf(1) + "stul" + bytesOf(1);
    tags[50838] = {4, 4, bytesOf(28, 4, 32, 768)};
    tags[50839] = {1, 832,
                   header + bytesOf(u'é', u'細', 10.0, 170.5, 0.0, 65535.0) + std::string(256, '\xFF') +
                       std::string(512, '\0')};
    const std::vector<Place> places = placesInOrder("TZC", exampleExtent);
    if (!oneDirectory) {
        return writeFile(folder / "hyperstack.tif", tiffOf(places, tags));
    }
    constexpr std::uint32_t dataOffset = 1300;
    TiffBuilder tiff;
    tiff.addDirectory(dataOffset, tags);
    tiff.append(std::string(dataOffset - tiff.bytes().size(), '\0'));
    for (const Place& place : places) {
        tiff.append(planeBytes(place));
    }
    return writeFile(folder / "large.tif", tiff.bytes());
}

Path writeShaped(const Path& folder) {
    Tags tags = resolutionTags(10'000, 3);
    tags[descriptionTag] =
        textTag(R"({"shape": [3, 4, 2, 6, 9], "axes": "CZTYX", "spacing": 2, "unit": "um"})");
    return writeFile(folder / "shaped.tif", tiffOf(placesInOrder("CZT", exampleExtent), tags));
}

Path writeOmeTiff(const Path& folder, const std::string& order) {
    const std::string xml = omeXml("a", omeImage(order, R"(<TiffData IFD="0" PlaneCount="24"/>)"));
    return writeFile(folder / "cells.ome.tif",
                     tiffOf(placesInOrder({order.rbegin(), order.rend()}, exampleExtent),
                            {{descriptionTag, textTag(xml)}}));
}

Path writeOmeSet(const Path& folder, const std::string& master) {
    std::string tiffData;
    for (const Place& place : placesInOrder("CTZ", exampleExtent)) {
        tiffData += fmt::format(R"(<TiffData FirstC="{0}" FirstT="{1}" FirstZ="{2}" IFD="{3}">)"
                                R"(<UUID FileName="c{0}.ome.tif">urn:uuid:c{0}.ome.tif</UUID></TiffData>)",
                                place.c, place.t, place.z, place.t * exampleExtent.z + place.z);
    }
    const std::string whole = omeXml(master, omeImage("CZT", tiffData));
    writeFile(folder / master, whole);
    for (int channel = 0; channel < exampleExtent.c; ++channel) {
        const std::string name = fmt::format("c{}.ome.tif", channel);
        const std::string link =
            omeXml(name, fmt::format(R"(<BinaryOnly MetadataFile="{0}" UUID="urn:uuid:{0}"/>)", master));
        std::vector<Place> places = placesInOrder("TZ", exampleExtent);
        for (Place& place : places) {
            place.c = channel;
        }
        writeFile(folder / name, tiffOf(places, {{descriptionTag, textTag(name == master ? whole : link)}}));
    }
    return folder / master;
}

Path writeMicroManager(const Path& folder, int planes) {
    const std::string summary =
        R"({"Frames": 2, "Channels": 3, "Slices": 4, "z-step_um": -2, "ChNames": ["a", "b", "c"]})";
    const std::vector<Place> places = placesInOrder("TZC", exampleExtent);
    constexpr int planesPerFile = 15;
    for (int first = 0; first < planes; first += planesPerFile) {
        TiffBuilder tiff;
        tiff.append(
            bytesOf(54773648, 0, 483765892, 0, 99384722, 0, 2355492, static_cast<int>(summary.size())) +
            summary);
        for (int i = first; i < std::min(planes, first + planesPerFile); ++i) {
            const std::string plane = fmt::format(
                R"({{"FrameIndex": {}, "ChannelIndex": "{}", "SliceIndex": {}, "PixelSizeUm": 0.5}})",
                places[i].t, places[i].c, places[i].z);
            tiff.addPage(places[i], {{51123, textTag(plane)}});
        }
        writeFile(folder / (first == 0 ? "a_MMStack_Pos0.ome.tif" : "a_MMStack_Pos0_1.ome.tif"),
                  tiff.bytes());
    }
    return folder / "a_MMStack_Pos0.ome.tif";
}

Path writeNdTiff(const Path& folder) {
    const auto counted = [](const std::string& text) {
        return bytesOf(static_cast<int>(text.size())) + text;
    };
    const std::string name = "a_NDTiffStack.tif";
    TiffBuilder tiff;
    tiff.append(bytesOf(483729, 3, 3, 2355492) + counted("{}"));
    std::string index;
    const auto add = [&](Place place, Place pixels) {
        const std::uint32_t offset = tiff.append(planeBytes(pixels));
        tiff.addDirectory(offset, {{51123, textTag("{}")}});
        index += counted(fmt::format(R"({{"time": {}, "channel": "{}", "z": {}}})", place.t, "zyx"[place.c],
                                     place.z + 5)) +
                 counted(name) + bytesOf(offset) + std::string(28, '\0');
    };
    add({}, {1, 1, 1});
    for (const Place& place : placesInOrder("TZC", exampleExtent)) {
        add(place, place);
    }
    writeFile(folder / "NDTiff.index", index + std::string(100, '\0'));
    return writeFile(folder / name, tiff.bytes());
}

Path writeScanImage(const Path& folder) {
    Tags tags = resolutionTags(10'000, 3);
    tags[305] = textTag(
        "SI.VERSION_MAJOR = 2020\nSI.hChannels.channelName = {'one' 'two' 'three' 'four'}\n"
        "SI.hChannels.channelSave = [1;2;4]\nSI.hFastZ.enable = true\nSI.hStackManager.enable = true\n"
        "SI.hStackManager.actualNumSlices = 4\nSI.hStackManager.actualStackZStepSize = 2\n"
        "SI.hStackManager.numFramesPerVolume = 4\nSI.hStackManager.numFramesPerVolumeWithFlyback = 5\n");
    Place withFlyback = exampleExtent;
    ++withFlyback.z;
    return writeFile(folder / "scan.tif", tiffOf(placesInOrder("TZC", withFlyback), tags));
}

Path writeLsm(const Path& folder) {
    TiffBuilder tiff;
    const std::string name = bytesOf(4) + "Ch1" + '\0';
    const std::uint32_t colours =
        tiff.append(bytesOf(60, 3, 3, 24, 36, 0, 0x0000FF, 0x00FF00, 0xFF0000) + name + name + name);
    std::string info =
        bytesOf(0x0400494C, 120, 9, 6, 4, 3, 2, 2, 3, 2, 0.5e-6, 0.25e-6, 2e-6, 0.0, 0.0, 0.0, 6);
    info.resize(108);
    info += bytesOf(colours, 90.0);
    for (Place place : placesInOrder("TZ", exampleExtent)) {
        std::string offsets;
        for (place.c = 0; place.c < exampleExtent.c; ++place.c) {
            offsets += bytesOf(tiff.append(planeBytes(place)));
        }
        tiff.addDirectory(0, {{273, {4, 3, offsets}},
                              {277, longTag(3)},
                              {279, {4, 3, bytesOf(108, 108, 108)}},
                              {284, longTag(2)},
                              {34412, {1, 120, info}}});
        tiff.addPage({}, {{254, longTag(1)}}, 2, 3);
    }
    return writeFile(folder / "confocal.lsm", tiff.bytes());
}

Path writeMetaMorph(const Path& folder, std::uint32_t zDistance) {
    TiffBuilder tiff;
    const std::uint32_t sizeX = tiff.append(bytesOf(1, 2));
    const std::uint32_t sizeY = tiff.append(bytesOf(1, 4));
    const std::uint32_t unit = tiff.append(bytesOf(3) + "um" + '\0');
    const std::vector<Place> places = placesInOrder(zDistance > 0 ? "Z" : "T", exampleExtent);
    std::string planes;
    std::string table;
    for (const Place& place : places) {
        planes += planeBytes(place);
        table += bytesOf(zDistance, 1, 2460000, 90'000 * place.t, 0, 0);
    }
    tiff.addDirectory(tiff.append(planes), {{33628, {4, 4, bytesOf(3, 1, 4, sizeX, 5, sizeY, 6, unit)}},
                                            {33629, {5, static_cast<std::uint32_t>(places.size()), table}}});
    return writeFile(folder / "stack.stk", tiff.bytes());
}

} // namespace apr::test
