#include "tests/support/test_volumes.h"

#include <array>
#include <cmath>
#include <limits>
#include <random>

namespace apr::test {
namespace {

void addBlob(std::vector<float>& field, Shape shape, std::mt19937& random) {
    const auto uniform = [&](double low, double high) {
        return std::uniform_real_distribution(low, high)(random);
    };
    const std::array centre{uniform(0, shape.z), uniform(0, shape.y), uniform(0, shape.x)};
    const double radius = uniform(1.5, 6);
    const double contrast = std::exp(uniform(std::log(20.0), std::log(2500.0)));
    const auto reach = [&](int axis, int length) {
        const int middle = static_cast<int>(centre[axis]);
        return Range{middle, middle + 1}.grown(static_cast<int>(radius) + 6).clippedTo({0, length});
    };
    const Box box{reach(0, shape.z), reach(1, shape.y), reach(2, shape.x)};
    for (int z = box.z.begin; z < box.z.end; ++z) {
        for (int y = box.y.begin; y < box.y.end; ++y) {
            for (int x = box.x.begin; x < box.x.end; ++x) {
                const double distance = std::hypot(z - centre[0], y - centre[1], x - centre[2]);
                field[(std::size_t{1} * z * shape.y + y) * shape.x + x] +=
                    static_cast<float>(contrast / (1 + std::exp(2 * (distance - radius))));
            }
        }
    }
}

} // namespace

std::shared_ptr<MemoryVolume> makeVolume(Shape shape, VoxelType type,
                                         const std::function<double(int z, int y, int x)>& value) {
    auto volume = std::make_shared<MemoryVolume>(shape, type);
    visitVoxelType(type, [&]<class Voxel>(Voxel) {
        Voxel* out = volume->voxels<Voxel>().data();
        for (int z = 0; z < shape.z; ++z) {
            for (int y = 0; y < shape.y; ++y) {
                for (int x = 0; x < shape.x; ++x) {
                    double voxel = value(z, y, x);
                    if constexpr (std::is_integral_v<Voxel>) {
                        voxel = std::clamp<double>(std::round(voxel), 0, std::numeric_limits<Voxel>::max());
                    }
                    *out++ = static_cast<Voxel>(voxel);
                }
            }
        }
    });
    return volume;
}

std::shared_ptr<MemoryVolume> makeBlobs(Shape shape, VoxelType type, unsigned seed) {
    std::mt19937 random(seed);
    std::vector<float> field(shape.count());
    const int blobs = 1 + divideUp(shape.z, 48) * divideUp(shape.y, 48) * divideUp(shape.x, 48);
    for (int blob = 0; blob < blobs; ++blob) {
        addBlob(field, shape, random);
    }
    const bool narrow = type == VoxelType::UInt8;
    std::normal_distribution<float> noise(0, narrow ? 0.5F : 2.0F);
    auto next = field.begin();
    return makeVolume(shape, type,
                      [&](int, int, int) { return (100 + *next++) * (narrow ? 0.09 : 1.0) + noise(random); });
}

std::vector<float> voxelsAsFloats(const Volume& volume) {
    return visitVoxelType(volume.type(), [&]<class Voxel>(Voxel) {
        std::vector<Voxel> voxels(volume.shape().count());
        readInParallel(volume, Box::whole(volume.shape()), reinterpret_cast<std::byte*>(voxels.data()));
        return std::vector<float>(voxels.begin(), voxels.end());
    });
}

} // namespace apr::test
