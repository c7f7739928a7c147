#include "engine/statistics/float_voxels.h"

namespace apr {

std::vector<float> readAsFloats(const Volume& volume, const Box& box) {
    return visitVoxelType(volume.type(), [&]<class Voxel>(Voxel) {
        std::vector<Voxel> voxels(box.shape().count());
        volume.read(box, reinterpret_cast<std::byte*>(voxels.data()),
                    voxels.size() / box.z.size() * sizeof(Voxel));
        if constexpr (std::is_same_v<Voxel, float>) {
            return voxels;
        } else {
            return std::vector<float>(voxels.begin(), voxels.end());
        }
    });
}

} // namespace apr
