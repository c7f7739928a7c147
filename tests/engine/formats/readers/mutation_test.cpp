#include "engine/formats/readers/find_sources.h"
#include "tests/engine/formats/readers/codec_examples.h"
#include "tests/engine/formats/readers/vendor_examples.h"

#include <QTest>

#include <random>

// Damages the examples at random. Each must then be read, or refused with a message that names it.
// APR_FUZZ_ROUNDS and APR_FUZZ_SEED make a longer run, which is meant for a build with sanitizers.

using namespace apr;
using namespace apr::test;
namespace fs = std::filesystem;

namespace {

template <class Items>
auto pick(const Items& items, std::mt19937& random) {
    return items[random() % items.size()];
}

void mutateNumberInText(std::string& bytes, std::size_t from, bool mayResize, std::mt19937& random) {
    constexpr std::array numbers{
        "0",     "1",   "2",    "7",  "-1",  "99", "65536", "2147483648", "9223372036854775807",
        "1e308", "nan", "\"\"", "[]", "null"};
    const std::size_t begin = bytes.find_first_of("0123456789", from);
    if (begin != std::string::npos) {
        const std::string number = pick(numbers, random);
        const std::size_t old =
            mayResize ? bytes.find_first_not_of("0123456789", begin) - begin : number.size();
        bytes.replace(begin, old, number);
    }
}

/// Puts another tag about the layout in the place of the next photometric tag, which a page can do without.
void replaceDirectoryEntry(std::string& bytes, std::size_t from, std::uint32_t value, std::mt19937& random) {
    constexpr std::array<std::uint16_t, 16> tags{254, 256, 257, 258, 259, 259, 266, 277,
                                                 278, 284, 317, 322, 323, 324, 339, 32997};
    constexpr std::array<std::uint16_t, 6> types{1, 3, 3, 4, 5, 16};
    const std::size_t entry = bytes.find(bytesOf(std::uint16_t{262}, std::uint16_t{4}), from);
    const std::uint32_t count = random() % 4 == 0 ? 2 : 1;
    bytes.replace(entry == std::string::npos ? from : entry, 12,
                  bytesOf(pick(tags, random), pick(types, random), count, value));
}

/// In a binary file, bytes keep their places, or nothing beyond the header would be reached.
void mutate(std::string& bytes, std::mt19937& random) {
    constexpr std::array words{0U, 1U, 2U, 3U, 5U, 8U, 12U, 16U, 64U, 0xFFFFU, 0x7FFFFFFFU, 0xFFFFFFFFU};
    const bool mayResize = bytes.find('\0') == std::string::npos;
    const std::size_t at =
        random() % (random() % 2 == 0 ? bytes.size() : std::min<std::size_t>(bytes.size(), 1200));
    switch (random() % 8) {
    case 0:
        bytes.resize(at + 1);
        break;
    case 1:
        bytes[at] = static_cast<char>(random());
        break;
    case 2:
        bytes[at] = static_cast<char>(bytes[at] ^ 1 << random() % 8);
        break;
    case 3:
        bytes.replace(at, 4, bytesOf(pick(words, random)));
        break;
    case 4:
        bytes.replace(at, 12, bytes.substr(random() % bytes.size(), 12));
        break;
    case 5:
        replaceDirectoryEntry(bytes, at, pick(words, random), random);
        break;
    default:
        mutateNumberInText(bytes, at, mayResize, random);
    }
}

/// HDF5 files are left out: their bytes are the library's to check, and hdf5_structure_test varies the rest.
std::vector<fs::path> filesToDamage(const fs::path& folder) {
    std::vector<fs::path> files;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
        const std::string name = entry.path().filename().string();
        const bool isChunk = name.find_first_not_of("0123456789.") == std::string::npos;
        if (entry.is_regular_file() && !name.ends_with(".h5")) {
            files.insert(files.end(), isChunk ? 1 : 20, entry.path());
        }
    }
    std::ranges::sort(files);
    return files;
}

fs::path writeZippedZarr(const fs::path& folder, bool deflates) {
    const Scratch unpacked;
    const fs::path store = writeZarr3(unpacked.path());
    return zipped(store, store, folder / "a.ozx", deflates);
}

fs::path writeJpeg2000Tiff(const fs::path& folder, bool isBoxed) {
    return writeFile(folder / "a.tif",
                     tiffWith(jpeg2000Of(folder / "a.tif", isBoxed), {{259, longTag(34712)}}));
}

