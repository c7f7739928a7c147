// Kinds of file whose units, axes or parts are easy to misread.
#include "engine/formats/hdf5/objects.h"
#include "engine/formats/readers/find_sources.h"
#include "tests/engine/formats/readers/codec_examples.h"

#include <QTest>
#include <fmt/ranges.h>

using namespace apr;
using namespace apr::test;
using hdf5::call;
using hdf5::own;
namespace fs = std::filesystem;

namespace {

constexpr Place plane{1, 1, 1, exampleRows, exampleColumns};
constexpr Place stack{1, 1, 4, exampleRows, exampleColumns};

std::string notesOf(const fs::path& path, const SourceOptions& options = {}) {
    return fmt::to_string(fmt::join(textsOf(openSource(path, options)->description().notes), " "));
}

std::string planesOf(const std::string& order, Place extent) {
    std::string bytes;
    for (const Place& place : placesInOrder(order, extent)) {
        bytes += planeBytes(place, extent.y, extent.x);
    }
    return bytes;
}

Tags withResolution(std::uint32_t pixels, std::uint32_t unit, const std::string& description) {
    return {{270, textTag(description)},
            {282, fractionTag(pixels, 1)},
            {283, fractionTag(pixels, 1)},
            {296, longTag(unit)}};
}

Tags metaMorphTags(double heightUm) {
    return {
        {270, textTag(fmt::format(R"(<MetaData><prop id="z-position" value="{}"/></MetaData>)", heightUm))}};
}

/// Three planes in one raw chunk, with `multiscale` added to its description.
fs::path writeOmeZarr(const fs::path& root, const std::string& version, const std::string& multiscale) {
    writeFile(root / "zarr.json",
              R"({"zarr_format": 3, "node_type": "group", "attributes": {"ome": {"version": ")" + version +
                  R"(", "multiscales": [{)" + multiscale + "}]}}}");
    writeFile(root / "s0/zarr.json",
              R"({"zarr_format": 3, "node_type": "array", "shape": [3, 6, 9], "data_type": "uint16",
        "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [3, 6, 9]}},
        "chunk_key_encoding": {"name": "default"}, "codecs": [{"name": "bytes"}]})");
    writeFile(root / "s0/c/0/0/0", planesOf("Z", {1, 1, 3, exampleRows, exampleColumns}));
    return root;
}

std::string axesAfter(const std::string& first, const std::string& unit = "micrometer") {
    return fmt::format(
        R"("axes": [{0}, {{"name": "y", "type": "space", "unit": "{1}"}}, {{"name": "x", "type": "space", "unit": "{1}"}}])",
        first, unit);
}

hdf5::Handle writeStackDataset(hid_t file, const std::string& name) {
    const std::array<hsize_t, 3> extent{4, exampleRows, exampleColumns};
    hdf5::Handle dataset = hdf5::createDataset(file, name, H5T_STD_U16LE, extent, H5P_DEFAULT);
    call(H5Dwrite, dataset, H5T_STD_U16LE, H5S_ALL, H5S_ALL, H5P_DEFAULT, planesOf("Z", stack).data());
    return dataset;
}

} // namespace

