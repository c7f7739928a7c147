#include "gui/models/display_model.h"

#include "engine/formats/apr/apr_file.h"

#include <numeric>

namespace apr::gui {
namespace {

/// Those in the file, unless it gives all channels the same. A channel with none gets one that is still free.
std::vector<Colour> ownColoursOf(const std::vector<ChannelDescription>& channels) {
    constexpr std::array<Colour, 7> usual{0x00ff00, 0xff00ff, 0x00ffff, 0xffff00,
                                          0xff0000, 0x0060ff, 0xffffff};
    std::vector<Colour> colours;
    for (const ChannelDescription& channel : channels) {
        const auto sharing = std::ranges::count(channels, channel.colour, &ChannelDescription::colour);
        colours.push_back(sharing < std::ssize(channels) ? channel.colour.value_or(0) : 0);
    }
    for (std::size_t index = 0; index < colours.size(); ++index) {
        if (colours[index] == 0) {
            const auto free = std::ranges::find_if(
                usual, [&](Colour colour) { return std::ranges::count(colours, colour) == 0; });
            colours[index] = free != usual.end() ? *free : usual[index % usual.size()];
        }
    }
    return colours;
}

/// A reconstruction has lost its noise, so its own percentiles would stretch a nearly flat background into
/// black and white blocks. This makes them as far apart as those of the source's noise.
void widenToNoise(Histogram& histogram, double noise) {
    constexpr double percentilesApartInNoise = 6;
    const auto span = static_cast<float>(percentilesApartInNoise * noise);
    if (histogram.highPercentile - histogram.lowPercentile < span) {
        const float centred = std::midpoint(histogram.lowPercentile, histogram.highPercentile) - span / 2;
        histogram.lowPercentile = histogram.lowPercentile < 0 ? centred : std::max(centred, 0.0F);
        histogram.highPercentile = histogram.lowPercentile + span;
    }
}

} // namespace

DisplayModel::DisplayModel(const StackModel& stack, const ViewModel& view) : m_stack(stack), m_view(view) {
    connect(&stack, &StackModel::stackChanged, this, [this, &stack] {
        m_channels.clear();
        m_ownColours = ownColoursOf(stack.description().channels);
    });
    connect(&view, &ViewModel::changed, this, [this] {
        const std::pair inView(m_view.channel(), m_view.isProjecting());
        if (std::exchange(m_inView, inView) != inView) {
            Q_EMIT changed();
        }
    });
    connect(&stack, &StackModel::descriptionChanged, this, &DisplayModel::changed);
}

ColourRamp DisplayModel::ramp(int channel) const {
    if (!m_channels.contains(channel)) {
        return {};
    }
    const Channel& state = m_channels.at(channel);
    ColourRamp shown = state.ramp;
    if (m_view.isProjecting() && state.followsProjection && state.projection) {
        shown.low = std::max(shown.low, state.projection->range.low);
        shown.high = std::max(shown.high, state.projection->range.high);
    }
    return shown;
}

ColourRamp DisplayModel::compositeRamp(int channel) const {
    const ColourRamp alone = ramp(channel);
    return {ColourMap::Own, alone.low, alone.high, false, m_ownColours.at(channel)};
}

void DisplayModel::setOwnColour(int channel, Colour colour) {
    m_ownColours.at(channel) = colour;
    Q_EMIT changed();
}

const Histogram& DisplayModel::histogram() const {
    static const Histogram none;
    return m_channels.contains(m_view.channel()) ? m_channels.at(m_view.channel()).histogram : none;
}

void DisplayModel::setHistogram(int channel, Histogram histogram) {
    if (const Stack& stack = m_stack.stack(); stack.apr && !stack.original) {
        widenToNoise(histogram, stack.apr->facts().channels.at(channel).noise);
    }
    Channel& state = m_channels[channel];
    if (state.histogram.counts.empty()) {
        const std::optional<DisplayRange> stored = fileContrast(channel);
        const bool suits = stored && stored->low < histogram.highest && stored->high > histogram.lowest;
        state.ramp.low = suits ? stored->low : histogram.lowPercentile;
        state.ramp.high = suits ? stored->high : histogram.highPercentile;
    }
    state.histogram = std::move(histogram);
    Q_EMIT changed();
}

void DisplayModel::setProjectionHistogram(int channel, int depth, const Histogram& histogram,
                                          bool isFinished) {
    Channel& state = m_channels[channel];
    if (state.projection && state.projection->depth == depth && state.projection->isFinal) {
        return;
    }
    const auto doubled = [low = double{state.histogram.lowPercentile}](double value) {
        return 2 * value - low;
    };
    // A few hot pixels must not leave the rest black, and a background of noise must stay grey.
    const double high = std::min<double>(histogram.highPercentile, doubled(state.histogram.highPercentile));
    // The maxima of noise are far above its mean. Halfway there, the reconstruction's background is still
    // seen.
    const double low = std::midpoint(state.histogram.lowPercentile, histogram.lowPercentile);
    state.projection = {depth, isFinished, {low, std::max(high, doubled(histogram.lowPercentile))}};
    Q_EMIT changed();
}

double DisplayModel::leastContrast() const {
    return (static_cast<double>(histogram().highest) - histogram().lowest) / 1000;
}

void DisplayModel::setMinimum(double value) {
    setContrast(value, value < ramp().high ? ramp().high : value + leastContrast());
}

void DisplayModel::setMaximum(double value) {
    setContrast(value > ramp().low ? ramp().low : value - leastContrast(), value);
}

void DisplayModel::autoContrast() {
    setContrast(histogram().lowPercentile, histogram().highPercentile, true);
}

std::optional<DisplayRange> DisplayModel::fileContrast(int channel) const {
    const SourceDescription& description = m_stack.description();
    return channel < description.channelCount() ? description.channels[channel].displayRange : std::nullopt;
}

void DisplayModel::useFileContrast() {
    if (const std::optional<DisplayRange> stored = fileContrast(m_view.channel())) {
        setContrast(stored->low, stored->high, true);
    }
}

void DisplayModel::resetContrast() {
    setContrast(histogram().lowest, histogram().highest);
}

void DisplayModel::setContrast(double minimum, double maximum, bool followsProjection) {
    Channel& state = m_channels[m_view.channel()];
    state.ramp.low = minimum;
    state.ramp.high = maximum;
    state.followsProjection = followsProjection;
    Q_EMIT changed();
}

void DisplayModel::setColourMap(ColourMap map) {
    m_channels[m_view.channel()].ramp.map = map;
    Q_EMIT changed();
}

void DisplayModel::setInverted(bool inverted) {
    m_channels[m_view.channel()].ramp.inverted = inverted;
    Q_EMIT changed();
}

} // namespace apr::gui
