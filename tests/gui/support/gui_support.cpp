#include "tests/gui/support/gui_support.h"

#include "engine/formats/export/image_writers.h"
#include "tests/support/test_apr_files.h"
#include "tests/support/test_volumes.h"

#include <QTest>

#include <random>

namespace apr::test {
namespace {

std::filesystem::path write(const std::filesystem::path& file, const ImageSource& source) {
    SafeOutput output(file, true);
    writeOmeTiff(output, source);
    output.commit();
    return file;
}

} // namespace

void useTemporaryHome() {
    static const QTemporaryDir home;
    qputenv("HOME", home.path().toLocal8Bit());
    for (const char* folder : {"XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME"}) {
        qunsetenv(folder);
    }
}

void waitUntil(const std::function<bool()>& done) {
    if (!QTest::qWaitFor(done, 60'000)) {
        throw std::runtime_error("timed out");
    }
}

void settle(const gui::Workspace& workspace) {
    waitUntil([&workspace] { return workspace.isIdle(); });
}

std::filesystem::path writeBlobs(const std::filesystem::path& file, Shape shape, int channels, int timePoints,
                                 VoxelType type) {
    BlobSource source(shape, type, channels, timePoints);
    source.facts.metadata.clear();
    return write(file, source);
}

std::filesystem::path writeSpots(const std::filesystem::path& file, int channels) {
    constexpr Shape shape{24, 64, 72};
    BlobSource source(shape, VoxelType::UInt16, channels);
    std::mt19937 random(1);
    std::normal_distribution noise(500.0, 10.0);
    for (int channel = 0; channel < channels; ++channel) {
        source.volumes.at(channel) = makeVolume(shape, VoxelType::UInt16, [&](int z, int y, int x) {
            const auto rank = std::ranges::find(spots, gui::Voxel{z, y, x}) - spots.begin();
            const bool isSpot = channel == channels - 1 && rank < std::ssize(spots);
            return isSpot ? 900.0 - 100.0 * static_cast<double>(rank) : noise(random);
        });
    }
    return write(file, source);
}

void writeVolume(const std::filesystem::path& file, const std::shared_ptr<const Volume>& volume) {
    BlobSource source(volume->shape(), volume->type());
    source.volumes = {volume};
    write(file, source);
}

} // namespace apr::test
