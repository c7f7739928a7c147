#include "engine/base/interleaved_volume.h"
#include "engine/compute/statistics/noise.h"
#include "engine/formats/readers/description_text.h"
#include "engine/formats/readers/find_sources.h"
#include "engine/formats/readers/vendor/nd2_file.h"
#include "tests/engine/formats/readers/vendor_examples.h"
#include "tests/support/converted.h"

#include <QTest>

#include <random>

using namespace apr;
using namespace apr::test;
namespace fs = std::filesystem;

namespace {

constexpr Place firstTimePoint{1, 3, 4, exampleRows, exampleColumns};
constexpr Place oneVolume{1, 1, 4, exampleRows, exampleColumns};

double patternPlusOne(Place place) {
    return patternAt(place) + 1;
}

double lowByte(Place place) {
    return patternAt(place) % 256;
}

/// What `apr info` shows.
std::string infoOf(const fs::path& path, const SourceOptions& options = {}) {
    std::string text;
    for (const auto& [label, value] : describe(openSource(path, options)->description())) {
        text += label + ": " + value + '\n';
    }
    return text;
}

fs::path patched(const fs::path& path, std::size_t offset, const std::string& bytes) {
    return writeFile(path, readFile(path).replace(offset, bytes.size(), bytes));
}

fs::path cutBy(const fs::path& path, std::size_t bytes) {
    fs::resize_file(path, fs::file_size(path) - bytes);
    return path;
}

/// Its values are the pattern plus its layer.
CziSubblock tile(Place corner, int side, int layer, int compression = 0) {
    const auto values = [layer](Place place) { return patternAt(place) + layer; };
    return {{.corner = corner, .rows = side, .columns = side, .values = values}, compression, {{'M', layer}}};
}

} // namespace

class VendorTest : public QObject {
    Q_OBJECT

private slots:
    void init() { m_scratch.emplace(); }

    void readsCziInEachCompression() {
        for (const int compression : {0, 4, 5, 6}) {
            const auto source = openSource(writeCzi(folder(), cziPlanes(compression)));
            const SourceDescription& description = source->description();
            VERIFY_NONE(mismatch(*source, exampleExtent));
            QCOMPARE(voxelSizeOf(*source), exampleVoxelSize);
            QCOMPARE(description.timeIntervalSeconds, 90);
            QCOMPARE(description.stagePositionUm, (LengthsUm{3, -20, 10.5}));
            QCOMPARE(source->decodedChunkBytes() > 0, compression != 0);
            VERIFY_NONE(lacks(metadataOf(*source, "czi_xml"), "<ImageDocument>"));
        }
        VERIFY_NONE(lacks(infoOf(folder()), "Channel 0: DAPI, #0000FF\nChannel 1: GFP, #00FF00, shown from 0 "
                                            "to 3921\nNot converted: Attachments: Label\n"));
    }

    void readsCziColoursAndFloats() {
        for (const auto& [compression, bytes, colours] :
             {std::array{0, 1, 3}, {5, 1, 3}, {4, 1, 3}, {4, 2, 3}, {6, 2, 3}, {4, 1, 1}, {0, 4, 1}}) {
            const auto source =
                openSource(writeCzi(folder(), {{{{}, 20, 71, bytes, colours, true}, compression}}));
            VERIFY_NONE(mismatch(*source, {1, colours, 1, 20, 71}, bytes == 1 ? Values(lowByte) : patternAt));
            QCOMPARE(source->description().channels[0].name, colours == 3 ? "DAPI red" : "DAPI");
        }
    }

