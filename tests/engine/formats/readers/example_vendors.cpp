#include "tests/engine/formats/readers/vendor_examples.h"

#include <fmt/ranges.h>
#include <libdeflate.h>
#include <zstd.h>

#include <algorithm>

namespace apr::test {
namespace {

std::string padded(std::string bytes, std::size_t size) {
    bytes.resize(std::max(size, bytes.size()));
    return bytes;
}

std::string backwards(const std::string& bytes) {
    return {bytes.rbegin(), bytes.rend()};
}

/// From ASCII.
std::string utf16(const std::string& text) {
    std::string wide;
    for (const char letter : text) {
        wide.append({letter, '\0'});
    }
    return wide;
}

Values patternPlus(int amount) {
    return [amount](Place place) { return patternAt(place) + amount; };
}

int& along(Place& place, char letter) {
    return *std::array{&place.t, &place.c, &place.z, &place.y,
                       &place.x}[std::string_view("TCZYX").find(letter)];
}

std::string deflateWith(decltype(libdeflate_zlib_compress) compress, const std::string& bytes) {
    std::string encoded(bytes.size() + 100, '\0');
    libdeflate_compressor* compressor = libdeflate_alloc_compressor(1);
    encoded.resize(compress(compressor, bytes.data(), bytes.size(), encoded.data(), encoded.size()));
    libdeflate_free_compressor(compressor);
    return encoded;
}

std::string cziSegment(const std::string& name, const std::string& data) {
    const std::uint64_t allocated = roundUp<std::size_t>(data.size(), 32);
    return padded(name, 16) + bytesOf(allocated, std::uint64_t{data.size()}) + padded(data, allocated);
}

std::string cziEntry(const CziSubblock& subblock, std::uint64_t offset) {
    const Pixels& pixels = subblock.pixels;
    std::map<char, int> indices = subblock.indices;
    indices.insert({{'T', pixels.corner.t},
                    {'C', pixels.corner.c},
                    {'Z', pixels.corner.z},
                    {'Y', pixels.corner.y - 3},
                    {'X', pixels.corner.x - 500}});
    const int type = pixels.bytes / 2 + (pixels.colours == 3 ? 3 : 0);
    std::string entry = padded("DV" + bytesOf(type, offset, subblock.part, subblock.compression), 28) +
                        bytesOf(int(indices.size()));
    for (const auto& [letter, start] : indices) {
        const int size = letter == 'X' ? pixels.columns : letter == 'Y' ? pixels.rows : 1;
        entry += bytesOf(int{letter}, start, size > 1 ? size * subblock.scale : 1, 0.0F, size);
    }
    return entry;
}

std::string cziPixels(const CziSubblock& subblock) {
    const std::string packed = subblock.pixels.packed();
    if (subblock.compression == 6) {
        std::array<std::string, 2> halves;
        for (std::size_t i = 0; i < packed.size(); ++i) {
            halves[i % 2] += packed[i];
        }
        return "\3\1\1" + zstdOf(halves[0] + halves[1]);
    }
    return subblock.compression == 4   ? jpegXrOf(subblock.pixels)
           : subblock.compression == 5 ? zstdOf(packed)
                                       : packed;
}

const std::string cziXml = R"(<ImageDocument><Metadata><Information><Image><Dimensions>
<Channels><Channel Name="DAPI"><Color>#FF0000FF</Color></Channel><Channel Name="GFP"/><Channel/></Channels>
<S><Scenes><Scene Index="1" Name="B2"><CenterPosition>70,80</CenterPosition></Scene></Scenes></S>
</Dimensions></Image></Information><Scaling><Items><Distance Id="X"><Value>5E-07</Value></Distance>
<Distance Id="Y"><Value>2.5e-7</Value></Distance><Distance Id="Z"><Value>2e-6</Value></Distance></Items></Scaling>
<DisplaySetting><Channels><Channel/><Channel><Color>#00FF00</Color><High>0.059830624856946672</High></Channel></Channels></DisplaySetting>
</Metadata></ImageDocument>)";

/// One of ND2's settings, in the form of either version.
class Nd2Settings {
public:
    explicit Nd2Settings(int version) : m_isXml(version == 2) {}

