#include "gui/models/display_model.h"

namespace apr::gui {

DisplayModel::DisplayModel(const StackModel& stack, const ViewModel& view) : m_view(view) {
    connect(&stack, &StackModel::stackChanged, this, [this] { m_channels.clear(); });
    connect(&stack, &StackModel::descriptionChanged, this, &DisplayModel::changed);
}

ColourRamp DisplayModel::ramp(int channel) const {
    return m_channels.contains(channel) ? m_channels.at(channel).ramp : ColourRamp{};
}

const Histogram& DisplayModel::histogram() const {
    static const Histogram none;
    return m_channels.contains(m_view.channel()) ? m_channels.at(m_view.channel()).histogram : none;
}

void DisplayModel::setHistogram(int channel, Histogram histogram) {
    Channel& state = m_channels[channel];
    if (state.histogram.counts.empty()) {
        state.ramp.low = histogram.lowPercentile;
        state.ramp.high = histogram.highPercentile;
    }
    state.histogram = std::move(histogram);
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
    setContrast(histogram().lowPercentile, histogram().highPercentile);
}

void DisplayModel::resetContrast() {
    setContrast(histogram().lowest, histogram().highest);
}

void DisplayModel::setContrast(double minimum, double maximum) {
    ColourRamp& ramp = m_channels[m_view.channel()].ramp;
    ramp.low = minimum;
    ramp.high = maximum;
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