    void composesCziMosaicsByLayerAndSkipsThePyramid() {
        for (const int compression : {0, 6}) {
            CziSubblock smaller = tile({}, 100, 9);
            smaller.scale = 2;
            const fs::path path = writeCzi(folder(), {tile({0, 0, 0, 250, 280}, 300, 2, compression), smaller,
                                                      tile({}, 300, 1, compression),
                                                      tile({0, 0, 0, 400, 500}, 300, 0, compression)});
            VERIFY_NONE(mismatch(*openSource(path), {1, 1, 1, 700, 800}, [](Place place) {
                const auto isIn = [&](int y, int x) {
                    return Range{y, y + 300}.contains(place.y) && Range{x, x + 300}.contains(place.x);
                };
                return isIn(250, 280)   ? patternAt(place) + 2
                       : isIn(0, 0)     ? patternAt(place) + 1
                       : isIn(400, 500) ? patternAt(place)
                                        : 0;
            }));
            VERIFY_NONE(
                lacks(infoOf(path), "Not converted: The parts of tiles that their neighbours overlap"));
            VERIFY_NONE(lacks(infoOf(path), "pyramid"));
        }
        VERIFY_NONE(lacks(infoOf(writeCzi(folder(), {tile({}, 8, 0), tile({}, 8, 1)})), "Whole tiles"));
    }

    void keepsUncoveredAreasOutOfTheNoise() {
        std::mt19937 random(1);
        std::normal_distribution<double> noise(1000, 20);
        std::vector<CziSubblock> tiles;
        for (int i = 0; i < 4; ++i) {
            tiles.push_back(tile({0, 0, 0, 203 * i, 195 * i}, 210, i));
            tiles.back().pixels.values = [&](Place) { return noise(random); };
        }
        const NoiseEstimate estimate = estimateNoise(*openSource(writeCzi(folder(), tiles))->volume(0, 0));
        QVERIFY2(std::abs(estimate.noise - 20) < 2, std::to_string(estimate.noise).c_str());
        QVERIFY2(std::abs(estimate.background - 1000) < 10, std::to_string(estimate.background).c_str());
    }

    void makesSeriesOfCziScenesViewsAndIlluminations() {
        const std::array<std::pair<std::map<char, int>, Place>, 3> series{
            {{{{'S', 1}}, {1, 2, 2, 5, 7}},
             {{{'V', 1}, {'I', 1}}, {1, 1, 3, 6, 9}},
             {{{'V', 1}}, {2, 1, 5, 6, 9}}}};
        std::vector<CziSubblock> subblocks;
        for (const auto& [indices, extent] : series) {
            for (CziSubblock& subblock : cziPlanes(0, extent)) {
                subblock.indices = indices;
                subblocks.push_back(subblock);
            }
        }
        const fs::path path = writeCzi(folder(), subblocks);
        for (int i = 0; i < 3; ++i) {
            VERIFY_NONE(mismatch(*openSource(path, {.series = i}), series[2 - i].second));
        }
        VERIFY_NONE(lacks(infoOf(path), "Series 1: scene 0, view 1, illumination 1\nSeries 2: B2, view 0"));
        QCOMPARE(openSource(path, {.series = 2})->description().stagePositionUm, (LengthsUm{3, 80, 70}));
    }

    void readsACziSetFromAnyOfItsFiles() {
        std::vector<CziSubblock> subblocks = cziPlanes();
        for (CziSubblock& subblock : subblocks) {
            subblock.part = subblock.pixels.corner.t;
        }
        const fs::path path = writeCzi(folder(), subblocks);
        VERIFY_NONE(mismatch(*openSource(folder() / "embryo(1).czi"), exampleExtent));
        QCOMPARE(openSource(path)->description().files.size(), 2U);
        QCOMPARE(findSources(folder()), std::vector{path});
        fs::copy(path, folder() / "embryo (2).czi");
        QCOMPARE(findSources(folder()).size(), 2U);

        cutBy(folder() / "embryo(1).czi", 100);
        VERIFY_NONE(lacks(errorOf(path), "23 of 24 planes are readable (embryo(1).czi is truncated)"));
        fs::rename(folder() / "embryo(1).czi", folder() / "alone(1).czi");
        VERIFY_NONE(lacks(errorOf(path, {.sparse = true}), "file 1 of the set is missing"));
        VERIFY_NONE(mismatch(*openSource(path, {.acceptPartial = true}), firstTimePoint));
        VERIFY_NONE(lacks(errorOf(folder() / "alone(1).czi"), "the first file"));
    }

