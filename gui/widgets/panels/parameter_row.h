#pragma once

#include "engine/tuning/settings/parameter_table.h"
#include "gui/widgets/controls/value_scale.h"

#include <QWidget>

class QCheckBox;
class QLabel;
class QToolButton;

namespace apr::gui {

class NumberBox;
class Slider;
class PreviewModel;
class SettingsModel;
class ViewModel;

[[nodiscard]] QString parameterLabel(ParameterId id);
[[nodiscard]] QString parameterToolTip(ParameterId id);

/// A numeric parameter: its name, a number box, a reset button and a slider. A threshold's slider is a line
/// on the histogram of its field. The guard's name is a box that switches it.
class ParameterRow final : public QWidget {
    Q_OBJECT

public:
    ParameterRow(SettingsModel& settings, ViewModel& view, const PreviewModel& preview, ParameterId id);

private:
    [[nodiscard]] QWidget* makeTitle();
    [[nodiscard]] QToolButton* makeTintButton();
    void refresh();
    void refreshSwitch();
    void refreshUnit();
    [[nodiscard]] ValueScale sliderScale() const;
    /// The value that applies while the user has set none.
    [[nodiscard]] std::optional<double> impliedValue() const;
    void set(std::optional<double> value);
    void setFromSlider(int position);

    SettingsModel& m_settings;
    ViewModel& m_view;
    const PreviewModel& m_preview;
    const Parameter& m_parameter;
    NumberBox* m_box;
    Slider* m_slider;
    QToolButton* m_reset;
    QLabel* m_unit;
    /// Only the guard has one.
    QCheckBox* m_switch = nullptr;
    ValueScale m_scale;
    bool m_settingFromSlider = false;
};

} // namespace apr::gui
