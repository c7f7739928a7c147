#include "engine/tuning/cache/crop_reading.h"

#include "engine/tuning/cache/crop_geometry.h"

#include <tbb/parallel_for_each.h>

#include <map>

namespace apr {
namespace {

/// What is wanted of one chunk.
struct ChunkUse {
    Box box;
    std::vector<std::size_t> crops;
};

} // namespace

bool cropsShareChunks(const Volume& volume) {
    constexpr int tallChunk = 128;
    return volume.chunkShape().y > tallChunk;
}

std::vector<std::shared_ptr<const Volume>> readCrops(const Volume& volume, std::span<const Box> crops,
                                                     const RunControl& control) {
    const Shape chunk{volume.chunkShape().z, volume.chunkShape().y, std::max(volume.chunkShape().x, 512)};
    std::vector<std::shared_ptr<MemoryVolume>> copies;
    std::map<std::tuple<int, int, int>, ChunkUse> uses;
    for (const Box& crop : crops) {
        for (const Box& whole : boxesMeeting(crop, chunk, volume.shape())) {
            const Box part = intersection(whole, crop);
            ChunkUse& use = uses[{whole.z.begin, whole.y.begin, whole.x.begin}];
            use.box = use.crops.empty() ? part : hull(use.box, part);
            use.crops.push_back(copies.size());
        }
        copies.push_back(std::make_shared<MemoryVolume>(crop.shape(), volume.type()));
    }
    const std::size_t voxelBytes = bytesPerVoxel(volume.type());
    tbb::parallel_for_each(uses, [&](const auto& entry) {
        control.throwIfCancelled();
        const ChunkUse& use = entry.second;
        MemoryVolume decoded(use.box.shape(), volume.type());
        volume.read(use.box, decoded.voxels<std::byte>().data(),
                    voxelBytes * use.box.y.size() * use.box.x.size());
        for (const std::size_t index : use.crops) {
            const Box part = intersection(use.box, crops[index]);
            const Box from = relativeTo(part, use.box);
            const Box to = relativeTo(part, crops[index]);
            const Shape shape = crops[index].shape();
            for (int y = 0; y < part.y.size(); ++y) {
                const std::int64_t first =
                    (std::int64_t{to.z.begin} * shape.y + to.y.begin + y) * shape.x + to.x.begin;
                decoded.read({from.z, {from.y.begin + y, from.y.begin + y + 1}, from.x},
                             &copies[index]->voxels<std::byte>()[first * voxelBytes],
                             voxelBytes * shape.y * shape.x);
            }
        }
    });
    return {copies.begin(), copies.end()};
}

} // namespace apr
