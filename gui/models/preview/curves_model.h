#pragma once

#include "gui/models/preview/preview_model.h"

namespace apr::gui {

/// The noise by brightness and by plane, and error against file size. Each is worked out only while it is on
/// show.
class CurvesModel final : public QObject {
    Q_OBJECT

public:
    CurvesModel(const StackModel& stack, PreviewModel& preview);

    void setProfileWanted(bool wanted);
    void setTradeOffsWanted(bool wanted);

    /// Of the channel and time point in view. It is wanted with the profile, and empty until it is known.
    [[nodiscard]] const std::optional<NoiseEstimate>& noise() const { return m_noise; }
    /// Planes are counted from the start of the source, not of the crop box.
    [[nodiscard]] const std::vector<PlaneNoise>& profile() const { return m_profile; }
    /// From the smallest file to the largest.
    [[nodiscard]] const std::vector<TradeOff>& tradeOffs() const { return m_tradeOffs; }

Q_SIGNALS:
    void changed();

private:
    void requestProfile();
    void requestTradeOffs();

    PreviewModel& m_preview;
    bool m_profileWanted = false;
    bool m_tradeOffsWanted = false;
    std::optional<NoiseEstimate> m_noise;
    std::vector<PlaneNoise> m_profile;
    std::vector<TradeOff> m_tradeOffs;
};

} // namespace apr::gui
