#include "gui/models/preview/slice_reader.h"

#include "engine/formats/apr/apr_file.h"

namespace apr::gui {
namespace {

constexpr std::size_t layerMemoryBytes = std::size_t{256} << 20;

} // namespace

SliceReader::Channel& SliceReader::channelAt(int channel, int time) {
    if (std::exchange(m_time, time) != time) {
        m_channels.clear();
    }
    if (!m_channels.contains(channel)) {
        Channel opened;
        const auto add = [&opened](Layer layer, const std::shared_ptr<const Volume>& volume) {
            opened.layers.try_emplace(layer, seriesOf({volume}), layerMemoryBytes);
        };
        if (m_stack.apr) {
            add(Layer::Reconstruction, m_stack.apr->volume(channel, time));
            add(Layer::Levels, m_stack.apr->volume(channel, time, ReconstructionMode::Levels));
            opened.particlesPerLevel = m_stack.apr->particlesPerLevel(channel, time);
        }
        add(Layer::Original, m_stack.originalVolume(channel, time));
        m_channels.emplace(channel, std::move(opened));
    }
    return m_channels.at(channel);
}

std::optional<Histogram> SliceReader::newHistogram(int channel, int time, const RunControl& control) {
    Channel& kept = channelAt(channel, time);
    if (kept.hasHistogram) {
        return {};
    }
    Histogram histogram = kept.layers.at(Layer::Original).histogram(Layer::Original, 0, control);
    kept.hasHistogram = true;
    return histogram;
}

std::vector<std::uint64_t> SliceReader::particlesPerLevel(int channel, int time) {
    return channelAt(channel, time).particlesPerLevel;
}

std::shared_ptr<const Slice> SliceReader::read(const SliceRequest& request, const RunControl& control,
                                               int parts) {
    if (const auto ahead = std::ranges::find(m_ahead, request, &Ahead::first); ahead != m_ahead.end()) {
        return ahead->second;
    }
    if (request.layer == Layer::Error) {
        return readError(request, control, parts);
    }
    return fetchSlice(channelAt(request.channel, request.time).layers.at(request.layer), Layer::Original, 0,
                      Box::whole(m_stack.source->description().shape), request, control, parts);
}

std::shared_ptr<const Slice> SliceReader::readError(SliceRequest request, const RunControl& control,
                                                    int parts) {
    request.layer = Layer::Reconstruction;
    auto error = std::make_shared<Slice>(*read(request, control, parts));
    error->layer = Layer::Error;
    request.layer = Layer::Original;
    const std::shared_ptr<const Slice> original = read(request, control, parts);
    std::vector<float>& pixels = error->image.pixels;
    std::ranges::transform(pixels, original->image.pixels, pixels.begin(), std::minus());
    error->image.unfinished = error->image.unfinished || original->image.unfinished;
    return error;
}

void SliceReader::readAhead(const std::vector<SliceRequest>& requests, const RunControl& control) {
    m_ahead.clear();
    for (const SliceRequest& request : requests) {
        m_ahead.emplace_back(request, read(request, control));
    }
}

} // namespace apr::gui
