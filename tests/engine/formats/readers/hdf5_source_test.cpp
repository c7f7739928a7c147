#include "engine/formats/hdf5/objects.h"
#include "tests/engine/formats/readers/examples.h"

#include <QTest>
#include <nlohmann/json.hpp>

#include <random>

using namespace apr;
using namespace apr::test;
using hdf5::call;
using hdf5::Handle;
namespace fs = std::filesystem;

namespace {

std::vector<hsize_t> lengthsOf(const std::string& order, Place extent) {
    const std::array lengths{extent.t, extent.c, extent.z, extent.y, extent.x};
    std::vector<hsize_t> along;
    for (const char letter : order) {
        along.push_back(lengths[std::string_view("TCZYX").find(letter)]);
    }
    return along;
}

Handle writePattern(hid_t file, const std::string& name, const std::string& order, Place extent,
                    hid_t type = H5T_STD_U16LE, hid_t properties = H5P_DEFAULT) {
    std::vector<int> values;
    std::ranges::transform(placesInOrder(order, extent), std::back_inserter(values), patternAt);
    Handle dataset = hdf5::createDataset(file, name, type, lengthsOf(order, extent), properties);
    call(H5Dwrite, dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data());
    return dataset;
}

Handle chunked(const std::vector<hsize_t>& chunk) {
    Handle properties = hdf5::datasetProperties();
    call(H5Pset_chunk, properties, static_cast<int>(chunk.size()), chunk.data());
    return properties;
}

/// Contiguous, or in chunks with any mixture of the filters that HDF5 has built in.
Handle randomStorage(std::vector<hsize_t> lengths, bool mayPack, std::mt19937& random) {
    if (random() % 4 == 0) {
        return hdf5::datasetProperties();
    }
    for (hsize_t& length : lengths) {
        length = 1 + random() % length;
    }
    Handle properties = chunked(lengths);
    if (mayPack && random() % 2 == 0) {
        call(H5Pset_scaleoffset, properties, H5Z_SO_INT, H5Z_SO_INT_MINBITS_DEFAULT);
    } else if (random() % 2 == 0) {
        call(H5Pset_shuffle, properties);
    }
    if (random() % 2 == 0) {
        call(H5Pset_deflate, properties, 1);
    }
    if (random() % 3 == 0) {
        call(H5Pset_fletcher32, properties);
    }
    return properties;
}

/// A plane as one chunk that `filter` is said to have made.
fs::path writeEncodedPlane(const fs::path& path, H5Z_filter_t filter, const std::string& stored) {
    const Handle file = hdf5::createFile(path);
    const Handle properties = chunked({1, exampleRows, exampleColumns});
    call(H5Pset_filter, properties, filter, H5Z_FLAG_OPTIONAL, filter == H5Z_FILTER_SCALEOFFSET ? 2 : 0,
         std::array<unsigned, 2>{H5Z_SO_INT}.data());
    const Handle dataset = hdf5::createDataset(
        file, "a", H5T_STD_U16LE, lengthsOf("ZYX", {1, 1, 1, exampleRows, exampleColumns}), properties);
    call(H5Dwrite_chunk, dataset, H5P_DEFAULT, 0, std::array<hsize_t, 3>{}.data(), stored.size(),
         stored.data());
    return path;
}

/// Two blocks: 100 bytes as LZ4 literals, then 8 as they are.
std::string lz4Plane() {
    const std::string plane = planeBytes({});
    const auto big = [](char value) { return std::string(3, '\0') + value; };
    return big(0) + big(108) + big(100) + big(102) + "\xF0\x55" + plane.substr(0, 100) + big(8) +
           plane.substr(100);
}

constexpr Place stack{1, 1, 4, exampleRows, exampleColumns};

} // namespace

class Hdf5SourceTest : public QObject {
    Q_OBJECT

private slots:
    void readsAnyOrderTypeAndChunking() {
        for (unsigned seed = 0; seed < 200; ++seed) {
            std::mt19937 random(seed);
            const auto upTo = [&](int most) { return 1 + static_cast<int>(random() % most); };
            const Place extent{upTo(2), upTo(3), upTo(9), upTo(20), upTo(20)};
            std::string order = "TCZYX";
            std::ranges::shuffle(order, random);
            const std::array types{H5T_STD_U16LE, H5T_STD_I32LE,  H5T_STD_U16BE,
                                   H5T_STD_I64BE, H5T_IEEE_F32BE, H5T_IEEE_F64LE};
            const std::size_t type = random() % types.size();
            nlohmann::json tags;
            for (const char letter : order) {
                tags["axes"].push_back({{"key", std::string(1, static_cast<char>(std::tolower(letter)))}});
            }
            const Handle storage = randomStorage(lengthsOf(order, extent), type < 3, random);
            hdf5::writeText(writePattern(hdf5::createFile(m_path), "a", order, extent, types[type], storage),
                            "axistags", tags.dump());
            const std::string wrong = mismatch(*openSource(m_path), extent);
            VERIFY_NONE(wrong.empty() ? wrong : "seed " + std::to_string(seed) + ": " + wrong);
        }
    }