    [[nodiscard]] std::string item(const std::string& name, int value) const {
        return scalar(name, 3, bytesOf(value), value);
    }
    [[nodiscard]] std::string item(const std::string& name, double value) const {
        return scalar(name, 6, bytesOf(value), value);
    }
    [[nodiscard]] std::string item(const std::string& name, const char* text) const {
        return scalar(name, 8, utf16(text) + '\0' + '\0', text);
    }
    /// The second of three is off.
    [[nodiscard]] std::string flags(const std::string& name) const {
        return m_isXml ? group(name, {item("_00", "true"), item("_01", "false"), item("_02", "true")})
                       : head(name, 9) + bytesOf(std::uint64_t{3}, true, false, true);
    }
    [[nodiscard]] std::string group(const std::string& name, const std::vector<std::string>& items) const {
        const std::string contents = fmt::to_string(fmt::join(items, ""));
        if (m_isXml) {
            return fmt::format("<{0}>{1}</{0}>", name.empty() ? "no_name" : name, contents);
        }
        const std::string start = head(name, 11) + bytesOf(int(items.size()));
        return start + bytesOf(std::uint64_t{start.size() + 8 + contents.size()}) + contents +
               std::string(8 * items.size(), '\0');
    }
    [[nodiscard]] std::string chunk(const std::string& name, const std::vector<std::string>& items) const {
        return m_isXml ? "<?xml version=\"1.0\"?>" + group("variant", {group("", items)})
                       : group(name, items);
    }

private:
    static std::string head(const std::string& name, char type) {
        return bytesOf(type, char(name.size() + 1)) + utf16(name + '\0');
    }
    template <class Value>
    [[nodiscard]] std::string scalar(const std::string& name, char type, const std::string& bytes,
                                     Value value) const {
        return m_isXml ? fmt::format("<{} value=\"{}\"/>", name, value) : head(name, type) + bytes;
    }