    void doesNotFillWhatACziLacks() {
        const fs::path cut = writeCzi(folder(), cziPlanes());
        fs::resize_file(cut, fs::file_size(cut) / 2);
        QCOMPARE(failureOf(cut).remedy, Remedy::AcceptPartial);
        VERIFY_NONE(mismatch(*openSource(cut, {.acceptPartial = true}), firstTimePoint));

        const fs::path path =
            writeCzi(folder(), {tile({}, 8, 0), tile({0, 0, 0, 0, 8}, 8, 0), tile({0, 0, 1}, 8, 0)});
        VERIFY_NONE(lacks(errorOf(path), "1 of 2 planes are readable"));
        VERIFY_NONE(mismatch(*openSource(path, {.sparse = true}), {1, 1, 2, 8, 16}, [](Place place) {
            return place.z == 1 && place.x >= 8 ? 0 : patternAt(place);
        }));
    }

    void refusesCziVariantsByName() {
        VERIFY_NONE(lacks(errorOf(writeCzi(folder(), cziPlanes(1))), "JPEG (Zeiss's compression 1)"));
        VERIFY_NONE(lacks(errorOf(writeCzi(folder(), cziPlanes(104))), "camera's raw data"));
        VERIFY_NONE(lacks(errorOf(writeCzi(folder(), {{.pixels = {}, .scale = 2}})), "PALM"));
        VERIFY_NONE(lacks(errorOf(writeCzi(folder(), {{{}, 0, {{'Q', 1}}}})), "unknown dimension"));
        CziSubblock masked = tile({0, 0, 0, 4, 4}, 8, 1);
        masked.attachment = "\x67\xEA\xE3\xCB\xFC\x5B\x2B\x49\xA1\x6A\xEC\xE3\x78\x03\x14\x48";
        VERIFY_NONE(lacks(errorOf(writeCzi(folder(), {tile({}, 8, 0), masked})), "masks of valid pixels"));
        VERIFY_NONE(lacks(errorOf(writeCzi(folder(), {tile({}, 8, 0), tile({0, 0, 0, 0, 1 << 28}, 8, 0)})),
                          "past the limits"));
    }

    void refusesAJpegXrHeaderThatWouldCrashItsLibrary() {
        constexpr std::size_t colourFormatByte = 16;
        const fs::path path = writeCzi(folder(), cziPlanes(4));
        patched(path, readFile(path).find("WMPHOTO") + colourFormatByte, "\xA9");
        VERIFY_NONE(lacks(errorOf(path), "JPEG XR picture in it is damaged"));
    }

    void readsNd2OfBothVersions() {
        for (const Nd2Plan& plan :
             {Nd2Plan{}, {2}, {3, true}, {.inPhases = true}, {.version = 2, .inPhases = true}}) {
            const fs::path path = writeNd2(folder(), plan);
            VERIFY_NONE(mismatch(*openSource(path), exampleExtent));
            const auto source = openSource(path, {.series = 1});
            VERIFY_NONE(mismatch(*source, exampleExtent, patternPlusOne));
            QCOMPARE(voxelSizeOf(*source), "2 0.5 0.5");
            QCOMPARE(source->description().series.size(), 2U);
            QCOMPARE(source->description().series[1].name, plan.version == 3 ? "B2" : "position 1");
            QCOMPARE(source->description().timeIntervalSeconds, 90);
            QCOMPARE(source->description().stagePositionUm, (LengthsUm{3, 22, 12}));
            VERIFY_NONE(lacks(metadataOf(*source, "nd2_experiment"), "<dZStep value=\"2\""));
            VERIFY_NONE(lacks(infoOf(path), "Channel 0: DAPI, #0000FF"));
            VERIFY_NONE(lacks(infoOf(path), "Not converted: Further records: RoiMetadata_v1\n"));
        }
        VERIFY_NONE(mismatch(*openSource(writeNd2(folder(), {.colour = true})), exampleExtent));
    }

