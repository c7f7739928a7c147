#include "engine/formats/readers/description_text.h"
#include "engine/formats/readers/text/units.h"
#include "tests/engine/formats/readers/examples.h"

#include <QTest>
#include <nlohmann/json.hpp>

using namespace apr;
using namespace apr::test;
namespace fs = std::filesystem;

namespace {

std::string wrongInExample(const fs::path& path) {
    const auto source = openSource(path);
    return mismatch(*source, exampleExtent) + lacks(voxelSizeOf(*source), exampleVoxelSize);
}

std::string factOf(const fs::path& path, const std::string& key) {
    return descriptionToJson(openSource(path)->description()).at(key).dump();
}

fs::path writeDescribed(const Scratch& scratch, const std::vector<Place>& places,
                        const std::string& description) {
    return writeFile(scratch / "a.tif", tiffOf(places, {{270, textTag(description)}}));
}

Place extent(int t, int c, int z) {
    return {t, c, z, exampleRows, exampleColumns};
}

} // namespace

class ConventionsTest : public QObject {
    Q_OBJECT

private slots:
    void readsImageJHyperstacks() {
        const Scratch scratch;
        for (const bool oneDirectory : {false, true}) {
            const fs::path path = writeImageJ(scratch.path(), oneDirectory);
            VERIFY_NONE(wrongInExample(path));
            QCOMPARE(factOf(path, "time_interval_s"), "90.0");
            QCOMPARE(factOf(path, "channel_colours"), R"(["#FF0000",null,null])");
            QCOMPARE(metadataOf(*openSource(path), "imagej_info"), "é細");
        }
    }

    void keepsWholeTimePointsOfAnInterruptedHyperstack() {
        const Scratch scratch;
        const fs::path path = writeImageJ(scratch.path(), true);
        fs::resize_file(path, fs::file_size(path) - 10 * planeBytes({}).size() + 1);
        QCOMPARE(failureOf(path).remedy, Remedy::AcceptPartial);
        QCOMPARE(failureOf(path).file, path);
        VERIFY_NONE(lacks(errorOf(path), "14 of 24 planes are readable"));
        VERIFY_NONE(mismatch(*openSource(path, {.acceptPartial = true}), extent(1, 3, 4)));
    }

    void doesNotTakeTimeForZ() {
        const Scratch scratch;
        const fs::path path =
            writeDescribed(scratch, placesInOrder("T", extent(5, 1, 1)), "ImageJ=1.54\nimages=5\nframes=5\n");
        VERIFY_NONE(mismatch(*openSource(path), extent(5, 1, 1)));
    }

    void asksWhenADescriptionLeavesPagesOut() {
        const Scratch scratch;
        for (const char* description :
             {"ImageJ=1.54\nimages=6\nchannels=3\nslices=2\n",
              R"(<OME><Image><Pixels SizeX="9" SizeY="6" SizeZ="6"/></Image></OME>)"}) {
            const fs::path path = writeDescribed(scratch, placesInOrder("ZC", exampleExtent), description);
            QCOMPARE(failureOf(path).remedy, Remedy::SetAxes);
            VERIFY_NONE(mismatch(*openSource(path, {.axes = "ZC3YX"}), extent(1, 3, 4)));
        }
    }

    void readsOmeTiffInEveryOrder() {
        const Scratch scratch;
        std::string order = "CTZ";
        do {
            VERIFY_NONE(wrongInExample(writeOmeTiff(scratch.path(), order)));
        } while (std::ranges::next_permutation(order).found);
    }

    void keepsTheAcquisitionsMetadata() {
        const Scratch scratch;
        const fs::path path = writeOmeTiff(scratch.path(), "ZCT");
        QCOMPARE(factOf(path, "channel_names"), R"(["<b>DAPI","GFP",null])");
        QCOMPARE(factOf(path, "channel_colours"), R"(["#0000FF","#FF0000",null])");
        QCOMPARE(factOf(path, "time_interval_s"), "90.0");
        QCOMPARE(factOf(path, "stage_position_um"), "[null,null,-1000.0]");
        const std::string xml = metadataOf(*openSource(path), "ome_xml");
        QVERIFY(xml.starts_with("<?xml") && xml.ends_with("</OME>") &&
                readFile(path).find(xml) != std::string::npos);
        QCOMPARE(openSource(path)->description().name, "cells");
    }

    void choosesAmongOmeSeries() {
        const Scratch scratch;
        const std::string start = R"(<ome:Image><ome:Pixels SizeX="9" SizeY="6" )";
        const fs::path path = writeDescribed(scratch, {{}, {0, 0, 1}, {}, {0, 1}, {0, 2}},
                                             "<ome:OME >" + start + R"(SizeZ="2"/></ome:Image>)" + start +
                                                 R"(SizeC="3"/></ome:Image></ome:OME>)");
        VERIFY_NONE(mismatch(*openSource(path), extent(1, 1, 2)));
        VERIFY_NONE(lacks(openSource(path)->description().notes.at(0).text(), "holds 2 images"));
        VERIFY_NONE(mismatch(*openSource(path, {.series = 1}), extent(1, 3, 1)));
    }

    void takesAnAxisThatIsFoldedIntoZOutOfIt() {
        const Scratch scratch;
        const fs::path path = writeDescribed(
            scratch, placesInOrder("ZT", exampleExtent),
            R"(<OME><Image><Pixels SizeX="9" SizeY="6" SizeZ="8"/><AnnotationRef ID="m"/></Image><StructuredAnnotations>)"
            R"(<XMLAnnotation ID="m"><Value><Modulo><ModuloAlongZ Start="0" Step="90" End="90"/></Modulo></Value>)"
            "</XMLAnnotation></StructuredAnnotations></OME>");
        VERIFY_NONE(mismatch(*openSource(path), extent(2, 1, 4)));
    }

    void opensAnOmeSetFromAnyMemberEvenIfOneWasRenamed() {
        for (const std::string master : {"c0.ome.tif", "set.companion.ome"}) {
            for (const std::string renamed : {"", "c0.ome.tif", "c2.ome.tif"}) {
                const Scratch scratch;
                writeOmeSet(scratch.path(), master);
                if (!renamed.empty()) {
                    fs::rename(scratch / renamed, scratch / "other.tif");
                }
                VERIFY_NONE(wrongInExample(scratch.path()));
                for (const fs::directory_entry& entry : fs::directory_iterator(scratch.path())) {
                    VERIFY_NONE(wrongInExample(entry.path()));
                    QCOMPARE(openSource(entry.path())->description().files.size(),
                             master == "c0.ome.tif" ? 3U : 4U);
                }
            }
        }
    }

    void namesAMissingMember() {
        const Scratch scratch;
        const fs::path path = writeOmeSet(scratch.path(), "c0.ome.tif");
        fs::remove(scratch / "c2.ome.tif");
        VERIFY_NONE(lacks(errorOf(path), "16 of 24 planes are readable (c2.ome.tif is missing)"));
        VERIFY_NONE(mismatch(*openSource(path, {.acceptPartial = true}), extent(2, 2, 4)));
        fs::remove(path);
        VERIFY_NONE(lacks(errorOf(scratch / "c1.ome.tif"), "c0.ome.tif, which is missing"));
    }

    void refusesAbsurdOrOversizedDescriptions() {
        const Scratch scratch;
        const auto errorFor = [&](const std::string& description) {
            return errorOf(writeDescribed(scratch, {{}}, description));
        };
        VERIFY_NONE(lacks(errorFor("ImageJ=1\nslices=3000\nframes=3000\n"), "claims 9000000 planes"));
        VERIFY_NONE(lacks(errorFor(R"({"shape": [9000000000, 9000000000, 6, 9]})"), "past the limits"));
        VERIFY_NONE(
            lacks(errorFor(R"(<OME><Image><Pixels SizeX="9" SizeY="6" SizeZ="2000000000"/></Image></OME>)"),
                  "past the limits"));
        VERIFY_NONE(lacks(errorFor("<OME><Image>"), "OME-XML is damaged"));
        VERIFY_NONE(lacks(errorFor("<OME>" + std::string(3'000'000, '<')), "tags and attributes"));
        VERIFY_NONE(lacks(errorFor("<OME>" + std::string(49 << 20, ' ')), "at most 48 MiB"));
    }

    void placesMicroManagerPlanesWithoutOmeXml() {
        const Scratch scratch;
        const fs::path path = writeMicroManager(scratch.path(), 24);
        VERIFY_NONE(mismatch(*openSource(path), exampleExtent));
        QCOMPARE(voxelSizeOf(*openSource(path)), "2 0.5 0.5");
        QCOMPARE(factOf(path, "channel_names"), R"(["a","b","c"])");
        writeMicroManager(scratch.path(), 17);
        VERIFY_NONE(lacks(errorOf(path), "17 of 24 planes are readable"));
        VERIFY_NONE(mismatch(*openSource(path, {.acceptPartial = true}), extent(1, 3, 4)));
    }

    void placesNdTiffPlanesByTheIndex() {
        const Scratch scratch;
        const fs::path path = writeNdTiff(scratch.path());
        VERIFY_NONE(mismatch(*openSource(path), exampleExtent));
        QCOMPARE(factOf(path, "channel_names"), R"(["z","y","x"])");
        fs::resize_file(path, fs::file_size(path) - 300);
        VERIFY_NONE(lacks(errorOf(path), "22 of 24 planes are readable"));
    }

    void takesTheOtherAxesOfNdTiffAsSeries() {
        const Scratch scratch;
        TiffBuilder tiff;
        tiff.append(bytesOf(483729, 3, 3, 2355492, 2) + "{}");
        for (const Place& place : placesInOrder("TZ", exampleExtent)) {
            const nlohmann::json axes{{"Axes", {{"row", 4}, {"column", -place.t}, {"z", place.z - 2}}}};
            tiff.addPage(place, {{51123, textTag(axes.dump())}});
        }
        writeFile(scratch / "Full resolution/a_NDTiffStack.tif", tiff.bytes());
        const auto source = openSource(scratch.path(), {.series = 1});
        VERIFY_NONE(mismatch(*source, extent(1, 1, 4)));
        QCOMPARE(source->description().series.at(0).name, "column -1");
    }

    void skipsScanImagesFlybackFrames() {
        const Scratch scratch;
        const fs::path path = writeScanImage(scratch.path());
        VERIFY_NONE(wrongInExample(path));
        QCOMPARE(factOf(path, "channel_names"), R"(["one","two","four"])");
    }

    void readsTifffilesShape() {
        const Scratch scratch;
        VERIFY_NONE(wrongInExample(writeShaped(scratch.path())));
        const auto unnamed = openSource(
            writeDescribed(scratch, placesInOrder("CZ", exampleExtent), R"({"shape": [3, 4, 6, 9]})"));
        VERIFY_NONE(mismatch(*unnamed, extent(1, 3, 4)));
        VERIFY_NONE(lacks(unnamed->description().notes.at(0).text(), "taken as CZYX"));
        QCOMPARE(openSource(writeDescribed(scratch, {{}}, R"({"shape": [6, 9, 1]})"))->description().shape,
                 (Shape{6, 9, 1}));
    }

    void takesPythonsNumbersThatAreNotJson() {
        const Scratch scratch;
        const auto source = openSource(writeDescribed(
            scratch, {{}}, "{\"shape\": [6, 9], \"a\": [NaN, -Infinity], \"name\": \"\\\" NaN\"}"));
        QCOMPARE(source->description().series.at(0).name, "\" NaN");
    }

    void decodesLsmOfTwoChannels() {
        const Scratch scratch;
        TiffBuilder tiff;
        const std::uint32_t bits =
            tiff.append(std::string(20, ' ') + bytesOf(std::uint16_t{16}, std::uint16_t{16})) + 20;
        // In PackBits, a run of 108 literal bytes.
        const std::uint32_t first = tiff.append('\x6B' + planeBytes({}));
        const std::uint32_t second = tiff.append('\x6B' + planeBytes({0, 1}));
        tiff.addDirectory(0, {{258, {3, 2, bytesOf(bits)}},
                              {259, longTag(32773)},
                              {273, {4, 2, bytesOf(first, second)}},
                              {277, longTag(2)},
                              {279, {4, 2, bytesOf(108, 108)}},
                              {284, longTag(2)},
                              {34412, {1, 8, bytesOf(0x0400494C, 8)}}});
        VERIFY_NONE(mismatch(*openSource(writeFile(scratch / "a.lsm", tiff.bytes())), extent(1, 2, 1)));
    }

    void readsLsm() {
        const Scratch scratch;
        const fs::path path = writeLsm(scratch.path());
        VERIFY_NONE(wrongInExample(path));
        QCOMPARE(factOf(path, "channel_colours"), R"(["#FF0000","#00FF00","#0000FF"])");
        QCOMPARE(factOf(path, "channel_names"), R"(["Ch1","Ch1","Ch1"])");
    }

    void readsMetaMorphStacksAndTimeSeries() {
        const Scratch scratch;
        const auto stack = openSource(writeMetaMorph(scratch.path(), 2));
        VERIFY_NONE(mismatch(*stack, extent(1, 1, 4)));
        QCOMPARE(voxelSizeOf(*stack), exampleVoxelSize);
        const auto series = openSource(writeMetaMorph(scratch.path(), 0));
        VERIFY_NONE(mismatch(*series, extent(2, 1, 1)));
        QCOMPARE(series->description().timeIntervalSeconds, 90);
    }

    void knowsTheSpellingsOfUnits() {
        for (const char* unit :
             {"um", "µm", "μm", "\xB5m", "\\u00B5m", "micron", "Microns", "micrometer", "micrometres"}) {
            QCOMPARE(readers::toVoxelSize(0.5, unit), 0.5);
        }
        QCOMPARE(readers::toVoxelSize(650, "nm"), 0.65);
        QCOMPARE(readers::toVoxelSize(-2, "mm"), 2000);
        QCOMPARE(readers::toVoxelSize(0.5, "cm"), 5000);
        QVERIFY(!readers::toVoxelSize(1e-19, "m"));
        for (const char* unit : {"pixel", "pixels", "", "reference frame", "ms"}) {
            QVERIFY(!readers::toVoxelSize(1, unit));
        }
    }
};

QTEST_APPLESS_MAIN(ConventionsTest)
#include "conventions_test.moc"
