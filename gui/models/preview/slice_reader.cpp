#include "gui/models/preview/slice_reader.h"

#include "engine/formats/apr/apr_file.h"

namespace apr::gui {
namespace {

constexpr std::size_t layerMemoryBytes = std::size_t{256} << 20;

} // namespace

void SliceReader::select(int channel, int time) {
    if (m_selected == std::pair(channel, time)) {
        return;
    }
    m_selected.reset();
    m_layers.clear();
    const auto add = [this](Layer layer, const std::shared_ptr<const Volume>& volume) {
        m_layers.try_emplace(layer, seriesOf({volume}), layerMemoryBytes);
    };
    if (m_stack.apr) {
        add(Layer::Reconstruction, m_stack.apr->volume(channel, time));
        add(Layer::Levels, m_stack.apr->volume(channel, time, ReconstructionMode::Levels));
        m_particlesPerLevel = m_stack.apr->particlesPerLevel(channel, time);
    }
    add(Layer::Original, m_stack.originalVolume(channel, time));
    m_selected = {channel, time};
    m_hasHistogram = false;
}

std::optional<Histogram> SliceReader::newHistogram(const RunControl& control) {
    if (m_hasHistogram) {
        return {};
    }
    Histogram histogram = m_layers.at(Layer::Original).histogram(Layer::Original, 0, control);
    m_hasHistogram = true;
    return histogram;
}

std::shared_ptr<const Slice> SliceReader::read(const SliceRequest& request, const RunControl& control) {
    if (const auto ahead = std::ranges::find(m_ahead, request, &Ahead::first); ahead != m_ahead.end()) {
        return ahead->second;
    }
    if (request.layer == Layer::Error) {
        return readError(request, control);
    }
    return fetchSlice(m_layers.at(request.layer), Layer::Original, 0,
                      Box::whole(m_stack.source->description().shape), request, control);
}

std::shared_ptr<const Slice> SliceReader::readError(SliceRequest request, const RunControl& control) {
    request.layer = Layer::Reconstruction;
    auto error = std::make_shared<Slice>(*read(request, control));
    error->layer = Layer::Error;
    request.layer = Layer::Original;
    std::vector<float>& pixels = error->image.pixels;
    std::ranges::transform(pixels, read(request, control)->image.pixels, pixels.begin(), std::minus());
    return error;
}

void SliceReader::readAhead(const std::vector<SliceRequest>& requests, const RunControl& control) {
    m_ahead.clear();
    for (const SliceRequest& request : requests) {
        m_ahead.emplace_back(request, read(request, control));
    }
}

} // namespace apr::gui