    void convertsInterleavedChannelsAsItDoesSeparateOnes() {
        const auto source = openSource(writeNd2(folder(), {.rows = 70, .columns = 701}));
        const auto volume = source->volume(1, 1);
        const auto& first = dynamic_cast<const InterleavedVolume&>(*volume);
        std::vector<std::shared_ptr<const Volume>> separate;
        for (const int channel : {2, 0}) {
            QVERIFY(first.sharesPixelsWith(*source->volume(channel, 1)));
            QVERIFY(!first.sharesPixelsWith(*source->volume(channel, 0)));
            const auto copy = std::make_shared<MemoryVolume>(first.shape(), first.type());
            readInParallel(*source->volume(channel, 1), Box::whole(first.shape()),
                           copy->voxels<std::byte>().data());
            separate.push_back(copy);
        }
        const Converted together(seriesOf({source->volume(2, 1), source->volume(0, 1)}), {});
        const Converted apart(seriesOf(separate), {});
        for (const int channel : {0, 1}) {
            const Box all = Box::whole(first.shape());
            QVERIFY(readAsFloats(*together.values(channel), all) ==
                    readAsFloats(*apart.values(channel), all));
        }
    }

    void takesAnInterruptedNd2OnlyOnRequest() {
        const fs::path path = writeNd2(folder(), {.frames = 13});
        VERIFY_NONE(mismatch(*openSource(path), exampleExtent));
        VERIFY_NONE(lacks(errorOf(path, {.series = 1}), "15 of 24 planes are readable"));
        writeNd2(folder(), {.frames = 9});
        QCOMPARE(failureOf(path).remedy, Remedy::AcceptPartial);
        VERIFY_NONE(mismatch(*openSource(path, {.acceptPartial = true}), firstTimePoint));
        cutBy(path, 100);
        VERIFY_NONE(lacks(errorOf(path), "ends before the map"));
        VERIFY_NONE(mismatch(*openSource(path, {.acceptPartial = true}), firstTimePoint));
        fs::resize_file(path, 150);
        VERIFY_NONE(lacks(errorOf(path, {.acceptPartial = true}), "truncated"));
    }

    void findsTheSizeOfTheFramesOfAnNd2ThatWasCutOff() {
        const auto stripes = [](Place at) {
            return 1000 + 7 * (at.x + at.z) * (at.x + at.c) % 997 + 3 * at.y;
        };
        Nd2Plan plan{.frames = 10, .rows = 30, .isCutOff = true, .values = stripes};
        for (const auto& [columns, compressed] : {std::pair{48, false}, {41, false}, {48, true}}) {
            plan.columns = columns;
            plan.compressed = compressed;
            const fs::path path = writeNd2(folder(), plan);
            QCOMPARE(failureOf(path).remedy, Remedy::AcceptPartial);
            VERIFY_NONE(
                mismatch(*openSource(path, {.acceptPartial = true}), {1, 3, 4, 30, columns}, stripes));
        }
        std::mt19937 random(1);
        plan.values = [&](Place) { return 1000 + random() % 200; };
        const fs::path path = writeNd2(folder(), plan);
        VERIFY_NONE(lacks(errorOf(path, {.acceptPartial = true}), "do not show the width"));
        VERIFY_NONE(lacks(errorOf(path, {.axes = "ZCYX50", .acceptPartial = true}), "do not give the width"));
        QCOMPARE(openSource(path, {.axes = "ZCYX48", .acceptPartial = true})->description().shape.y, 30);
        plan.values = [&](Place) { return random() % 65000; };
        VERIFY_NONE(lacks(errorOf(writeNd2(folder(), plan), {.axes = "ZCYX48", .acceptPartial = true}),
                          "the type of its values is lost"));
    }