    bool m_isXml;
};

std::string nd2Experiment(const Nd2Plan& plan) {
    const Nd2Settings s(plan.version);
    const auto next = [&](const std::vector<std::string>& loop) {
        return s.group("ppNextLevelEx", {s.group("", loop)});
    };
    const auto list = [&](const char* name, double first) {
        return s.group(name, {s.item("_00", first), s.item("_01", first + 1), s.item("_02", first + 2)});
    };
    const auto point = [&](double i) {
        return s.group(
            "", {s.item("dPosX", 10 + i), s.item("dPosY", 20 + i), s.item("dPosName", i == 2 ? "B2" : "")});
    };
    const auto phase = [&](int count) { return s.group("", {s.item("uiCount", count)}); };
    const std::string points =
        plan.version == 2 ? s.group("uLoopPars", {s.group("", {list("dPosX", 10), list("dPosY", 20)})})
                          : s.group("uLoopPars", {s.group("Points", {point(0), point(1), point(2)})});
    const std::string stack =
        next({s.item("eType", 4), s.group("uLoopPars", {s.item("uiCount", 4), s.item("dZStep", 2.0)}),
              next({s.item("eType", 6), s.group("uLoopPars", {s.item("uiCount", 3)})})});
    const std::string time =
        plan.inPhases ? s.group("uLoopPars",
                                {s.group("pPeriod", {phase(1), phase(7), phase(1)}), s.flags("pPeriodValid")})
                      : s.group("uLoopPars", {s.item("uiCount", 2), s.item("dPeriod", 1.0)});
    return s.chunk("SLxExperiment", {s.item("eType", plan.inPhases ? 8 : 1), time,
                                     next({s.item("eType", 2), points, s.flags("pItemValid"), stack})});
}

std::string nd2Picture(const Nd2Plan& plan) {
    const Nd2Settings s(plan.version);
    const auto plane = [&](const char* key, const char* name, int colour) {
        return s.group(key, {s.item("sDescription", name), s.item("uiColor", colour),
                             s.item("uiCompCount", plan.colour ? 3 : 1)});
    };
    std::vector<std::string> planes{plane("a0", "DAPI", 0xFF0000), plane("a1", "GFP", 0x00FF00),
                                    plane("a2", "", 0)};
    planes.resize(plan.colour ? 1 : 3);
    const std::string chunk =
        s.chunk("SLxPictureMetadata",
                {s.item("dCalibration", 0.5), s.item("bCalibrated", 1), s.item("dZPos", 3.0),
                 s.group("sPicturePlanes", {s.item("uiCompCount", 3), s.group("sPlaneNew", planes)})});
    return plan.compressed && plan.version == 3 ? padded("L", 12) + zlibOf(chunk) : chunk;
}

/// They are XML in every version.
std::string nd2Luts() {
    const Nd2Settings s(2);
    const auto lut = [&](const char* key, int low, int high) {
        return s.group(key, {s.item("uiMinSrc", low), s.item("uiMaxSrc", high)});
    };
    const std::string components = s.group("sCompLutParam", {lut("a00", 93, 4302), lut("a01", 0, 4095)});
    return s.chunk("", {s.item("m_bViewLut", 1), s.group("m_sLutParam", {components})});
}

/// The image's XML and its bytes.
std::pair<std::string, std::string> lifImage(const LifImage& image) {
    const int bytes = image.bits > 8 ? 2 : 1;
    std::string channels;
    std::string dimensions;
    std::vector<std::int64_t> shape(image.order.size());
    std::int64_t stride = bytes;
    for (std::size_t axis = shape.size(); axis-- > 0; stride *= shape[axis]) {
        const char letter = image.order[axis];
        Place extent = exampleExtent;
        shape[axis] = letter == 'M' ? 2 : along(extent, letter == 'L' ? 'C' : letter);
        const std::size_t id = std::string_view("CXYZTL....M").find(letter);
        const double step = std::array{0.0, 5e-7, 2.5e-7, -2e-6, 90.0, 1e-8}[id % 10];
        for (int channel = 0; letter == 'C' && channel < shape[axis]; ++channel) {
            channels += fmt::format(
                R"(<ChannelDescription Resolution="{}" ChannelTag="{}" LUTName="Blue" BytesInc="{}"><ChannelProperty><Key>DyeName</Key><Value>Leica/DAPI</Value></ChannelProperty></ChannelDescription>)",
                image.bits, image.colour ? 3 - channel : 0, channel * stride);
        }
        if (letter != 'C') {
            dimensions += fmt::format(
                R"(<DimensionDescription DimID="{}" NumberOfElements="{}" Origin="5e-7" Length="{}" Unit="{}" BytesInc="{}"/>)",
                id, shape[axis], step * double(shape[axis] - 1), letter == 'T' ? "s" : "m", stride);
        }
    }
    std::string voxels;
    for (std::int64_t i = 0; i < stride / bytes; ++i) {
        Place place;
        int tile = 0;
        for (std::int64_t axis = std::ssize(shape) - 1, rest = i; axis >= 0; rest /= shape[axis--]) {
            const char letter = image.order[axis];
            (letter == 'M' ? tile : along(place, letter == 'L' ? 'C' : letter)) =
                static_cast<int>(rest % shape[axis]);
        }
        place.c = image.colour ? 2 - place.c : place.c;
        voxels += bytesOf(patternAt(place) + tile).substr(0, bytes);
    }
    channels =
        channels.empty() ? fmt::format(R"(<ChannelDescription Resolution="{}"/>)", image.bits) : channels;
    return {
        fmt::format(
            R"(<Image><ImageDescription><Channels>{}</Channels><Dimensions>{}</Dimensions></ImageDescription>
<Attachment Name="TileScanInfo" FlipX="1" SwapXY="1"><Tile PosX="0.001" PosY="0.002"/><Tile PosX="0.003" PosY="0.004"/></Attachment>
<Attachment Name="ViewerScaling"><ChannelScalingInfo WhiteValue="1" BlackValue="0"/><ChannelScalingInfo WhiteValue="0.6" BlackValue="0.2"/><ChannelScalingInfo/></Attachment></Image>)",
            channels, dimensions),
        voxels};
}

std::string bottomUp(const Pixels& pixels) {
    Pixels flipped = pixels;
    flipped.values = [&](Place place) {
        place.y = pixels.rows - 1 - place.y;
        return pixels.values(place);
    };
    return flipped.packed();
}

} // namespace

