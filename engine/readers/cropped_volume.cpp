#include "engine/readers/cropped_volume.h"

#include "engine/core/errors.h"

#include <fmt/format.h>

namespace apr {
namespace {

class CroppedVolume final : public Volume {
public:
    CroppedVolume(std::shared_ptr<const Volume> whole, const Box& region)
        : m_whole(std::move(whole)), m_region(region) {}

    [[nodiscard]] Shape shape() const override { return m_region.shape(); }
    [[nodiscard]] VoxelType type() const override { return m_whole->type(); }
    [[nodiscard]] Shape chunkShape() const override { return m_whole->chunkShape(); }

    void read(const Box& box, std::byte* out, std::size_t planeStrideBytes) const override {
        const auto shifted = [](Range range, Range region) {
            return Range{range.begin + region.begin, range.end + region.begin};
        };
        m_whole->read({shifted(box.z, m_region.z), shifted(box.y, m_region.y), shifted(box.x, m_region.x)},
                      out, planeStrideBytes);
    }

private:
    std::shared_ptr<const Volume> m_whole;
    Box m_region;
};

void requireInside(char axis, Range range, int length) {
    if (range.empty() || range.begin < 0 || range.end > length) {
        throw SettingsError(fmt::format("The region {}:{} along {} is not a part of the image's 0:{}.",
                                        range.begin, range.end, axis, length));
    }
}

} // namespace

std::shared_ptr<const Volume> cropVolume(std::shared_ptr<const Volume> volume, const Box& region) {
    const Shape shape = volume->shape();
    requireInside('z', region.z, shape.z);
    requireInside('y', region.y, shape.y);
    requireInside('x', region.x, shape.x);
    if (region == Box::whole(shape)) {
        return volume;
    }
    return std::make_shared<CroppedVolume>(std::move(volume), region);
}

} // namespace apr