    void findsEachFrameOfALongNd2ThatWasCutOff() {
        constexpr std::size_t page = 4096;
        constexpr int frames = 1500;
        constexpr int lostEarly = 30;
        constexpr int lostLate = 1400;
        const auto chunk = [](std::string name, const std::string& data) {
            name.resize(32);
            std::string bytes = bytesOf(0x0ABECEDA, 32, std::uint64_t{data.size()}) + name + data;
            bytes.resize(page);
            return bytes;
        };
        std::string bytes = chunk("ND2 FILE SIGNATURE CHUNK NAME01!", "Ver3.0");
        for (int frame = 0; frame < frames; ++frame) {
            bytes += frame == 200 ? chunk("CustomData|Event!", "pause") : "";
            bytes += frame == lostEarly || frame == lostLate
                         ? std::string(page, '\0')
                         : chunk("ImageDataSeq|" + std::to_string(frame) + '!', bytesOf(frame));
        }
        const readers::Nd2File file(writeFile(folder() / "long.nd2", bytes));
        QCOMPARE(file.contents("CustomData|Event"), "pause");
        QCOMPARE(file.frames().size(), frames - 2);
        QVERIFY(!file.frames().contains(lostEarly));
        QVERIFY(!file.frames().contains(lostLate));
        for (int frame = 0; frame < frames; ++frame) {
            if (frame != lostEarly && frame != lostLate) {
                const auto [offset, size] = file.frame(frame);
                QCOMPARE(file.file().text(offset, size), bytesOf(frame));
            }
        }
    }

    void joinsFilesOfAnyFormatByAPattern() {
        for (const int time : {0, 1}) {
            const auto values = [time](Place at) {
                return patternAt({at.t + 2 * time, at.c, at.z, at.y, at.x});
            };
            fs::rename(writeNd2(folder(), {.compressed = true, .values = values}),
                       folder() / ("run" + std::to_string(time) + ".nd2"));
        }
        const auto source = openSource(folder(), {.series = 1, .pattern = "run{t}.nd2"});
        source->expectReads(ReadPattern::Sampling, defaultCacheBytes);
        VERIFY_NONE(mismatch(*source, {4, 3, 4, exampleRows, exampleColumns}, patternPlusOne));
        QCOMPARE(source->description().series.size(), 2U);
        QCOMPARE(source->description().files.size(), 2U);
        QCOMPARE(source->description().leftOut.back(), "The metadata of the files after run0.nd2");
        fs::rename(writeNd2(folder(), {.rows = 5}), folder() / "run2.nd2");
        VERIFY_NONE(lacks(errorOf(folder(), {.pattern = "run{t}.nd2"}), "run2.nd2 is 2 × 4 × 3 × 5 × 9"));
        cutBy(folder() / "run2.nd2", 100);
        VERIFY_NONE(
            lacks(errorOf(folder(), {.pattern = "run{t}.nd2"}), "16 of 24 planes are readable (run2.nd2: "));

        for (const int channel : {0, 1, 2}) {
            writeN5Dataset(folder() / ("dye" + std::to_string(channel) + ".n5"), "ZYX", {0, channel}, "zstd");
        }
        VERIFY_NONE(mismatch(*openSource(folder(), {.pattern = "dye{c}.n5"}), firstTimePoint));
    }

    void doesNotGuessAtNd2FramesBeyondItsLoops() {
        const fs::path path = writeNd2(folder(), {.frames = 20});
        VERIFY_NONE(lacks(errorOf(path), "accounts for 16 of its 20 frames"));
        QCOMPARE(openSource(path, {.axes = "TZ4C3YX"})->description().timePoints, 5);
        VERIFY_NONE(lacks(errorOf(writeFile(path, bytesOf(0x0C000000) + "jP  \r\n")), "JPEG 2000"));
    }