std::string Pixels::packed() const {
    std::string all;
    for (int y = 0; y < rows; ++y, all.append(paddingBytes, '\x55')) {
        for (int i = 0; i < columns * colours; ++i) {
            const int colour = blueFirst ? colours - 1 - i % colours : i % colours;
            const double value = values(
                {corner.t, corner.c * colours + colour, corner.z, corner.y + y, corner.x + i / colours});
            all += bytes == 4 ? bytesOf(static_cast<float>(value))
                              : bytesOf(static_cast<int>(value)).substr(0, bytes);
        }
    }
    return all;
}

std::string zstdOf(const std::string& bytes) {
    std::string encoded(ZSTD_compressBound(bytes.size()), '\0');
    encoded.resize(ZSTD_compress(encoded.data(), encoded.size(), bytes.data(), bytes.size(), 1));
    return encoded;
}

std::string zlibOf(const std::string& bytes) {
    return deflateWith(libdeflate_zlib_compress, bytes);
}

std::string gzipOf(const std::string& bytes) {
    return deflateWith(libdeflate_gzip_compress, bytes);
}

std::vector<CziSubblock> cziPlanes(int compression, Place extent) {
    std::vector<CziSubblock> subblocks;
    for (const Place& place : placesInOrder("TZC", extent)) {
        subblocks.push_back({{place, extent.y, extent.x}, compression});
    }
    return subblocks;
}

Path writeCzi(const Path& folder, const std::vector<CziSubblock>& subblocks) {
    constexpr std::size_t headerBytes = 128;
    const std::string tags =
        "<METADATA><Tags><StageXPosition>+0010.5</StageXPosition><StageYPosition>-20</StageYPosition>"
        "<FocusPosition>+3</FocusPosition></Tags></METADATA>";
    std::map<int, std::string> files{{0, ""}};
    const auto append = [&](int part, const std::string& name, const std::string& data) {
        const std::uint64_t offset = headerBytes + files[part].size();
        files[part] += cziSegment(name, data);
        return offset;
    };
    const std::uint64_t metadata =
        append(0, "ZISRAWMETADATA", padded(bytesOf(int(cziXml.size())), 256) + cziXml);
    std::string directory = padded(bytesOf(int(subblocks.size())), 128);
    for (const CziSubblock& subblock : subblocks) {
        const std::string entry = cziEntry(subblock, headerBytes + files[subblock.part].size());
        const std::string pixels = cziPixels(subblock);
        const std::string sizes =
            bytesOf(int(tags.size()), int(subblock.attachment.size()), std::uint64_t{pixels.size()});
        append(subblock.part, "ZISRAWSUBBLOCK",
               padded(sizes + entry, 256) + tags + pixels + subblock.attachment);
        directory += entry;
    }
    const std::uint64_t times =
        append(0, "ZISRAWATTACH", padded(bytesOf(24), 256) + bytesOf(24, 2, 10.0, 100.0));
    const auto attached = [&](const char* name) {
        return padded(padded("A1", 12) + bytesOf(times), 48) + padded(name, 80);
    };
    const std::uint64_t attachments =
        append(0, "ZISRAWATTDIR", padded(bytesOf(2), 256) + attached("TimeStamps") + attached("Label"));
    const std::uint64_t directoryOffset = append(0, "ZISRAWDIRECTORY", directory);
    for (const auto& [part, segments] : files) {
        const std::string offsets = part == 0 ? bytesOf(directoryOffset, metadata, 0, attachments) : "";
        writeFile(
            folder / (part == 0 ? "embryo.czi" : fmt::format("embryo({}).czi", part)),
            cziSegment("ZISRAWFILE",
                       padded(padded(bytesOf(1), 16) + padded("the set", 32) + bytesOf(part) + offsets, 80)) +
                segments);
    }
    return folder / "embryo.czi";
}

