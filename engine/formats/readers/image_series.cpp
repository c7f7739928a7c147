#include "engine/formats/readers/image_series.h"

#include "engine/base/text.h"
#include "engine/base/volume.h"
#include "engine/formats/readers/image_source.h"

#include <fmt/format.h>

namespace apr {
namespace {

/// One plane that stands for every plane of a stack.
class RepeatedPlane final : public Volume {
public:
    RepeatedPlane(std::shared_ptr<const Volume> plane, int depth)
        : m_plane(std::move(plane)), m_depth(depth) {}

    [[nodiscard]] Shape shape() const override { return {m_depth, m_plane->shape().y, m_plane->shape().x}; }
    [[nodiscard]] VoxelType type() const override { return m_plane->type(); }
    void read(const Box& box, std::byte* out, std::size_t planeStrideBytes) const override {
        m_plane->read({{0, 1}, box.y, box.x}, out, planeStrideBytes);
        for (int z = 1; z < box.z.size(); ++z) {
            std::copy_n(out, bytesPerVoxel(type()) * box.y.size() * box.x.size(), out + z * planeStrideBytes);
        }
    }

private:
    std::shared_ptr<const Volume> m_plane;
    int m_depth;
};

} // namespace

std::vector<std::shared_ptr<const Volume>> ImageSeries::channelsAt(int time) const {
    std::vector<std::shared_ptr<const Volume>> volumes;
    for (const ChannelSeries& channel : channels) {
        volumes.push_back(channel.timePoints.at(time));
    }
    return volumes;
}

ImageSeries selectSeries(const ImageSource& source, std::vector<int> channels, std::vector<int> times,
                         std::optional<Box> region) {
    const SourceDescription& description = source.description();
    const std::string name = description.path.string();
    channels = chosenOrAll(std::move(channels), description.channelCount(), "channel", name);
    times = chosenOrAll(std::move(times), description.timePoints, "time point", name);
    ImageSeries series{{}, description.shape, region.value_or(Box::whole(description.shape))};
    for (const int channel : channels) {
        ChannelSeries& chosen = series.channels.emplace_back(channel);
        for (const int time : times) {
            auto volume = source.volume(channel, time);
            chosen.timePoints.push_back(region ? cropVolume(std::move(volume), *region) : std::move(volume));
        }
    }
    return series;
}

ImageSeries seriesOf(const std::vector<std::shared_ptr<const Volume>>& channels) {
    const Shape shape = channels.front()->shape();
    ImageSeries series{{}, shape, Box::whole(shape)};
    for (const auto& volume : channels) {
        series.channels.push_back({static_cast<int>(series.channels.size()), {volume}});
    }
    return series;
}

std::shared_ptr<const Volume> openMask(const std::filesystem::path& path, const ImageSeries& series) {
    if (path.empty()) {
        return nullptr;
    }
    const auto source = openSource(path);
    if (source->description().channelCount() > 1 || source->description().timePoints > 1) {
        throw InputError(path, "a mask must have one channel and one time point");
    }
    const auto mask = source->volume(0, 0);
    const Shape shape = mask->shape();
    for (const Shape wanted : {series.shape(), series.sourceShape}) {
        if (shape == wanted || shape == Shape{1, wanted.y, wanted.x}) {
            const auto whole = shape == wanted ? mask : std::make_shared<RepeatedPlane>(mask, wanted.z);
            return wanted == series.shape() ? whole : cropVolume(whole, series.region);
        }
    }
    throw InputError(path, fmt::format("the mask is {} voxels (z, y, x), but the image is {}",
                                       shapeText(shape), shapeText(series.sourceShape)));
}

} // namespace apr