const std::vector<std::function<fs::path(const fs::path&)>> examples{
    [](const fs::path& folder) { return writeImageJ(folder, false); },
    [](const fs::path& folder) { return writeImageJ(folder, true); },
    [](const fs::path& folder) { return writeOmeTiff(folder, "ZCT"); },
    [](const fs::path& folder) { return writeOmeSet(folder, "c0.ome.tif").parent_path(); },
    [](const fs::path& folder) { return writeOmeSet(folder, "set.companion.ome"); },
    [](const fs::path& folder) { return writeMicroManager(folder, 24); },
    [](const fs::path& folder) { return writeMetaMorph(folder, 2); },
    writeNdTiff,
    writeShaped,
    writeScanImage,
    writeLsm,
    writeBigDataViewer,
    writeZarr2,
    writeZarr3,
    [](const fs::path& folder) { return writeZippedZarr(folder, false); },
    [](const fs::path& folder) { return writeZippedZarr(folder, true); },
    [](const fs::path& folder) { return writeJpeg2000Tiff(folder, false); },
    [](const fs::path& folder) { return writeJpeg2000Tiff(folder, true); },
    [](const fs::path& folder) {
        writePng(folder / "z0.png", {});
        return writePng(folder / "z1.png", {0, 0, 1}).parent_path();
    },
    [](const fs::path& folder) {
        writeFile(folder / "a.raw_meta.txt", "[z_planes] 2\n[x_pixels] 24\n[y_pixels] 40\n");
        return writeFile(folder / "a.raw", planeBytes({}, 48, 40));
    },
    [](const fs::path& folder) {
        const auto stripes = [](Place at) { return 7 * at.x * at.x % 997 + 3 * at.y; };
        return writeNd2(folder,
                        {.frames = 8, .rows = 16, .columns = 20, .isCutOff = true, .values = stripes});
    },
    [](const fs::path& folder) { return writeCzi(folder, cziPlanes(0, {2, 1, 2, 6, 9})); },
    [](const fs::path& folder) { return writeCzi(folder, cziPlanes(4, {1, 1, 2, 20, 40})); },
    [](const fs::path& folder) {
        return writeCzi(
            folder,
            {{{}, 6}, {.pixels = {{0, 0, 0, 2, 5}}, .compression = 5, .indices = {{'M', 1}}, .part = 1}});
    },
    [](const fs::path& folder) { return writeNd2(folder, {.inPhases = true}); },
    [](const fs::path& folder) { return writeNd2(folder, {2, true}); },
    [](const fs::path& folder) { return writeLif(folder, {{"tiles", "MZCYX"}, {"scan", "LZX"}}); },
    [](const fs::path& folder) { return writeDeltaVision(folder, 1, 2); },
    [](const fs::path& folder) { return writeMrc(folder, false); },
    writeBigDataViewerN5,
    [](const fs::path& folder) {
        writeN5Dataset(folder / "plain.n5", "CZYX", {}, "raw",
                       R"("resolution": [1, 2, 3, 1], "unit": "um", )");
        return folder / "plain.n5";
    },
    [](const fs::path& folder) {
        return writeSparseZarr(folder, {1, 1, 16, 16, 32}, {1, 1, 8, 16, 16}, 2,
                               [](Place place) { return place.x < 12 ? patternAt(place) : 0; });
    }};

} // namespace

class MutationTest : public QObject {
    Q_OBJECT

private slots:
    void damagedFilesAreReadOrRefused() {
        for (const auto& write : examples) {
            const Scratch scratch;
            const fs::path path = write(scratch.path());
            const std::vector<fs::path> files = filesToDamage(scratch.path());
            int refused = 0;
            for (int round = 0; round < fuzzRounds(); ++round) {
                const fs::path file = pick(files, m_random);
                const std::string sound = readFile(file);
                std::string damaged = sound;
                for (unsigned count = 1 + m_random() % 3; count > 0; --count) {
                    mutate(damaged, m_random);
                }
                writeFile(file, damaged);
                const std::string error = errorOf(path, pick(m_options, m_random));
                VERIFY_NONE(error.empty() ? error : lacks(error, scratch.path().string()));
                refused += error.empty() ? 0 : 1;
                writeFile(file, sound);
            }
            QVERIFY2(refused > 0 && refused < fuzzRounds(), path.c_str());
        }
    }

    void anyNamesAreReadOrRefused() {
        constexpr std::array words{"z", "_c", "T", "_", "pos", "img_", "Cy", "-", "", "."};
        constexpr std::array numbers{"0", "1", "01", "2", "3", "488", "561", "999999999999999999", ""};
        const std::string plane = tiffOf({{}});
        for (int round = 0; round < fuzzRounds(); ++round) {
            const Scratch scratch;
            const std::array<std::string, 3> texts{pick(words, m_random), pick(words, m_random),
                                                   pick(words, m_random)};
            for (unsigned count = 2 + m_random() % 12; count > 0; --count) {
                std::string name = "a";
                for (const std::string& text : texts) {
                    name += (m_random() % 12 == 0 ? pick(words, m_random) : text) +
                            numbers[m_random() % (2 + round % 8)];
                }
                writeFile(scratch / (name + ".tif"), plane);
            }
            const std::string error = errorOf(scratch.path(), pick(m_options, m_random));
            VERIFY_NONE(error.empty() ? error : lacks(error, scratch.path().string()));
            QVERIFY(!findSources(scratch.path()).empty());
        }
    }

private:
    std::mt19937 m_random{fuzzSeed()};
    std::array<SourceOptions, 7> m_options{{{},
                                            {},
                                            {.acceptPartial = true},
                                            {.acceptPartial = true},
                                            {.sparse = true},
                                            {.series = 1},
                                            {.axes = "ZC2YX"}}};
};

QTEST_APPLESS_MAIN(MutationTest)
#include "mutation_test.moc"