class ReportedFilesTest : public QObject {
    Q_OBJECT

private slots:
    void theDescriptionsUnitBeatsTheDefaultInch() {
        const Scratch scratch;
        const auto sizeFor = [&](const Tags& tags) {
            return voxelSizeOf(
                *openSource(writeFile(scratch / "a.tif", tiffOf(placesInOrder("Z", stack), tags))));
        };
        QCOMPARE(sizeFor(withResolution(4, 2, R"({"shape": [4, 6, 9], "spacing": 5, "unit": "um"})")),
                 "5 0.25 0.25");
        QCOMPARE(sizeFor(withResolution(4, 2, R"({"shape": [1, 6, 9], "spacing": 5, "unit": "um"})")),
                 "5 0.25 0.25");
        QCOMPARE(sizeFor(withResolution(1, 1, R"({"shape": [4, 6, 9], "spacing": 5, "unit": "um"})")),
                 "5 ? ?");
        QCOMPARE(sizeFor(withResolution(4, 2, R"({"shape": [4, 6, 9]})")), "? ? ?");
        QCOMPARE(sizeFor(withResolution(25'400, 2, "ImageJ=1.54\nunit=inch")), "? 1 1");
        QCOMPARE(sizeFor(withResolution(93, 2, "ImageJ=1.54\nunit=inch")), "? ? ?");
        Tags fei = withResolution(64, 2, "");
        fei[34682] = textTag("[Scan]\r\nPixelWidth=8e-009\r\nPixelHeight=4e-009\r\n");
        QCOMPARE(sizeFor(fei), "? 0.004 0.008");
    }

    void findsMetaMorphsStepInTheHeightsOfItsPlanes() {
        const Scratch scratch;
        TiffBuilder even;
        TiffBuilder drifting;
        for (int z = 0; z < stack.z; ++z) {
            even.addPage({0, 0, z}, metaMorphTags(100 - 1.5 * z));
            drifting.addPage({0, 0, z}, metaMorphTags(100 + z % 2));
            writeFile(scratch / fmt::format("planes/a_z{}.tif", z),
                      tiffOf({{0, 0, z}}, metaMorphTags(2.0 * z)));
        }
        QCOMPARE(voxelSizeOf(*openSource(writeFile(scratch / "a.tif", even.bytes()))), "1.5 ? ?");
        QCOMPARE(voxelSizeOf(*openSource(writeFile(scratch / "a.tif", drifting.bytes()))), "? ? ?");
        QCOMPARE(voxelSizeOf(*openSource(scratch / "planes")), "2 ? ?");
    }

    void notesChannelsAndColoursThatMayBePlanes() {
        const Scratch scratch;
        const std::string xml = R"(<OME><Image><Pixels SizeX="9" SizeY="6" SizeC="20"/></Image></OME>)";
        TiffBuilder planar;
        const std::uint32_t first = planar.append(planesOf("Z", {1, 1, 3, exampleRows, exampleColumns}));
        planar.addDirectory(first, {{262, longTag(2)},
                                    {277, longTag(3)},
                                    {284, longTag(2)},
                                    {273, {4, 3, bytesOf(first, first + 108, first + 216)}},
                                    {279, {4, 3, bytesOf(108, 108, 108)}}});
        for (const auto& [bytes, planes] :
             {std::pair{planar.bytes(), 3},
              {tiffOf(placesInOrder("Z", {1, 1, 20}), {{270, textTag(xml)}}), 20},
              {tiffOf(placesInOrder("Z", {1, 1, 8}), {{270, textTag("ImageJ=1.54\nchannels=8")}}), 8}}) {
            const fs::path path = writeFile(scratch / "a.tif", bytes);
            QCOMPARE(openSource(path)->description().notes.at(0).remedy, Remedy::SetAxes);
            VERIFY_NONE(
                mismatch(*openSource(path, {.axes = "ZYX"}), {1, 1, planes, exampleRows, exampleColumns}));
            QCOMPARE(notesOf(path, {.axes = "ZYX"}), "");
        }
    }

    void readsOmeZarr06() {
        const Scratch scratch;
        const std::string level =
            R"("datasets": [{"path": "s0", "coordinateTransformations": [{"type": "sequence",
            "output": {"name": "own"}, "transformations": [{"type": "scale", "scale": [2, 0.25, 0.5]},
            {"type": "translation", "translation": [1, 2, 3]}]}]}])";
        const auto describe = [&](const std::string& first, const std::string& more = {}) {
            const std::string systems =
                fmt::format(R"("coordinateSystems": [{{"name": "other", {}}}, {{"name": "own", {}}}])",
                            axesAfter(first, "millimeter"), axesAfter(first));
            return openSource(writeOmeZarr(scratch / "a.zarr", "0.6", systems + ", " + level + more));
        };
        const std::string z = R"({"name": "z", "type": "space", "unit": "micrometer"})";
        VERIFY_NONE(mismatch(*describe(z), {1, 1, 3, exampleRows, exampleColumns}));
        QCOMPARE(voxelSizeOf(*describe(z)), exampleVoxelSize);
        QCOMPARE(describe(z)->description().stagePositionUm, (LengthsUm{1, 2, 3}));
        QVERIFY(describe(z)->description().notes.empty());
        QCOMPARE(describe(R"({"name": "c", "type": "channel"})")->description().axes, "CYX");
        const std::string further = R"(, "coordinateTransformations": [{"input": "own", "output": "other", )";
        QCOMPARE(voxelSizeOf(*describe(z, further + R"("type": "scale", "scale": [2, 0.002, 0.002]}])")),
                 "4 0.5 1");
        QCOMPARE(voxelSizeOf(*describe(z, further + R"("type": "affine"}])")), exampleVoxelSize);
    }

    void takesNoCustomAxisForZ() {
        const Scratch scratch;
        for (const auto& [axis, axes] : {std::pair{R"({"name": "wavelength", "unit": "nanometer"})", "CYX"},
                                         {R"({"name": "dose", "type": "other"})", "TYX"},
                                         {R"({"name": "depth", "type": "space"})", "ZYX"}}) {
            const fs::path store = writeOmeZarr(scratch / "a.zarr", "0.5",
                                                axesAfter(axis) + R"(, "datasets": [{"path": "s0"}])");
            QCOMPARE(openSource(store)->description().axes, axes);
        }
        const fs::path tiff =
            writeFile(scratch / "a.tif", tiffOf(placesInOrder("Z", stack),
                                                {{270, textTag(R"({"shape": [4, 6, 9], "axes": "EYX"})")}}));
        hdf5::writeText(writeStackDataset(hdf5::createFile(scratch / "a.h5"), "a"), "DIMENSION_LABELS",
                        "wavelengthyx");
        for (const fs::path& path : {tiff, scratch / "a.h5"}) {
            VERIFY_NONE(lacks(notesOf(path), "were taken as CYX"));
        }
    }

    void saysWhenItDoesNotKnowAVersion() {
        const Scratch scratch;
        for (const std::string version : {"0.7", "0.10", "1.0"}) {
            VERIFY_NONE(
                lacks(notesOf(writeOmeZarr(scratch / "a.zarr", version, R"("datasets": [{"path": "s0"}])")),
                      "OME-Zarr of version " + version));
        }
        replaceInFile(scratch / "a.zarr/s0/zarr.json", "3", "4");
        VERIFY_NONE(lacks(errorOf(scratch / "a.zarr"), "Zarr of version 4"));
        replaceInFile(writeBigDataViewer(scratch.path()), "<SpimData>", R"(<SpimData version="0.9">)");
        VERIFY_NONE(lacks(notesOf(scratch / "views.xml"), "version 0.9"));
        hdf5::writeText(hdf5::openFileForUpdate(writeImaris(scratch.path())), "ImarisVersion", "7.0.0");
        VERIFY_NONE(lacks(notesOf(scratch / "embryo.ims"), "version 7.0.0"));
        const std::string xml =
            R"(<OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2031-01"><Image><Pixels SizeX="9" SizeY="6"/></Image></OME>)";
        VERIFY_NONE(lacks(notesOf(writeFile(scratch / "a.tif", tiffOf({{}}, {{270, textTag(xml)}}))),
                          "version 2031-01"));
        TiffBuilder ndTiff;
        ndTiff.append(bytesOf(483729, 4));
        ndTiff.addPage({});
        ndTiff.addPage({});
        VERIFY_NONE(lacks(errorOf(writeFile(scratch / "a.tif", ndTiff.bytes())), "NDTiff of version 4"));
    }

    void keepsTheOmeXmlsVoxelSizeWhereAStoreHasNoScale() {
        const Scratch scratch;
        const fs::path store = writeZarr2(scratch.path());
        writeFile(store / "0/.zattrs",
                  R"({"multiscales": [{"version": "0.2", "datasets": [{"path": "full"}]}]})");
        replaceInFile(store / "OME/METADATA.ome.xml", "<Pixels",
                      R"(<Pixels PhysicalSizeZ="2" PhysicalSizeY="0.25" PhysicalSizeX="0.5")");
        VERIFY_NONE(mismatch(*openSource(store), exampleExtent));
        QCOMPARE(voxelSizeOf(*openSource(store)), exampleVoxelSize);
        QCOMPARE(openSource(store)->description().voxelSizeOrigin, "OME-XML");
    }

    void readsZippedZarr() {
        const Scratch scratch;
        for (const fs::path& store : {writeZarr2(scratch.path()), writeZarr3(scratch.path())}) {
            for (const fs::path& path : {zipped(store, store, scratch / "a.ozx", false),
                                         zipped(store, scratch.path(), scratch / "a.ome.zarr.zip", true)}) {
                const auto source = openSource(path);
                VERIFY_NONE(mismatch(*source, exampleExtent));
                QCOMPARE(voxelSizeOf(*source), exampleVoxelSize);
                QCOMPARE(source->description().files, std::vector{path});
                QCOMPARE(source->description().name, "a");
            }
        }
        const fs::path raw =
            writeOmeZarr(scratch / "raw", "0.5", R"("axes": ["z", "y", "x"], "datasets": [{"path": "s0"}])");
        const fs::path path = zipped(raw, raw, scratch / "a.ozx", false);
        VERIFY_NONE(mismatch(*openSource(path), {1, 1, 3, exampleRows, exampleColumns}));
        replaceInFile(path, planeBytes({}), planeBytes({1}));
        VERIFY_NONE(lacks(errorOf(path), "damaged"));
        fs::resize_file(path, 500);
        VERIFY_NONE(lacks(errorOf(path), "not a whole zip file"));
    }

    void readsLuxendosMetadataAndSkipsItsPyramid() {
        const Scratch scratch;
        {
            const hdf5::Handle file = hdf5::createFile(scratch / "a.lux.h5");
            writeStackDataset(file, "Data");
            writeStackDataset(file, "Data_2_2_2");
            const hdf5::Handle type = own(H5Tcopy, H5T_C_S1);
            call(H5Tset_size, type, H5T_VARIABLE);
            const char* json =
                R"({"processingInformation": {"voxel_size_um": {"width": 0.5, "height": 0.25, "depth": 2}}})";
            call(H5Dwrite, hdf5::createDataset(file, "metadata", type, {}, H5P_DEFAULT), type, H5S_ALL,
                 H5S_ALL, H5P_DEFAULT, static_cast<const void*>(&json));
        }
        const auto source = openSource(scratch / "a.lux.h5");
        VERIFY_NONE(mismatch(*source, stack));
        QCOMPARE(voxelSizeOf(*source), exampleVoxelSize);
        QCOMPARE(source->description().series.size(), 1U);
    }

    void takesTheImagesOfAnImarisFileAsSeries() {
        const Scratch scratch;
        const fs::path path = writeImaris(scratch.path());
        {
            const hdf5::Handle file = hdf5::openFileForUpdate(path);
            hdf5::writeNumber(file, "NumberOfDataSets", 3U);
            call(H5Ocopy, file, "DataSet", file, "DataSet1", H5P_DEFAULT, H5P_DEFAULT);
            call(H5Ldelete, file, "DataSet1/ResolutionLevel 0/TimePoint 1", H5P_DEFAULT);
        }
        QCOMPARE(openSource(path)->description().series.size(), 3U);
        VERIFY_NONE(mismatch(*openSource(path, {.series = 0}), exampleExtent));
        VERIFY_NONE(mismatch(*openSource(path, {.series = 1}), {1, 3, 4, exampleRows, exampleColumns}));
        QCOMPARE(voxelSizeOf(*openSource(path, {.series = 1})), "? ? ?");
        VERIFY_NONE(lacks(errorOf(path, {.series = 2}), "0 time points"));
    }

    void followsBigDataViewersTimePointsAndMissingViews() {
        const Scratch scratch;
        fs::path path = writeBigDataViewer(scratch.path());
        const std::string original = readFile(path);
        const auto rewrite = [&](const std::string& times, const std::string& missing = {}) {
            replaceInFile(writeFile(path, original), "5-7:2", times);
            replaceInFile(path, "</Timepoints>", "</Timepoints><MissingViews>" + missing + "</MissingViews>");
            return path;
        };
        for (const char* times : {"5 - 7 : 2", "7-5:2", "7, 5, 7", "7-4:2"}) {
            VERIFY_NONE(mismatch(*openSource(rewrite(times)), exampleExtent));
        }
        VERIFY_NONE(lacks(errorOf(rewrite("")), "/t00000/s00/0/cells, is missing"));
        const auto absent = [](int time, int setup) {
            return fmt::format(R"(<MissingView timepoint="{}" setup="{}"/>)", time, setup);
        };
        VERIFY_NONE(lacks(errorOf(rewrite("5-7")), "incomplete"));
        VERIFY_NONE(
            mismatch(*openSource(rewrite("5-7", absent(6, 0) + absent(6, 1) + absent(6, 2))), exampleExtent));
        VERIFY_NONE(lacks(notesOf(path), "not imaged"));
        VERIFY_NONE(mismatch(*openSource(rewrite("5,7", absent(5, 2) + absent(7, 2))),
                             {2, 2, 4, exampleRows, exampleColumns}));
        const auto rest = [](Place place) { return patternAt({1, 2, place.z, place.y, place.x}); };
        VERIFY_NONE(mismatch(*openSource(rewrite("5,7", absent(5, 2)), {.series = 1}), stack, rest));
    }

    void readsPlanesOfPng() {
        const Scratch scratch;
        for (const Place& place : placesInOrder("TCZ", exampleExtent)) {
            writePng(scratch / fmt::format("planes/t{}_c{}_z{}.png", place.t, place.c, place.z), place);
        }
        VERIFY_NONE(mismatch(*openSource(scratch / "planes"), exampleExtent));
        writePng(scratch / "figure.png", {});
        VERIFY_NONE(mismatch(*openSource(scratch / "figure.png"), plane));
        QCOMPARE(findSources(scratch.path()), std::vector{scratch / "planes"});

        const fs::path last = scratch / "planes/t1_c2_z3.png";
        std::string bytes = readFile(last);
        bytes[bytes.size() - 30] ^= 1;
        writeFile(last, bytes);
        VERIFY_NONE(lacks(errorOf(scratch / "planes"), "t1_c2_z3.png: it is not a sound PNG file"));
        fs::resize_file(last, 60);
        VERIFY_NONE(lacks(errorOf(scratch / "planes"),
                          "23 of 24 planes are readable (t1_c2_z3.png: the file is truncated"));
        writePng(last, {}, 5);
        VERIFY_NONE(lacks(errorOf(scratch / "planes"), "t1_c2_z3.png is 5 × 9"));
    }

    void decodesJpeg2000InTiff() {
        const Scratch scratch;
        for (const bool isBoxed : {false, true}) {
            const std::string data = jpeg2000Of(scratch / "stream", isBoxed);
            const fs::path path = scratch / "a.tif";
            VERIFY_NONE(
                mismatch(*openSource(writeFile(path, tiffWith(data, {{259, longTag(34712)}}))), plane));
            VERIFY_NONE(lacks(
                errorOf(writeFile(path, tiffWith(data.substr(0, data.size() - 20), {{259, longTag(33005)}}))),
                "damaged"));
            VERIFY_NONE(
                lacks(errorOf(writeFile(path, tiffWith(data, {{259, longTag(34712)}, {256, longTag(8)}}))),
                      "not of the size"));
        }
    }

    void readsMesoSpimsRawWhicheverWayItWasTurned() {
        const Scratch scratch;
        const Place extent{1, 1, 4, 24, 40};
        const auto ramp = [](Place place) { return 1000 * place.z + 50 * place.x + place.y; };
        std::string voxels;
        for (const Place& place : placesInOrder("ZYX", extent)) {
            voxels += bytesOf(static_cast<std::uint16_t>(ramp(place)));
        }
        const fs::path path = writeFile(scratch / "tile.raw", voxels);
        VERIFY_NONE(lacks(errorOf(path), "tile.raw_meta.txt is not beside it"));
        QVERIFY(findSources(scratch.path()).empty());
        for (const char* size : {"[x_pixels] 40\n[y_pixels] 24\n", "[x_pixels] 24\n[y_pixels] 40\n"}) {
            writeFile(scratch / "tile.raw_meta.txt",
                      std::string("[CFG]\n[Pixelsize in um] 3.25\n[z_stepsize] -5\n[z_planes] 4\n") + size);
            VERIFY_NONE(mismatch(*openSource(path), extent, ramp));
            QCOMPARE(voxelSizeOf(*openSource(path)), "5 3.25 3.25");
        }
        QCOMPARE(findSources(scratch.path()), std::vector{path});
        VERIFY_NONE(lacks(notesOf(writeFile(path, std::string(voxels.size(), '\0'))),
                          "x_pixels is taken as the width"));
        const std::string blank(voxels.size(), '\0');
        writeFile(scratch / "tile.raw_meta.txt",
                  "[z_planes] 4\n[camera_type] Orca\n[x_pixels] 24\n[y_pixels] 40\n");
        QCOMPARE(openSource(writeFile(path, blank))->description().shape.x, 40);
        QCOMPARE(openSource(path, {.axes = "ZYX24"})->description().shape.x, 24);
        VERIFY_NONE(lacks(errorOf(path, {.axes = "ZYX25"}), "its width is one of 24, 40"));
        VERIFY_NONE(lacks(errorOf(writeFile(path, voxels.substr(2))), "3 of 4 planes are readable"));
        VERIFY_NONE(lacks(errorOf(writeFile(path, voxels + "xx")), "larger than"));

        // Binned frames are a quarter of the camera's, and must not pass for a file that was cut off.
        writeFile(scratch / "tile.raw_meta.txt",
                  "[Pixelsize in um] 2\n[z_planes] 4\n[x_pixels] 48\n[y_pixels] 80\n");
        VERIFY_NONE(mismatch(*openSource(writeFile(path, voxels)), extent, ramp));
        QCOMPARE(voxelSizeOf(*openSource(path)), "? ? ?");
        VERIFY_NONE(lacks(errorOf(writeFile(path, blank), {.acceptPartial = true}), "24, 40, 48, 80"));
    }
};

QTEST_APPLESS_MAIN(ReportedFilesTest)
#include "reported_files_test.moc"
