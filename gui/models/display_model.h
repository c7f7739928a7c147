#pragma once

#include "engine/tuning/preview/preview_results.h"
#include "gui/models/painting/colour_maps.h"
#include "gui/models/view_model.h"

namespace apr::gui {

/// The contrast and colours of each channel. They never touch the data.
class DisplayModel final : public QObject {
    Q_OBJECT

public:
    DisplayModel(const StackModel& stack, const ViewModel& view);

    [[nodiscard]] ColourRamp ramp(int channel) const;
    /// The same contrast in the channel's own colour, which is the file's until the user picks another.
    [[nodiscard]] ColourRamp compositeRamp(int channel) const;
    void setOwnColour(int channel, Colour colour);
    /// This and all the functions below act on the channel in view.
    [[nodiscard]] ColourRamp ramp() const { return ramp(m_view.channel()); }
    [[nodiscard]] const Histogram& histogram() const;

    /// The first histogram of a channel sets its contrast: the file's, if that shows some of the data, and
    /// otherwise the automatic one.
    void setHistogram(int channel, Histogram histogram);
    /// A projection is brighter than its planes, so a contrast that is not set by hand goes by the histogram
    /// of the first finished one of each depth.
    void setProjectionHistogram(int channel, int depth, const Histogram& histogram, bool isFinished);
    /// The minimum stays below the maximum: setting one past the other moves both.
    void setMinimum(double value);
    void setMaximum(double value);
    /// From the 0.1th to the 99.9th percentile.
    void autoContrast();
    [[nodiscard]] bool hasFileContrast() const { return fileContrast(m_view.channel()).has_value(); }
    /// Does nothing if the file has none.
    void useFileContrast();
    /// The whole range of the data.
    void resetContrast();
    void setColourMap(ColourMap map);
    void setInverted(bool inverted);

Q_SIGNALS:
    void changed();

private:
    struct ProjectionContrast {
        int depth = 1;
        bool isFinal = false;
        DisplayRange range;
    };
    struct Channel {
        ColourRamp ramp;
        Histogram histogram;
        bool followsProjection = true;
        std::optional<ProjectionContrast> projection;
    };

    void setContrast(double minimum, double maximum, bool followsProjection = false);
    [[nodiscard]] std::optional<DisplayRange> fileContrast(int channel) const;
    [[nodiscard]] double leastContrast() const;

    const StackModel& m_stack;
    const ViewModel& m_view;
    /// The channel in view, and whether it is projected.
    std::pair<int, bool> m_inView;
    std::vector<Colour> m_ownColours;
    std::map<int, Channel> m_channels;
};

} // namespace apr::gui
