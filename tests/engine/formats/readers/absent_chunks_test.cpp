#include "engine/formats/hdf5/objects.h"
#include "tests/engine/formats/readers/examples.h"
#include "tests/support/test_volumes.h"

#include <QTest>

using namespace apr;
using namespace apr::test;
namespace fs = std::filesystem;

namespace {

constexpr Place stack{1, 1, 64, 64, 64};
constexpr Place cube{1, 1, 16, 16, 16};

double noisy(Place place) {
    return 1 + patternAt(place) % 100;
}

/// Two balls on a background of 0. The first crosses the faces of chunks, and the second lies within one.
double balls(Place place) {
    const auto within = [&](int z, int y, int x, int radius) {
        return std::hypot(place.z - z, place.y - y, place.x - x) < radius;
    };
    return within(16, 16, 16, 7) || within(24, 56, 56, 4) ? noisy(place) : 0;
}

/// In chunks of one plane, of which `isWritten` picks some.
fs::path writePlanes(const fs::path& path, bool ownFillValue, const Values& values,
                     bool (*isWritten)(int z)) {
    const hdf5::Handle file = hdf5::createFile(path);
    const hdf5::Handle properties = hdf5::datasetProperties();
    hdf5::call(H5Pset_chunk, properties, 3, std::array<hsize_t, 3>{1, 64, 64}.data());
    if (const int zero = 0; ownFillValue) {
        hdf5::call(H5Pset_fill_value, properties, H5T_NATIVE_INT, &zero);
    }
    const hdf5::Handle dataset =
        hdf5::createDataset(file, "a", H5T_NATIVE_UINT16, std::array<hsize_t, 3>{64, 64, 64}, properties);
    for (int z = 0; z < stack.z; ++z) {
        std::vector<std::uint16_t> plane;
        for (const Place& place : placesInOrder("YX", stack)) {
            plane.push_back(static_cast<std::uint16_t>(values({0, 0, z, place.y, place.x})));
        }
        if (isWritten(z)) {
            hdf5::call(H5Dwrite_chunk, dataset, H5P_DEFAULT, 0, std::array<hsize_t, 3>{hsize_t(z)}.data(),
                       2 * plane.size(), plane.data());
        }
    }
    return path;
}

} // namespace

class AbsentChunksTest : public QObject {
    Q_OBJECT

private slots:
    void opensASparseImageAndSaysSo() {
        for (const int levels : {1, 2}) {
            const auto source = openSource(write(levels, balls));
            VERIFY_NONE(mismatch(*source, stack, balls));
            VERIFY_NONE(
                lacks(source->description().notes.at(0).text(), "55 of its 64 chunks are not stored"));
        }
    }

    void opensAnImageThatTapersOffBeforeItsAbsentEnd() {
        const auto cone = [](Place place) {
            return std::hypot(place.y - 32, place.x - 32) < 20 - place.z ? noisy(place) : 0;
        };
        const fs::path path = writeSparseZarr(m_scratch.path(), stack, {1, 1, 1, 64, 64}, 1, cone);
        VERIFY_NONE(mismatch(*openSource(path), stack, cone));
        for (int z = 12; z < 20; ++z) {
            fs::remove_all(path / "0" / std::to_string(z));
        }
        VERIFY_NONE(lacks(errorOf(path), "12 of 64 planes are readable"));
    }

    void opensAnImageThatIsPaddedWithZeros() {
        const auto padded = [](Place place) { return place.z < 40 && place.x > 20 ? noisy(place) : 0; };
        VERIFY_NONE(mismatch(*openSource(write(1, padded)), stack, padded));
    }

    void countsThePlanesOfAnInterruptedAcquisition() {
        for (const int levels : {1, 2}) {
            const fs::path path = write(levels, [](Place place) { return place.z < 32 ? noisy(place) : 0; });
            VERIFY_NONE(lacks(errorOf(path), "32 of 64 planes are readable"));
            VERIFY_NONE(mismatch(*openSource(path, {.acceptPartial = true}), {1, 1, 32, 64, 64}, noisy));
        }
    }

    void noticesAnyOneLostChunkOfADenseImage() {
        const fs::path path = write(1, noisy);
        for (const Place& at : placesInOrder("ZYX", {1, 1, 4, 4, 4})) {
            const fs::path chunk =
                path / "0" / std::to_string(at.z) / std::to_string(at.y) / std::to_string(at.x);
            fs::rename(chunk, m_scratch / "aside");
            VERIFY_NONE(lacks(errorOf(path), "48 of 64 planes are readable"));
            fs::rename(m_scratch / "aside", chunk);
        }
    }

    void noticesTheEndOfASparseImageThatIsCutOff() {
        const fs::path path = write(1, balls);
        fs::remove_all(path / "0/1");
        VERIFY_NONE(lacks(errorOf(path), "its last planes are among them"));
    }

