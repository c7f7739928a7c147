#include "engine/formats/hdf5/objects.h"
#include "tests/engine/formats/readers/examples.h"

#include <QTest>

#include <random>

// Gives sound HDF5 files contents that no writer would: each must be read, or refused with a message that
// names it. APR_FUZZ_ROUNDS and APR_FUZZ_SEED make a longer run.

using namespace apr;
using namespace apr::test;
using hdf5::call;
using hdf5::Handle;
namespace fs = std::filesystem;

namespace {

class Vandal {
public:
    explicit Vandal(unsigned seed) : m_random(seed) {}

    template <class Item>
    Item among(std::initializer_list<Item> items) {
        return items.begin()[m_random() % items.size()];
    }

    void alter(hid_t file) {
        std::vector<std::string> paths;
        const H5L_iterate2_t collect = [](hid_t, const char* name, const H5L_info2_t*, void* list) {
            static_cast<std::vector<std::string>*>(list)->emplace_back(name);
            return 0;
        };
        call(H5Lvisit2, file, H5_INDEX_NAME, H5_ITER_INC, collect, &paths);
        const std::string path = paths.empty() ? "a" : paths[m_random() % paths.size()];
        const unsigned kind = m_random() % 8;
        if (kind < 4) {
            replaceAttribute(Handle(H5Oopen(file, path.c_str(), H5P_DEFAULT)));
            return;
        }
        H5Ldelete(file, path.c_str(), H5P_DEFAULT);
        if (kind == 4) {
            H5Lcreate_soft(among({"/", "/nowhere", path.c_str()}), file, path.c_str(), H5P_DEFAULT,
                           H5P_DEFAULT);
        } else if (kind < 7) {
            createDataset(file, path);
        }
    }

