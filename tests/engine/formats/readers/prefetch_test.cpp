#include "engine/base/platform/input_file.h"
#include "engine/base/read_ahead.h"
#include "tests/engine/formats/readers/reader_checks.h"

#include <QTest>

#include <fcntl.h>
#include <tiffio.h>
#include <unistd.h>

#include <random>

using namespace apr;
namespace fs = std::filesystem;

namespace {

constexpr Shape shape{16, 1024, 1024};

/// Of noise, so that it is about as large with any compression.
fs::path writeStack(const fs::path& path, int compression) {
    const std::unique_ptr<TIFF, void (*)(TIFF*)> tiff(TIFFOpen(path.c_str(), "w"), TIFFClose);
    std::mt19937 random(1);
    std::vector<std::uint16_t> row(shape.x);
    for (int z = 0; z < shape.z; ++z) {
        TIFFSetField(tiff.get(), TIFFTAG_IMAGEWIDTH, shape.x);
        TIFFSetField(tiff.get(), TIFFTAG_IMAGELENGTH, shape.y);
        TIFFSetField(tiff.get(), TIFFTAG_BITSPERSAMPLE, 16);
        TIFFSetField(tiff.get(), TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
        TIFFSetField(tiff.get(), TIFFTAG_ROWSPERSTRIP, 8);
        TIFFSetField(tiff.get(), TIFFTAG_COMPRESSION, compression);
        for (int y = 0; y < shape.y; ++y) {
            std::ranges::generate(row, std::ref(random));
            TIFFWriteScanline(tiff.get(), row.data(), y);
        }
        TIFFWriteDirectory(tiff.get());
    }
    return path;
}

void dropFromCache(const fs::path& path) {
    const int descriptor = open(path.c_str(), O_RDONLY);
    fsync(descriptor);
    posix_fadvise(descriptor, 0, 0, POSIX_FADV_DONTNEED);
    close(descriptor);
}

/// As a multiple of the bytes of `box`.
double readFromDisk(const Box& box, const std::function<void()>& work) {
    const std::uint64_t before = bytesReadFromDisks();
    work();
    return static_cast<double>(bytesReadFromDisks() - before) / 2 / static_cast<double>(box.shape().count());
}

} // namespace

class PrefetchTest : public QObject {
    Q_OBJECT

    test::Scratch m_scratch;

private slots:
    void initTestCase() {
        const fs::path probe = test::writeFile(m_scratch / "probe", std::string(1 << 16, 'a'));
        dropFromCache(probe);
        const std::uint64_t before = bytesReadFromDisks();
        test::readFile(probe);
        if (bytesReadFromDisks() == before) {
            QSKIP("The temporary folder is not on a disk.");
        }
    }

    void fetchesACropAndLittleElse() {
        for (const int compression : {COMPRESSION_NONE, COMPRESSION_PACKBITS}) {
            const fs::path path = writeStack(m_scratch / "stack.tif", compression);
            dropFromCache(path);
            const Box region{{4, 12}, {256, 768}, {0, shape.x}};
            const auto crop = cropVolume(openSource(path, {})->volume(0, 0), region);
            const Box box = Box::whole(crop->shape());
            const double fetched = readFromDisk(box, [&] { crop->prefetch(box); });
            QCOMPARE_GT(fetched, 0.9);
            QCOMPARE_LT(fetched, 1.2);
            QCOMPARE_LT(readFromDisk(box, [&] { std::ignore = readAsFloats(*crop, box); }), 0.05);
        }
    }

    void readsAheadOnceTheDiskHasBeenUsed() {
        const fs::path path = writeStack(m_scratch / "stack.tif", COMPRESSION_NONE);
        const auto volume = openSource(path, {})->volume(0, 0);
        dropFromCache(path);
        ReadAhead ahead(volume);
        std::ignore = readAsFloats(*volume, {{0, 1}, {0, 1}, {0, shape.x}});
        const Box next{{8, 16}, {0, shape.y}, {0, shape.x}};
        const std::uint64_t before = bytesReadFromDisks();
        ahead.expect(next);
        QTRY_VERIFY(std::cmp_greater_equal(bytesReadFromDisks() - before, 2 * next.shape().count()));
    }
};

QTEST_GUILESS_MAIN(PrefetchTest)
#include "prefetch_test.moc"