    void readsADatasetThatCanGrowAlongALaterAxis() {
        {
            const Handle access = hdf5::own(H5Pcreate, H5P_FILE_ACCESS);
            call(H5Pset_libver_bounds, access, H5F_LIBVER_LATEST, H5F_LIBVER_LATEST);
            const Handle file = hdf5::own(H5Fcreate, m_path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access);
            const std::array<hsize_t, 3> largest{4, H5S_UNLIMITED, exampleColumns};
            const Handle space =
                hdf5::own(H5Screate_simple, 3, lengthsOf("ZYX", stack).data(), largest.data());
            const std::string voxels =
                planeBytes({}) + planeBytes({0, 0, 1}) + planeBytes({0, 0, 2}) + planeBytes({0, 0, 3});
            call(H5Dwrite,
                 hdf5::own(H5Dcreate2, file, "a", H5T_STD_U16LE, space, H5P_DEFAULT, chunked({2, 2, 4}),
                           H5P_DEFAULT),
                 H5T_STD_U16LE, H5S_ALL, H5S_ALL, H5P_DEFAULT, voxels.data());
        }
        VERIFY_NONE(mismatch(*openSource(m_path), stack));
    }

    void takesTheLargestDatasetAndSaysSo() {
        {
            const Handle file = hdf5::createFile(m_path);
            writePattern(file, "a_preview", "YX", stack);
            writePattern(file, "label", "ZYX", stack);
            hdf5::writeArray(writePattern(file, "raw", "ZYX", stack), "element_size_um", H5T_NATIVE_DOUBLE,
                             std::array{2.0, 0.25, 0.5}.data(), 3);
        }
        const auto source = openSource(m_path);
        QCOMPARE(voxelSizeOf(*source), exampleVoxelSize);
        VERIFY_NONE(lacks(source->description().notes.at(0).text(), "series 2 (/raw)"));
        VERIFY_NONE(lacks(metadataOf(*source, "hdf5_attributes"), "element_size_um = 2, 0.25, 0.5"));
        QCOMPARE(openSource(m_path.string() + ":/a_preview")->description().shape.z, 1);
        QCOMPARE(openSource(m_path, {.series = 0})->description().shape.z, 1);
        VERIFY_NONE(lacks(errorOf(m_path.string() + ":/other"),
                          "no dataset /other; its images are /a_preview, /label, /raw"));
    }

    void decodesLz4AndNamesOtherFilters() {
        VERIFY_NONE(mismatch(*openSource(writeEncodedPlane(m_path, 32004, lz4Plane())),
                             {1, 1, 1, exampleRows, exampleColumns}));
        VERIFY_NONE(lacks(errorOf(writeEncodedPlane(m_path, 307, "x")), "filter bzip2 (307)"));
        VERIFY_NONE(lacks(errorOf(writeEncodedPlane(m_path, H5Z_FILTER_FLETCHER32, planeBytes({}) + "oops")),
                          "damaged"));
    }

    void decodesLzf() {
        // The first row as it is, then a short and a long repeat of it.
        const std::string packed = "\x11" + planeBytes({}, 1) +
                                   "\xC0\x11"
                                   "\xE0\x49\x11";
        const auto firstRow = [](Place place) { return patternAt({0, 0, 0, 0, place.x}); };
        VERIFY_NONE(mismatch(*openSource(writeEncodedPlane(m_path, 32000, packed)),
                             {1, 1, 1, exampleRows, exampleColumns}, firstRow));
        for (const std::string& damaged :
             {packed.substr(0, 10), packed.substr(0, 23), packed + "\xC0\x11", std::string("\xC0\x11")}) {
            VERIFY_NONE(lacks(errorOf(writeEncodedPlane(m_path, 32000, damaged)), "damaged"));
        }
    }