    /// What HDF5 refuses to create is left out.
    void createDataset(hid_t file, const std::string& path) {
        std::vector<hsize_t> extent(among({0, 1, 2, 3, 3, 3, 3, 4, 5, 7}));
        std::vector<hsize_t> chunk = extent;
        std::vector<hsize_t> largest = extent;
        for (std::size_t axis = 0; axis < extent.size(); ++axis) {
            extent[axis] = m_random() % 12 > 0 ? 1 + m_random() % 12
                                               : among<hsize_t>({0, 70'000, 1ULL << 31, 1ULL << 40});
            chunk[axis] = 1 + m_random() % 6;
            largest[axis] = m_random() % 4 == 0 ? H5S_UNLIMITED : extent[axis];
        }
        const auto rank = static_cast<int>(extent.size());
        const bool chunked = m_random() % 4 > 0;
        const Handle properties = hdf5::datasetProperties();
        if (chunked) {
            H5Pset_chunk(properties, rank, chunk.data());
        }
        if (chunked && m_random() % 2 == 0) {
            const std::array<unsigned, 2> values{among({0U, 1U, 2U, ~0U}), among({0U, 3U})};
            H5Pset_filter(properties, among({1, 2, 3, 6, 32001, 32004, 32015, 40000}), H5Z_FLAG_OPTIONAL,
                          m_random() % 3, values.data());
        }
        const Handle space(H5Screate_simple(rank, extent.data(), chunked ? largest.data() : nullptr));
        const hid_t type = among({H5T_STD_U8LE, H5T_STD_U16LE, H5T_STD_U16LE, H5T_STD_I16BE, H5T_IEEE_F64BE,
                                  H5T_C_S1, H5T_NATIVE_LDOUBLE});
        const Handle dataset(
            H5Dcreate2(file, path.c_str(), type, space, H5P_DEFAULT, properties, H5P_DEFAULT));
        if (dataset >= 0 && chunked) {
            writeSomeChunks(dataset, chunk, H5Tget_size(type));
        }
    }

private:
    void writeSomeChunks(hid_t dataset, const std::vector<hsize_t>& chunk, std::size_t bytes) {
        for (const hsize_t length : chunk) {
            bytes *= length;
        }
        for (int count = among({0, 1, 30}); count > 0; --count) {
            std::vector<hsize_t> origin = chunk;
            std::ranges::transform(chunk, origin.begin(),
                                   [this](hsize_t length) { return length * among({0, 0, 1, 2}); });
            if (std::ranges::equal(origin, hdf5::extentOf(dataset), std::less())) {
                const std::string stored(bytes, among({'\0', '\1', '\xFF'}));
                H5Dwrite_chunk(dataset, H5P_DEFAULT, among({0U, ~0U, ~0U}), origin.data(), bytes,
                               stored.data());
            }
        }
    }

    void replaceAttribute(hid_t object) {
        if (object < 0) {
            return;
        }
        const char* name = among({"ImageSizeZ", "ImageSizeX", "X", "ExtMin0", "ExtMax2", "Unit", "Color",
                                  "Name", "TimePoint1", "TimePoint2", "FileTimePoints", "dataType",
                                  "axistags", "axes", "DIMENSION_LABELS", "element_size_um"});
        H5Adelete(object, name);
        if (m_random() % 3 == 0) {
            std::vector<double> numbers(1 + m_random() % 6);
            std::ranges::generate(numbers, [this] {
                return among({0.0, 1.0, -1.0, 3.5, 1e300, double{NAN}, double{INFINITY}});
            });
            hdf5::writeArray(object, name, H5T_NATIVE_DOUBLE, numbers.data(), numbers.size());
            return;
        }
        hdf5::writeText(object, name,
                        among({"",
                               "0",
                               "1",
                               "-1",
                               "5",
                               "99999999999999999999",
                               "1e308",
                               "nan",
                               "zyx",
                               "xxx",
                               "xyz",
                               "tcz",
                               "yxs",
                               "czyx",
                               "\xFF\xFE",
                               "9 9 9",
                               "9999-99-99 99:99:99",
                               "0-0-0 0:0:0",
                               R"({"axes": [{"key": "x"}, {"key": "c"}, {"key": "t"}]})",
                               R"({"axes": 1})"}));
    }

    std::mt19937 m_random;
};

fs::path writeDatasets(const fs::path& folder) {
    const Handle file = hdf5::createFile(folder / "plain.h5");
    const Handle dataset = hdf5::createDataset(
        file, "a", H5T_STD_U16LE, std::array<hsize_t, 3>{1, exampleRows, exampleColumns}, H5P_DEFAULT);
    call(H5Dwrite, dataset, H5T_STD_U16LE, H5S_ALL, H5S_ALL, H5P_DEFAULT, planeBytes({}).data());
    return folder / "plain.h5";
}

} // namespace

class Hdf5StructureTest : public QObject {
    Q_OBJECT

private slots:
    void oddContentsAreReadOrRefused() {
        Vandal vandal(fuzzSeed());
        for (const auto write : {writeDatasets, writeImaris, writeBigDataViewer}) {
            const Scratch scratch;
            const fs::path opened = write(scratch.path());
            const fs::path data = opened.extension() == ".xml" ? scratch / "views.h5" : opened;
            const std::string sound = readFile(data);
            int refused = 0;
            for (int round = 0; round < fuzzRounds(); ++round) {
                writeFile(data, sound);
                for (int count = vandal.among({1, 2, 6}); count > 0; --count) {
                    vandal.alter(hdf5::openFileForUpdate(data));
                }
                const std::string error = errorOf(
                    opened, vandal.among({SourceOptions(), {.acceptPartial = true}, {.sparse = true}}));
                VERIFY_NONE(error.empty() ? error : lacks(error, scratch.path().string()));
                refused += error.empty() ? 0 : 1;
            }
            QVERIFY2(refused > 0 && refused < fuzzRounds(), opened.c_str());
        }
    }
};

QTEST_APPLESS_MAIN(Hdf5StructureTest)
#include "hdf5_structure_test.moc"