Path writeNd2(const Path& folder, const Nd2Plan& plan) {
    std::string file;
    std::string map;
    const auto append = [&](const std::string& name, const std::string& data) {
        map += name + bytesOf(std::uint64_t{file.size()}, std::uint64_t{data.size()});
        file += bytesOf(0x0ABECEDA, 32, std::uint64_t{data.size()}) + padded(name, 32) + data;
    };
    const std::string lite = plan.version == 3 ? "LV" : "";
    const Nd2Settings s(plan.version);
    const int paddingBytes = plan.columns % 2 * 2;
    append("ND2 FILE SIGNATURE CHUNK NAME01!", padded(fmt::format("Ver{}.0", plan.version), 64));
    append("ImageMetadata" + lite + '!', nd2Experiment(plan));
    append("ImageMetadataSeq" + lite + "|0!", nd2Picture(plan));
    append("CustomDataVar|LUTDataV1_0!", nd2Luts());
    append("CustomData|RoiMetadata_v1!", "regions");
    for (int frame = 0; frame < plan.frames; ++frame) {
        const std::string pixels = Pixels{
            {frame / 8, 0, frame % 4},
            plan.rows,
            plan.columns,
            2,
            3,
            plan.colour,
            paddingBytes,
            [&](Place place) {
                return plan.values(place) + frame / 4 % 2;
            }}.packed();
        append(fmt::format("ImageDataSeq|{}!", frame),
               bytesOf(frame * 11250.0) + (plan.compressed ? zlibOf(pixels) : pixels));
    }
    if (plan.isCutOff) {
        return writeFile(folder / "cells.nd2", file.substr(0, file.size() - 20));
    }
    append("ImageAttributes" + lite + '!',
           s.chunk("SLxImageAttributes",
                   {s.item("uiWidth", plan.columns), s.item("uiWidthBytes", 6 * plan.columns + paddingBytes),
                    s.item("uiHeight", plan.rows), s.item("uiComp", 3), s.item("uiBpcInMemory", 16),
                    s.item("eCompression", plan.compressed ? 0 : 2)}));
    append("ND2 FILEMAP SIGNATURE NAME 0001!",
           map + "ND2 CHUNK MAP SIGNATURE 0000001!" + bytesOf(std::uint64_t{file.size()}));
    return writeFile(folder / "cells.nd2", file);
}

Path writeLif(const Path& folder, const std::vector<LifImage>& images) {
    std::string elements;
    std::string blocks;
    const auto append = [&](const std::string& name, const std::string& data, const std::string& bytes) {
        const std::string id = fmt::format("MemBlock_{}", blocks.size());
        elements += fmt::format(
            R"(<Element Name="{}"><Data>{}</Data><Memory Size="{}" MemoryBlockID="{}"/></Element>)", name,
            data, bytes.size(), id);
        blocks +=
            bytesOf(0x70, int(14 + 2 * id.size()), '*', std::uint64_t{bytes.size()}, '*', int(id.size())) +
            utf16(id) + bytes;
    };
    append("decay", "<SingleMoleculeDetection/>", "photons");
    for (const LifImage& image : images) {
        const auto [xml, voxels] = lifImage(image);
        append(image.name, xml, voxels);
    }
    const std::string xml =
        R"(<LMSDataContainerHeader Version="2"><Element Name="project"><Children><Element Name="day 1"><Children>)" +
        elements + "</Children></Element></Children></Element></LMSDataContainerHeader>";
    return writeFile(folder / "project.lif",
                     bytesOf(0x70, int(5 + 2 * xml.size()), '*', int(xml.size())) + utf16(xml) + blocks);
}

Path writeDeltaVision(const Path& folder, int sequence, int places) {
    Place extent = exampleExtent;
    extent.t *= places;
    std::string records;
    std::string planes;
    for (Place place : placesInOrder(std::array{"CTZ", "TZC", "TCZ"}[sequence], extent)) {
        const int position = place.t % places;
        place.t /= places;
        records += bytesOf(0, 0.0F, 90.0F * float(place.t), 10.0F + 100.0F * float(position), 20.0F, 3.0F);
        planes += bottomUp({.corner = place, .values = patternPlus(position)});
    }
    std::string header(1024, '\0');
    const auto put = [&](std::size_t offset, const std::string& bytes) {
        header.replace(offset, bytes.size(), bytes);
    };
    put(0, bytesOf(extent.x, extent.y, extent.t * extent.c * extent.z, 6));
    put(40, bytesOf(0.5F, 0.25F, 2.0F));
    put(76, bytesOf(40.0F, 3545.0F));
    put(144, bytesOf(7.0F, 7657.0F));
    put(92, bytesOf(int(records.size())) + "\xA0\xC0");
    put(128, bytesOf(short{1}, short{5}));
    put(180, bytesOf(short(extent.t), short(sequence)));
    put(196, bytesOf(short(extent.c), short{435}, short{525}));
    return writeFile(folder / "cells.dv", header + records + planes);
}