    void survivesDamagedChunks() {
        std::mt19937 random(1);
        const std::string packed = bytesOf(6, '\x08') + std::string(16 + 41, '\x01');
        int refused = 0;
        for (int round = 0; round < 600; ++round) {
            std::string stored = round % 2 == 0 ? lz4Plane() : packed;
            stored[random() % 20] = static_cast<char>(random() >> random() % 32);
            stored.resize(random() % 4 == 0 ? 1 + random() % stored.size() : stored.size());
            const std::string error =
                errorOf(writeEncodedPlane(m_path, round % 2 == 0 ? 32004 : H5Z_FILTER_SCALEOFFSET, stored));
            VERIFY_NONE(error.empty() ? error : lacks(error, "a.h5"));
            refused += error.empty() ? 0 : 1;
        }
        QVERIFY(refused > 100 && refused < 600);
    }

    void doesNotFillPlanesThatWereNeverWritten() {
        {
            const Handle file = hdf5::createFile(m_path);
            const Handle dataset = hdf5::createDataset(file, "a", H5T_STD_U16LE, lengthsOf("ZYX", stack),
                                                       chunked({1, exampleRows, exampleColumns}));
            for (int z = 0; z < 3; ++z) {
                const std::string plane = planeBytes({0, 0, z});
                call(H5Dwrite_chunk, dataset, H5P_DEFAULT, 0, std::array<hsize_t, 3>{hsize_t(z)}.data(),
                     plane.size(), plane.data());
            }
        }
        VERIFY_NONE(lacks(errorOf(m_path), "3 of 4 planes are readable"));
        VERIFY_NONE(
            mismatch(*openSource(m_path, {.acceptPartial = true}), {1, 1, 3, exampleRows, exampleColumns}));
    }

    void cropsImarisToItsTrueSize() {
        const fs::path path = writeImaris(m_scratch.path());
        {
            const auto source = openSource(path);
            VERIFY_NONE(mismatch(*source, exampleExtent));
            QCOMPARE(voxelSizeOf(*source), exampleVoxelSize);
            QCOMPARE(source->description().timeIntervalSeconds, 90);
            QCOMPARE(source->description().channels[1].name, "GFP");
            QCOMPARE(source->description().channels[1].colour, 0x00FF00U);
        }
        call(H5Ldelete, hdf5::openFileForUpdate(path), "DataSet/ResolutionLevel 0/TimePoint 1/Channel 1",
             H5P_DEFAULT);
        VERIFY_NONE(lacks(errorOf(path), "20 of 24 planes are readable"));
        VERIFY_NONE(
            mismatch(*openSource(path, {.acceptPartial = true}), {1, 3, 4, exampleRows, exampleColumns}));
    }

    void doesNotFillTheEndOfAnInterruptedImarisFile() {
        const fs::path path = writeImaris(m_scratch.path());
        {
            const Handle file = hdf5::openFileForUpdate(path);
            const std::string name = "DataSet/ResolutionLevel 0/TimePoint 1/Channel 2/Data";
            call(H5Ldelete, file, name.c_str(), H5P_DEFAULT);
            const Handle dataset = hdf5::createDataset(file, name, H5T_STD_U16LE,
                                                       std::array<hsize_t, 3>{6, 8, 12}, chunked({1, 8, 12}));
            const std::string plane = planeBytes({1, 2, 0}, 8, 12);
            call(H5Dwrite_chunk, dataset, H5P_DEFAULT, 0, std::array<hsize_t, 3>{}.data(), plane.size(),
                 plane.data());
        }
        VERIFY_NONE(lacks(errorOf(path), "21 of 24 planes are readable"));
        VERIFY_NONE(
            mismatch(*openSource(path, {.acceptPartial = true}), {2, 2, 4, exampleRows, exampleColumns}));
    }

    void readsBigDataViewersInt16AsUnsigned() {
        const fs::path xml = writeBigDataViewer(m_scratch.path());
        QVERIFY(patternAt({1, 2}) > 32767);
        for (const fs::path& path : {xml, m_scratch / "views.h5"}) {
            const auto source = openSource(path);
            VERIFY_NONE(mismatch(*source, exampleExtent));
            QCOMPARE(source->description().sourceType, "uint16");
            QCOMPARE(voxelSizeOf(*source), exampleVoxelSize);
        }
        fs::remove(m_scratch / "views.h5");
        VERIFY_NONE(lacks(errorOf(xml), "views.h5, which is missing"));
    }

private:
    Scratch m_scratch;
    fs::path m_path = m_scratch / "a.h5";
};

QTEST_APPLESS_MAIN(Hdf5SourceTest)
#include "hdf5_source_test.moc"