    void readsEachImageOfALif() {
        const fs::path path = writeLif(folder(), {{"a"},
                                                  {"a", "CTZYX", 16},
                                                  {"xzy", "TYCZX"},
                                                  {"scan", "TLZYX"},
                                                  {"tiles", "TMZCYX"},
                                                  {"rgb", "TZYXC", 8, true},
                                                  {"xz", "ZX"}});
        for (const int series : {0, 1, 2, 3, 4}) {
            const auto source = openSource(path, {.series = series});
            VERIFY_NONE(mismatch(*source, exampleExtent));
            QCOMPARE(voxelSizeOf(*source), exampleVoxelSize);
            QCOMPARE(source->description().timeIntervalSeconds, 90);
        }
        const auto secondTile = openSource(path, {.series = 5});
        VERIFY_NONE(mismatch(*secondTile, exampleExtent, patternPlusOne));
        QCOMPARE(secondTile->description().series[5].name, "day 1/tiles, tile 1");
        QCOMPARE(secondTile->description().stagePositionUm, (LengthsUm{std::nullopt, 3000, -4000}));
        VERIFY_NONE(lacks(metadataOf(*secondTile, "lif_xml"), "TileScanInfo"));
        VERIFY_NONE(mismatch(*openSource(path, {.series = 6}), exampleExtent, lowByte));
        VERIFY_NONE(mismatch(*openSource(path, {.series = 7}), {1, 1, 4, 1, exampleColumns}));
        VERIFY_NONE(lacks(infoOf(path), "Channel 2: DAPI, #0000FF\nNot converted: FLIM data: day 1/decay"));
        VERIFY_NONE(lacks(infoOf(path, {.series = 3}), "Channel 2: emission 520 nm"));
    }

    void noticesATruncatedLif() {
        const fs::path path = cutBy(writeLif(folder(), {{"a"}, {"b"}}), 1);
        VERIFY_NONE(mismatch(*openSource(path), exampleExtent));
        VERIFY_NONE(lacks(errorOf(path, {.series = 1}), "23 of 24 planes are readable"));
        VERIFY_NONE(lacks(errorOf(cutBy(path, 3000), {.series = 1}), "truncated"));
        VERIFY_NONE(lacks(errorOf(writeLif(folder(), {})), "only FLIM data"));
    }

    void readsDeltaVisionTopDown() {
        for (const int sequence : {0, 1, 2}) {
            VERIFY_NONE(mismatch(*openSource(writeDeltaVision(folder(), sequence)), exampleExtent));
            const auto source = openSource(writeDeltaVision(folder(), sequence, 3), {.series = 1});
            VERIFY_NONE(mismatch(*source, exampleExtent, patternPlusOne));
            QCOMPARE(voxelSizeOf(*source), exampleVoxelSize);
            QCOMPARE(source->description().timeIntervalSeconds, 90);
            QCOMPARE(source->description().stagePositionUm, (LengthsUm{3, 20, 110}));
            QCOMPARE(source->description().channels[1].name, "525 nm");
        }
        const fs::path cut = cutBy(writeDeltaVision(folder(), 1), 800);
        QCOMPARE(failureOf(cut).remedy, Remedy::AcceptPartial);
        VERIFY_NONE(mismatch(*openSource(cut, {.acceptPartial = true}), firstTimePoint));
    }

    void readsMrcTopDown() {
        for (const bool bigEndian : {true, false}) {
            const auto source = openSource(writeMrc(folder(), bigEndian));
            VERIFY_NONE(mismatch(*source, oneVolume));
            QCOMPARE(voxelSizeOf(*source), exampleVoxelSize);
        }
        const fs::path path = writeMrc(folder(), false);
        QCOMPARE(voxelSizeOf(*openSource(patched(path, 64, bytesOf(3, 1, 2)))), "0.25 0.5 2");
        VERIFY_NONE(lacks(errorOf(patched(path, 0, bytesOf(112))), "0 of 4 planes are readable"));
        VERIFY_NONE(lacks(errorOf(patched(path, 0, bytesOf(1 << 30))), "past the limits"));
        VERIFY_NONE(lacks(errorOf(patched(path, 12, bytesOf(4))), "complex numbers"));
    }

