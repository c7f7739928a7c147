#include "engine/formats/export/chosen_image.h"

#include "engine/base/text.h"
#include "engine/formats/apr/cell_grid.h"

#include <fmt/format.h>

#include <climits>

namespace apr {
namespace {

/// Without a tree, a few downsampled voxels can take minutes to read. This one looks at `stop` in between.
class StoppableVolume final : public Volume {
public:
    StoppableVolume(std::shared_ptr<const Volume> volume, int downsampling, std::stop_token stop)
        : m_volume(std::move(volume)), m_downsampling(downsampling), m_control{std::move(stop), {}} {}

    [[nodiscard]] Shape shape() const override { return m_volume->shape(); }
    [[nodiscard]] VoxelType type() const override { return m_volume->type(); }
    [[nodiscard]] Shape chunkShape() const override { return m_volume->chunkShape(); }

    void read(const Box& box, std::byte* out, std::size_t planeStrideBytes) const override {
        constexpr double voxelsAtOnce = 1 << 28;
        const double rowVoxels = std::pow(m_downsampling, 3) * box.z.size() * shape().x;
        const auto rows = static_cast<int>(std::clamp<double>(voxelsAtOnce / rowVoxels, 1, maxAxisLength));
        for (const Range y : cutAtMultiples(box.y, rows)) {
            m_control.throwIfCancelled();
            m_volume->read({box.z, y, box.x}, out, planeStrideBytes);
            out += bytesPerVoxel(type()) * y.size() * box.x.size();
        }
    }

private:
    std::shared_ptr<const Volume> m_volume;
    int m_downsampling;
    RunControl m_control;
};

Box regionIn(const SourceDescription& image, const std::optional<Box>& chosen) {
    const auto definite = [&](char axis, Range range, int length) {
        range.end = range.end == INT_MAX ? length : range.end;
        if (range.empty() || range.begin < 0 || range.end > length) {
            throw SettingsError(image.path, fmt::format("the region {}:{} along {} is not a part of its 0:{}",
                                                        range.begin, range.end, axis, length));
        }
        return range;
    };
    const Box box = chosen.value_or(Box::whole(image.shape));
    return {definite('z', box.z, image.shape.z), definite('y', box.y, image.shape.y),
            definite('x', box.x, image.shape.x)};
}

} // namespace

ChosenImage::ChosenImage(const AprImage& file, ExportRequest request, std::stop_token stop)
    : m_file(file),
      m_request(std::move(request)),
      m_stop(std::move(stop)),
      m_region(regionIn(file.description(), m_request.region)),
      m_cells(coarsened(m_region, halvingsOf(m_request.downsampling))),
      m_description(file.description()) {
    const std::string path = m_description.path.string();
    m_request.channels = chosenOrAll(m_request.channels, m_description.channelCount(), "channel", path);
    m_request.times = chosenOrAll(m_request.times, m_description.timePoints, "time point", path);
    describe();
}

void ChosenImage::describe() {
    m_description.channels.clear();
    for (const int channel : m_request.channels) {
        m_description.channels.push_back(m_file.description().channels[channel]);
    }
    m_description.timePoints = static_cast<int>(m_request.times.size());
    m_description.timeIntervalSeconds = intervalBetween(m_request.times, m_description.timeIntervalSeconds);
    if (m_request.mode == ReconstructionMode::Levels) {
        m_description.type = VoxelType::UInt8;
        for (ChannelDescription& channel : m_description.channels) {
            channel.displayRange.reset();
        }
    }
    m_description.shape = m_cells.shape();
    for (int axis = 0; axis < 3; ++axis) {
        const auto [firstCentre, step] = placement(axis);
        std::optional<double>& size = m_description.voxelSizeUm[axis];
        std::optional<double>& position = m_description.stagePositionUm[axis];
        if (position && firstCentre != 0) {
            position = size ? std::optional(*position + firstCentre * *size) : std::nullopt;
        }
        size = size ? std::optional(*size * step) : std::nullopt;
    }
}

std::shared_ptr<const Volume> ChosenImage::volume(int channel, int time) const {
    auto whole = m_file.volume(m_request.channels.at(channel), m_request.times.at(time), m_request.mode,
                               m_request.downsampling);
    return cropVolume(std::make_shared<StoppableVolume>(std::move(whole), m_request.downsampling, m_stop),
                      m_cells);
}

ChosenImage::Placement ChosenImage::placement(int axis) const {
    const Shape shape = m_file.description().shape;
    const int step = std::min(m_request.downsampling, std::array{shape.z, shape.y, shape.x}.at(axis));
    const int firstCell = std::array{m_cells.z, m_cells.y, m_cells.x}.at(axis).begin;
    return {firstCell * step + (step - 1) / 2.0, step};
}

ChosenImage ChosenImage::coarser(int factor) const {
    ExportRequest request = m_request;
    request.downsampling *= factor;
    return {m_file, std::move(request), m_stop};
}

} // namespace apr
