#include "tests/engine/formats/readers/reader_checks.h"

#include <fmt/format.h>

#include <cmath>
#include <fstream>
#include <random>

namespace apr::test {
namespace fs = std::filesystem;
namespace {

Range randomRange(int length, std::mt19937& random) {
    const auto pick = [&] { return static_cast<int>(random() % length); };
    const auto [low, high] = std::minmax({pick(), pick()});
    const unsigned kind = random() % 4;
    return kind == 0 ? Range{0, length} : Range{low, (kind == 1 ? low : high) + 1};
}

/// A box that is not the whole is read with a gap between planes, which has to stay untouched.
template <class Voxel>
std::string boxMismatch(const Volume& volume, const Box& box, Place place, const Values& expected) {
    const bool whole = box == Box::whole(volume.shape());
    const Voxel untouched = 77;
    const std::size_t planeVoxels = std::size_t{1} * box.y.size() * box.x.size();
    const std::size_t stride = planeVoxels + (whole ? 0 : 1);
    std::vector<Voxel> voxels(stride * box.z.size(), untouched);
    auto* out = reinterpret_cast<std::byte*>(voxels.data());
    volume.prefetch(box);
    whole ? readInParallel(volume, box, out) : volume.read(box, out, stride * sizeof(Voxel));
    for (std::size_t i = 0; i < voxels.size(); ++i) {
        place.z = box.z.begin + static_cast<int>(i / stride);
        place.y = box.y.begin + static_cast<int>(i % stride) / box.x.size();
        place.x = box.x.begin + static_cast<int>(i % stride) % box.x.size();
        const Voxel wanted = i % stride == planeVoxels ? untouched : static_cast<Voxel>(expected(place));
        if (voxels[i] != wanted && !(std::isnan(voxels[i]) && std::isnan(wanted))) {
            return fmt::format("{} instead of {} at t {} c {} z {} y {} x {}", voxels[i], wanted, place.t,
                               place.c, place.z, place.y, place.x);
        }
    }
    return {};
}

std::string extentText(Place extent) {
    return fmt::format("{} {} {} {} {}", extent.t, extent.c, extent.z, extent.y, extent.x);
}

} // namespace

Scratch::Scratch() : m_path(fs::path(m_folder.path().toStdString()) / "é 細胞") {
    fs::create_directory(m_path);
}

fs::path writeFile(const fs::path& path, const std::string& bytes) {
    fs::create_directories(path.parent_path());
    // Some file systems wait for the disk when a file is overwritten.
    fs::remove(path);
    std::ofstream(path, std::ios::binary) << bytes;
    return path;
}

std::string readFile(const fs::path& path) {
    std::string bytes(fs::file_size(path), '\0');
    std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes));
    return bytes;
}

void replaceInFile(const std::filesystem::path& path, const std::string& old, const std::string& now) {
    std::string text = readFile(path);
    writeFile(path, text.replace(text.find(old), old.size(), now));
}

int patternAt(Place place) {
    return (place.t * 20011 + place.c * 7019 + place.z * 1543 + place.y * 331 + place.x * 7 + 1) % 65521;
}

std::string mismatch(const ImageSource& source, Place extent, const Values& expected) {
    const SourceDescription& description = source.description();
    const Shape shape = description.shape;
    const std::string found =
        extentText({description.timePoints, description.channelCount(), shape.z, shape.y, shape.x});
    if (found != extentText(extent)) {
        return fmt::format("TCZYX is {} instead of {}", found, extentText(extent));
    }
    constexpr int boxesPerVolume = 8;
    std::mt19937 random(7);
    std::string complaint;
    for (int i = 0; i < extent.t * extent.c * boxesPerVolume && complaint.empty(); ++i) {
        const Place place{i / boxesPerVolume / extent.c, i / boxesPerVolume % extent.c};
        const Box box = i % boxesPerVolume == 0
                            ? Box::whole(shape)
                            : Box{randomRange(shape.z, random), randomRange(shape.y, random),
                                  randomRange(shape.x, random)};
        complaint = visitVoxelType(description.type, [&]<class Voxel>(Voxel) {
            return boxMismatch<Voxel>(*source.volume(place.c, place.t), box, place, expected);
        });
    }
    return complaint;
}

Message failureOf(const fs::path& path, const SourceOptions& options) {
    constexpr int mostVolumes = 16;
    try {
        const auto source = openSource(path, options);
        const SourceDescription& description = source->description();
        const auto start = [](int length) { return Range{0, std::min(length, 64)}; };
        const Box box{start(description.shape.z), start(description.shape.y), start(description.shape.x)};
        MemoryVolume voxels(box.shape(), VoxelType::Float32);
        const int channels = description.channelCount();
        for (int i = 0; i < mostVolumes && i / channels < description.timePoints; ++i) {
            source->volume(i % channels, i / channels)
                ->read(box, voxels.voxels<std::byte>().data(), sizeof(float) * box.y.size() * box.x.size());
        }
    } catch (const Error& error) {
        return error.message();
    }
    return {};
}

std::string lacks(const std::string& text, const std::string& part) {
    return text.find(part) != std::string::npos ? "" : fmt::format("\"{}\" is not in \"{}\"", part, text);
}

std::string voxelSizeOf(const ImageSource& source) {
    std::string text;
    for (const std::optional<double>& size : source.description().voxelSizeUm) {
        text += (text.empty() ? "" : " ") + (size ? fmt::format("{:.5g}", *size) : "?");
    }
    return text;
}

std::string metadataOf(const ImageSource& source, const std::string& name) {
    const std::vector<MetadataText>& metadata = source.description().metadata;
    const auto found = std::ranges::find(metadata, name, &MetadataText::name);
    return found == metadata.end() ? "" : found->text;
}

int fuzzRounds() {
    return qEnvironmentVariableIsSet("APR_FUZZ_ROUNDS") ? qEnvironmentVariableIntValue("APR_FUZZ_ROUNDS")
                                                        : 300;
}

unsigned fuzzSeed() {
    return qEnvironmentVariableIntValue("APR_FUZZ_SEED");
}

} // namespace apr::test
