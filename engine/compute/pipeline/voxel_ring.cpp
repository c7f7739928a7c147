#include "engine/compute/pipeline/voxel_ring.h"

#include "engine/base/interleaved_volume.h"

namespace apr {
namespace {

/// Loading whole chunks decodes each only once, but very deep ones would swell the ring.
int chunkPlanesOf(const Volume& volume) {
    constexpr int deepestChunk = 256;
    return volume.chunkShape().z <= deepestChunk ? volume.chunkShape().z : 1;
}

class ByteMask final : public Volume {
public:
    explicit ByteMask(std::shared_ptr<const Volume> mask) : m_mask(std::move(mask)) {}

    [[nodiscard]] Shape shape() const override { return m_mask->shape(); }
    [[nodiscard]] VoxelType type() const override { return VoxelType::UInt8; }
    [[nodiscard]] Shape chunkShape() const override { return m_mask->chunkShape(); }

    void read(const Box& box, std::byte* out, std::size_t planeStrideBytes) const override {
        visitVoxelType(m_mask->type(), [&]<class Voxel>(Voxel) {
            const std::int64_t planeVoxels = std::int64_t{box.y.size()} * box.x.size();
            std::vector<Voxel> voxels(box.shape().count());
            m_mask->read(box, reinterpret_cast<std::byte*>(voxels.data()), planeVoxels * sizeof(Voxel));
            for (auto plane = voxels.begin(); plane != voxels.end(); plane += planeVoxels) {
                std::transform(plane, plane + planeVoxels, out,
                               [](Voxel voxel) { return static_cast<std::byte>(voxel != 0); });
                out += planeStrideBytes;
            }
        });
    }

private:
    std::shared_ptr<const Volume> m_mask;
};

} // namespace

VoxelRing::VoxelRing(Backend& backend, std::shared_ptr<const Volume> volume, const Box& box,
                     int planeCapacity)
    : m_backend(backend),
      m_volume(std::move(volume)),
      m_chunkPlanes(chunkPlanesOf(*m_volume)),
      m_grid(backend, box, roundUp(planeCapacity + m_chunkPlanes - 1, m_chunkPlanes),
             bytesPerVoxel(m_volume->type()), Grid::Rows::Packed),
      m_loaded(box),
      m_readAhead(m_volume) {}

bool VoxelRing::loadsWith(const VoxelRing& other) const {
    const auto placeOf = [](const VoxelRing& ring) {
        return std::tuple(ring.m_grid.box(), ring.m_loaded.ready(),
                          ring.m_grid.view<std::byte>().planeCapacity);
    };
    return &other != this && placeOf(other) == placeOf(*this) && sharePixels(*m_volume, *other.m_volume);
}

void VoxelRing::loadTo(int end, std::span<VoxelRing* const> others) {
    const GridView<std::byte> view = m_grid.view<std::byte>();
    std::vector<VoxelRing*> rings{this};
    std::vector<VoxelLoad> loads{{m_volume.get(), view}};
    for (VoxelRing* other : others) {
        if (loadsWith(*other)) {
            rings.push_back(other);
            loads.push_back({other->m_volume.get(), other->m_grid.view<std::byte>()});
        }
    }
    end = std::min(roundUp(end, m_chunkPlanes), m_grid.box().z.end);
    const int planes = end - m_loaded.ready();
    while (m_loaded.ready() < end) {
        const int ringEnd = m_loaded.ready() + view.planeCapacity - view.slot(m_loaded.ready());
        // The cursor moves only after the load, which may be cancelled and tried again.
        PlaneCursor next = m_loaded;
        m_backend.load(loads, next.advanceTo(std::min(end, ringEnd)));
        for (VoxelRing* ring : rings) {
            ring->m_loaded = next;
        }
    }
    if (const Box& box = m_grid.box(); planes > 0) {
        m_readAhead.expect({Range{end, end + planes}.clippedTo(box.z), box.y, box.x});
    }
}

std::shared_ptr<const Volume> asByteMask(std::shared_ptr<const Volume> mask) {
    return mask->type() == VoxelType::UInt8 ? mask : std::make_shared<ByteMask>(std::move(mask));
}

} // namespace apr