    void readsPlainN5() {
        const fs::path root = folder() / "plain.n5";
        writeFile(root / "attributes.json", R"({"n5": "4.0.0"})");
        writeN5Dataset(
            root / "a", "TZCYX", {}, "zstd",
            R"("axes": ["x", "y", "c", "z", "t"], "resolution": [500, 250, 1, 2, 90], "units": ["nm", "nm", "", "um", "s"], )");
        writeFile(root / "b/attributes.json",
                  R"({"pixelResolution": {"unit": "um", "dimensions": [0.5, 0.25, 2]}})");
        for (int channel = 0; channel < 3; ++channel) {
            for (const char* level : {"s0", "s1"}) {
                writeN5Dataset(root / "b" / ("c" + std::to_string(channel)) / level, "ZYX", {0, channel},
                               "raw");
            }
        }
        for (const int series : {0, 1}) {
            const auto source = openSource(root, {.series = series});
            VERIFY_NONE(mismatch(*source, series == 0 ? exampleExtent : firstTimePoint));
            QCOMPARE(voxelSizeOf(*source), exampleVoxelSize);
            QCOMPARE(source->description().series.size(), 2U);
        }
        QCOMPARE(openSource(root / "a/attributes.json")->description().timeIntervalSeconds, 90);
        cutBy(root / "b/c0/s0/2/1/0", 2);
        VERIFY_NONE(lacks(errorOf(root, {.series = 1}), "damaged, in 2/1/0"));
        fs::remove_all(root / "a");
        writeN5Dataset(root / "a", "ZYX", {}, "xz");
        VERIFY_NONE(lacks(errorOf(root), "compression \"xz\""));
    }

    void readsBigDataViewersN5() {
        const fs::path xml = writeBigDataViewerN5(folder());
        const fs::path root = folder() / "dataset.n5";
        for (const fs::path& path : {xml, root}) {
            VERIFY_NONE(mismatch(*openSource(path), exampleExtent));
            QCOMPARE(voxelSizeOf(*openSource(path)), exampleVoxelSize);
        }
        QCOMPARE(findSources(folder()), std::vector{xml});
        fs::remove(root / "setup2/timepoint1/s0/0/0/1");
        VERIFY_NONE(lacks(errorOf(xml), "22 of 24 planes are readable (in setup2/timepoint1/s0, it lacks 1"));
        fs::remove_all(root / "setup1/timepoint1");
        VERIFY_NONE(lacks(errorOf(xml, {.sparse = true}), "setup1/timepoint1/s0 is missing"));
        fs::remove(xml);
        VERIFY_NONE(mismatch(*openSource(root), {2, 1, 4, exampleRows, exampleColumns}));
    }

    void takesNoOtherAttributesFileForN5() {
        writeFile(folder() / "attributes.json", R"({"operator": "night shift"})");
        const fs::path path = writeMrc(folder(), false);
        QCOMPARE(findSources(folder()), std::vector{path});
    }

    void givesACommandForOtherVendors() {
        VERIFY_NONE(lacks(errorOf(writeFile(folder() / "a.oir", "x")), "bfconvert -bigtiff INPUT.oir"));
        VERIFY_NONE(
            lacks(errorOf(writeFile(folder() / "a.lof", bytesOf(0x70, 0))), "Leica LOF, is not supported"));
    }

private:
    [[nodiscard]] const fs::path& folder() const { return m_scratch->path(); }

    std::optional<Scratch> m_scratch;
};

QTEST_APPLESS_MAIN(VendorTest)
#include "vendor_test.moc"