    void asksThePyramid() {
        const auto holed = [](Place place) { return place.z / 16 == 1 && place.x < 16 ? 0 : noisy(place); };
        VERIFY_NONE(mismatch(*openSource(write(2, holed)), stack, holed));
        VERIFY_NONE(lacks(errorOf(write(1, holed)), "breaks off"));
        VERIFY_NONE(mismatch(*openSource(write(1, holed), {.sparse = true}), stack, holed));
        fs::remove(write(2, balls) / "0/1/3/3");
        VERIFY_NONE(lacks(errorOf(m_scratch / "sparse.zarr"), "smaller version has data"));
        fs::remove_all(write(2, balls) / "1");
        VERIFY_NONE(lacks(errorOf(m_scratch / "sparse.zarr"), "smaller versions were never written"));
    }

    void refusesAStoreWithNoChunks() {
        VERIFY_NONE(lacks(errorOf(write(1, [](Place) { return 0; })), "0 of 64 planes are readable"));
    }

    void noticesChunksThatComeOrGoWhileItIsOpen() {
        const fs::path path = write(1, balls);
        const auto source = openSource(path);
        fs::copy(path / "0/0/0/0", path / "0/0/0/3");
        QVERIFY_THROWS_EXCEPTION(InputError, voxelsAsFloats(*source->volume(0, 0)));
        fs::remove(path / "0/0/0/3");
        fs::remove(path / "0/1/3/3");
        QVERIFY_THROWS_EXCEPTION(InputError, voxelsAsFloats(*source->volume(0, 0)));
    }

    void judgesHdf5Alike() {
        const fs::path path = m_scratch / "a.h5";
        for (const bool ownFillValue : {false, true}) {
            writePlanes(path, ownFillValue, noisy, [](int z) { return z != 20; });
            VERIFY_NONE(lacks(errorOf(path), "63 of 64 planes are readable"));
            writePlanes(path, ownFillValue, noisy, [](int z) { return z < 20; });
            VERIFY_NONE(lacks(errorOf(path), "20 of 64 planes are readable"));
        }
        const auto someOfTheEmpty = [](int z) { return z > 4 && z < 40; };
        VERIFY_NONE(mismatch(*openSource(writePlanes(path, true, balls, someOfTheEmpty)), stack, balls));
        QCOMPARE(failureOf(writePlanes(path, false, balls, someOfTheEmpty)).remedy, Remedy::AcceptSparse);
        VERIFY_NONE(mismatch(*openSource(path, {.sparse = true}), stack, balls));
    }

    void doesNotFillWhatOtherFilesOfAnHdf5DatasetLack() {
        const fs::path path = m_scratch / "outer.h5";
        const auto writeOuter = [&](const hdf5::Handle& properties) {
            const hdf5::Handle file =
                hdf5::own(H5Fcreate, path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
            std::ignore = hdf5::createDataset(file, "a", H5T_NATIVE_UINT16,
                                              std::array<hsize_t, 3>{128, 64, 64}, properties);
        };
        const hdf5::Handle raw = hdf5::datasetProperties();
        hdf5::call(H5Pset_external, raw, writeFile(m_scratch / "a.raw", "too short").c_str(), 0,
                   H5F_UNLIMITED);
        writeOuter(raw);
        VERIFY_NONE(lacks(errorOf(path), "a.raw, which is missing or truncated"));

        const hdf5::Handle half = hdf5::datasetProperties();
        const hdf5::Handle source =
            hdf5::own(H5Screate_simple, 3, std::array<hsize_t, 3>{64, 64, 64}.data(), nullptr);
        const hdf5::Handle target =
            hdf5::own(H5Screate_simple, 3, std::array<hsize_t, 3>{128, 64, 64}.data(), nullptr);
        hdf5::call(H5Sselect_hyperslab, target, H5S_SELECT_SET, std::array<hsize_t, 3>{}.data(), nullptr,
                   std::array<hsize_t, 3>{64, 64, 64}.data(), nullptr);
        writePlanes(m_scratch / "a.h5", false, noisy, [](int) { return true; });
        hdf5::call(H5Pset_virtual, half, target, "a.h5", "a", source);
        writeOuter(half);
        VERIFY_NONE(lacks(errorOf(path), "262144 of its 524288 voxels have no source"));
        VERIFY_NONE(errorOf(path, {.sparse = true}));
    }

private:
    fs::path write(int levels, const Values& values) {
        return writeSparseZarr(m_scratch.path(), stack, cube, levels, values);
    }

    Scratch m_scratch;
};

QTEST_APPLESS_MAIN(AbsentChunksTest)
#include "absent_chunks_test.moc"
