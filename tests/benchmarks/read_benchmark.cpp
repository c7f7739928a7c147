// read_benchmark [--whole] INPUT…: the time to the first picture, and the speed of reading beside that of a
// plain parallel pread of the same files. Run it twice, so that the files are in the page cache. --whole adds
// the speed of opening a file and reading it into fresh memory, as readers in Python do.

#include "engine/base/interleaved_volume.h"
#include "engine/base/platform/input_file.h"
#include "engine/compute/cpu/cpu_backend.h"
#include "engine/formats/readers/image_series.h"
#include "engine/formats/readers/image_source.h"

#include <fmt/format.h>
#include <tbb/parallel_for.h>

#include <chrono>

namespace {

using namespace apr;
namespace fs = std::filesystem;

constexpr int slabPlanes = 32;
/// So that small planes make enough pieces for all threads.
constexpr std::int64_t leastSlabVoxels = 1 << 24;

template <class Work>
double secondsOf(Work work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// `slab` has room for all channels, one after the other.
void readAllChannels(const std::vector<std::shared_ptr<const Volume>>& channels, const Box& box,
                     const HostBuffer& slab) {
    const std::int64_t rowBytes = box.x.size() * bytesPerVoxel(channels.front()->type());
    std::vector<VoxelLoad> loads;
    for (std::size_t i = 0; i < channels.size(); ++i) {
        std::byte* const voxels = slab.data() + i * box.z.size() * box.y.size() * rowBytes;
        loads.push_back(
            {channels[i].get(), {voxels, box.z.begin, box.z.size(), 0, rowBytes, rowBytes * box.y.size()}});
        if (i + 1 == channels.size() || !sharePixels(*channels[i], *channels[i + 1])) {
            makeCpuBackend()->load(std::exchange(loads, {}), box);
        }
    }
}

/// As a conversion on the CPU does: one slab after the other into the same buffer, each on all threads.
void readSlabs(const ImageSource& source, HostBuffer& slab, int planes) {
    const SourceDescription& description = source.description();
    const ImageSeries series = selectSeries(source);
    for (int time = 0; time < description.timePoints; ++time) {
        const auto channels = series.channelsAt(time);
        const auto planesToFill =
            static_cast<int>(leastSlabVoxels / description.shape.y / description.shape.x);
        const int step = roundUp(std::max(planes, planesToFill), channels.front()->chunkShape().z);
        for (int z = 0; z < description.shape.z; z += step) {
            Box box = Box::whole(description.shape);
            box.z = Range{z, z + step}.clippedTo(box.z);
            slab.reserve(channels.size() * box.shape().count() * bytesPerVoxel(description.type));
            readAllChannels(channels, box, slab);
        }
    }
}

std::vector<fs::path> regularFiles(const SourceDescription& description) {
    std::vector<fs::path> files = description.files;
    if (fs::is_directory(files.front())) {
        files.assign(fs::recursive_directory_iterator(description.files.front()), {});
    }
    std::erase_if(files, [](const fs::path& file) { return !fs::is_regular_file(file); });
    return files;
}

/// In pieces of 1 MiB, spread over a buffer of the same size as the slab.
void readPlainly(const std::vector<fs::path>& files, const HostBuffer& slab) {
    const std::size_t pieceBytes = std::min<std::size_t>(1 << 20, slab.size());
    tbb::parallel_for(std::size_t{0}, files.size(), [&](std::size_t index) {
        const InputFile file(files[index]);
        const std::size_t pieces = divideUp<std::size_t>(file.size(), pieceBytes);
        tbb::parallel_for(std::size_t{0}, pieces, [&](std::size_t piece) {
            const std::size_t offset = piece * pieceBytes;
            std::byte* out = slab.data() + (index * pieces + piece) % (slab.size() / pieceBytes) * pieceBytes;
            file.read(offset, std::span(out, std::min<std::size_t>(pieceBytes, file.size() - offset)));
        });
    });
}

void readWhole(const fs::path& path) {
    HostBuffer voxels;
    readSlabs(*openSource(path), voxels, maxAxisLength);
}

void measure(const fs::path& path, bool alsoWhole) {
    std::shared_ptr<const ImageSource> source;
    HostBuffer slab;
    const double firstPicture = secondsOf([&] {
        source = openSource(path);
        Box plane = Box::whole(source->description().shape);
        plane.z = {plane.z.end / 2, plane.z.end / 2 + 1};
        slab.reserve(plane.shape().count() * bytesPerVoxel(source->description().type));
        readInParallel(*source->volume(0, 0), plane, slab.data());
    });
    const SourceDescription& description = source->description();
    const std::vector<fs::path> files = regularFiles(description);
    double reading = 1e9;
    double plain = 1e9;
    for (int repeat = 0; repeat < 7; ++repeat) {
        reading = std::min(reading, secondsOf([&] { readSlabs(*source, slab, slabPlanes); }));
        plain = std::min(plain, secondsOf([&] { readPlainly(files, slab); }));
    }
    const double gigabytes =
        1e-9 * static_cast<double>(description.shape.count() * bytesPerVoxel(description.type)) *
        description.timePoints * description.channelCount();
    double whole = 1e9;
    for (int repeat = 0; alsoWhole && repeat < 5; ++repeat) {
        whole = std::min(whole, secondsOf([&] { readWhole(path); }));
    }
    fmt::println("{:<28} {:>10.3f} {:>10.2f} {:>9.0f}%{}", path.filename().string(), firstPicture,
                 gigabytes / reading, 100 * plain / reading,
                 alsoWhole ? fmt::format(" {:>11.2f}", gigabytes / whole) : "");
}

} // namespace

int main(int argc, char** argv) {
    const bool alsoWhole = argc > 1 && argv[1] == std::string_view("--whole");
    fmt::println("{:<28} {:>10} {:>10} {:>10}{}", "Input", "Picture, s", "GB/s", "Of pread",
                 alsoWhole ? " Whole, GB/s" : "");
    for (const char* path : std::span(argv, argc).subspan(alsoWhole ? 2 : 1)) {
        try {
            measure(path, alsoWhole);
        } catch (const Error& error) {
            fmt::println("{}", error.what());
        }
    }
}
