#include "tests/gui/support/gui_support.h"

#include "engine/formats/export/image_writers.h"
#include "tests/support/test_apr_files.h"

#include <QTest>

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

void writeVolume(const std::filesystem::path& file, const std::shared_ptr<const Volume>& volume) {
    BlobSource source(volume->shape(), volume->type());
    source.volumes = {volume};
    write(file, source);
}

} // namespace apr::test