Path writeMrc(const Path& folder, bool bigEndian) {
    const auto [t, c, z, y, x] = exampleExtent;
    std::string file = padded(bytesOf(x, y, z, 2, 0, 0, 0, x, y, z, 5e3F * float(x), 2.5e3F * float(y),
                                      2e4F * float(z), 90.0F, 90.0F, 90.0F, 1, 2, 3),
                              1024);
    for (const Place& place : placesInOrder("Z", exampleExtent)) {
        file += bottomUp({.corner = place, .bytes = 4});
    }
    for (auto word = file.begin(); bigEndian && word != file.end(); word += 4) {
        std::reverse(word, word + 4);
    }
    return writeFile(folder / "tomogram.mrc", file);
}

void writeN5Dataset(const Path& folder, const std::string& axes, Place corner, const std::string& compression,
                    const std::string& moreAttributes) {
    Place extent = exampleExtent;
    Place chunk{1, 2, 2, 4, 4};
    Place grid;
    std::vector<int> lengths;
    std::vector<int> sides;
    for (const char letter : backwards(axes)) {
        along(grid, letter) =
            divideUp(lengths.emplace_back(along(extent, letter)), sides.emplace_back(along(chunk, letter)));
    }
    writeFile(
        folder / "attributes.json",
        fmt::format(
            R"({{{}"dataType": "uint16", "compression": {{"type": "{}"}}, "dimensions": [{}], "blockSize": [{}]}})",
            moreAttributes, compression, fmt::join(lengths, ", "), fmt::join(sides, ", ")));
    for (Place position : placesInOrder(axes, grid)) {
        Path path = folder;
        std::string header = backwards(bytesOf(short(axes.size()), short{0}));
        Place size;
        for (const char letter : backwards(axes)) {
            path /= std::to_string(along(position, letter));
            along(position, letter) *= along(chunk, letter);
            along(size, letter) =
                std::min(along(chunk, letter), along(extent, letter) - along(position, letter));
            header += backwards(bytesOf(along(size, letter)));
        }
        std::string voxels;
        for (Place place : placesInOrder(axes, size)) {
            for (const char letter : std::string_view("TCZYX")) {
                along(place, letter) += along(position, letter) + along(corner, letter);
            }
            voxels += backwards(bytesOf(static_cast<std::uint16_t>(patternAt(place))));
        }
        writeFile(path, header + (compression == "gzip"   ? gzipOf(voxels)
                                  : compression == "zstd" ? zstdOf(voxels)
                                                          : voxels));
    }
}

Path writeBigDataViewerN5(const Path& folder) {
    writeFile(folder / "dataset.n5/attributes.json", R"({"n5": "4.0.0"})");
    writeFile(folder / "interestpoints.n5/attributes.json", R"({"n5": "4.0.0"})");
    std::string setups;
    for (const Place& place : placesInOrder("CT", exampleExtent)) {
        writeN5Dataset(folder / fmt::format("dataset.n5/setup{}/timepoint{}/s0", place.c, place.t), "ZYX",
                       place, "gzip");
        if (place.t == 0) {
            setups += fmt::format(
                "<ViewSetup><id>{0}</id><size>9 6 4</size><voxelSize><unit>um</unit><size>0.5 0.25 2</size>"
                "</voxelSize><attributes><channel>{0}</channel></attributes></ViewSetup>",
                place.c);
        }
    }
    return writeFile(
        folder / "dataset.xml",
        R"(<SpimData><BasePath>.</BasePath><SequenceDescription><ImageLoader format="bdv.n5"><n5>dataset.n5</n5></ImageLoader><ViewSetups>)" +
            setups +
            R"(</ViewSetups><Timepoints type="range"><first>0</first><last>1</last></Timepoints></SequenceDescription></SpimData>)");
}

} // namespace apr::test
