#include "gui/widgets/panels/parameter_row.h"

#include "gui/models/painting/colour_maps.h"
#include "gui/models/preview/preview_model.h"
#include "gui/models/qt_text.h"
#include "gui/models/settings_model.h"
#include "gui/models/view_model.h"
#include "gui/widgets/controls/histogram_shape.h"
#include "gui/widgets/controls/number_box.h"
#include "gui/widgets/controls/parts.h"
#include "gui/widgets/controls/slider.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QPainter>
#include <QToolButton>

namespace apr::gui {
namespace {

constexpr int sliderSteps = 1000;

/// What a threshold acts on.
struct Field {
    Layer layer;
    Suppression flag;
    float Thresholds::* value;
};

std::optional<Field> fieldOf(ParameterId id) {
    switch (id) {
    case ParameterId::GradientThreshold:
        return Field{Layer::Gradient, ByGradientThreshold, &Thresholds::gradient};
    case ParameterId::ScaleFloor:
        return Field{Layer::Scale, ByScaleFloor, &Thresholds::scaleFloor};
    case ParameterId::IntensityThreshold:
        return Field{Layer::Intensity, ByIntensityThreshold, &Thresholds::intensity};
    case ParameterId::ScaleCutoff:
        return Field{Layer::Scale, ByScaleCutoff, &Thresholds::scaleCutoff};
    default:
        return {};
    }
}

std::optional<double> numberIn(const ParameterValue& value) {
    const float* number = std::get_if<float>(&value);
    return number != nullptr ? std::optional<double>(*number) : std::nullopt;
}

/// Leaves out "auto" where both do not fit, since a number that is cut short would read as another.
QString automaticText(std::optional<double> value, const NumberBox& box) {
    const QString number = value ? numberText(*value) : "…";
    const QString text = ParameterRow::tr("auto %1").arg(number);
    return box.hasRoomFor(text) ? text : number;
}

QIcon tintIcon(const QColor& colour) {
    QIcon icon;
    for (const auto state : {QIcon::Off, QIcon::On}) {
        QPixmap pixmap(48, 48);
        pixmap.fill(Qt::transparent);
        QPainter painter(&pixmap);
        painter.setRenderHint(QPainter::Antialiasing);
        painter.setPen(QPen(colour, 6));
        painter.setBrush(state == QIcon::On ? colour : Qt::transparent);
        painter.drawRoundedRect(7, 7, 34, 34, 7, 7);
        painter.end();
        icon.addPixmap(pixmap, QIcon::Normal, state);
    }
    return icon;
}

} // namespace

QString parameterLabel(ParameterId id) {
    return QString::fromUtf8(parameter(id).label);
}

QString parameterToolTip(ParameterId id) {
    // The table's help on the guard is about the command line, where the thresholds can switch it off.
    const QString help =
        id == ParameterId::Guard
            ? ParameterRow::tr(
                  "Keeps whatever stands out from the noise by K times that noise, however small it is. "
                  "0 loses nothing. With it off, small dim objects can be lost.")
            : QString::fromUtf8(parameter(id).help);
    return plainToolTip(help) +
           plainToolTip(
               ParameterRow::tr("On the command line: %1").arg(QString::fromUtf8(parameter(id).option)));
}

ParameterRow::ParameterRow(SettingsModel& settings, ViewModel& view, const PreviewModel& preview,
                           ParameterId id)
    : m_settings(settings),
      m_view(view),
      m_preview(preview),
      m_parameter(parameter(id)),
      m_box(new NumberBox(parameterLabel(id))),
      m_slider(new Slider(parameterLabel(id))),
      m_reset(iconButton("reset", tr("Reset %1").arg(parameterLabel(id)))),
      m_unit(new ElidedLabel("hint")) {
    const bool whole = m_parameter.kind == ParameterKind::Integer;
    m_box->setRange(m_parameter.minimum, m_parameter.maximum);
    m_box->setWholeNumbers(whole);
    m_slider->setRange(0, whole ? static_cast<int>(m_parameter.maximum - m_parameter.minimum) : sliderSteps);
    m_slider->setSingleStep(whole ? 1 : sliderSteps / 100);
    m_slider->setPageStep(whole ? 1 : sliderSteps / 10);

    auto* layout = new QGridLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(2);
    layout->addWidget(makeTitle(), 0, 0);
    layout->addWidget(m_box, 0, 1);
    layout->addWidget(m_reset, 0, 2);
    layout->addWidget(m_slider, 1, 0, 1, 2);
    layout->setColumnStretch(0, 1);
    if (const std::optional<Field> field = fieldOf(id)) {
        m_slider->makeRoomForHistogram(tintFor(field->flag).colour);
        layout->addWidget(makeTintButton(), 1, 2, Qt::AlignBottom);
    }

    connect(m_box, &NumberBox::edited, this, [this] { set(m_box->value()); });
    connect(m_reset, &QToolButton::clicked, this, [this] { set({}); });
    connect(m_slider, &QSlider::valueChanged, this, &ParameterRow::setFromSlider);
    connect(m_slider, &QSlider::sliderPressed, &settings, &SettingsModel::beginGesture);
    connect(m_slider, &QSlider::sliderReleased, &settings, &SettingsModel::endGesture);
    connect(&settings, &SettingsModel::changed, this, &ParameterRow::refresh);
    connect(&preview, &PreviewModel::figuresChanged, this, &ParameterRow::refresh);
    refresh();
}

QWidget* ParameterRow::makeTitle() {
    auto* title = new QWidget;
    auto* layout = new QHBoxLayout(title);
    layout->setContentsMargins(0, 0, 2, 0);
    layout->setSpacing(4);
    if (m_parameter.canBeOff) {
        m_switch = checkBox(parameterLabel(m_parameter.id));
        connect(m_switch, &QCheckBox::clicked, &m_settings, &SettingsModel::setGuarded);
        layout->addWidget(m_switch);
    } else {
        layout->addWidget(plainLabel(parameterLabel(m_parameter.id)));
    }
    QLabel* symbol = styledLabel("hint", QString::fromUtf8(m_parameter.symbol));
    QFont italic = symbol->font();
    italic.setItalic(true);
    symbol->setFont(italic);
    layout->addWidget(symbol);
    m_unit->setObjectName(tr("Unit of %1").arg(parameterLabel(m_parameter.id)));
    m_unit->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    layout->addWidget(m_unit, 1);
    return title;
}

QToolButton* ParameterRow::makeTintButton() {
    const Tint& tint = tintFor(fieldOf(m_parameter.id)->flag);
    QToolButton* button = iconButton("tint", tr("Tint %1").arg(parameterLabel(m_parameter.id)));
    button->setIcon(tintIcon(tint.colour));
    button->setToolTip(tr("Tint the regions that this threshold suppresses"));
    button->setCheckable(true);
    ViewModel& view = m_view;
    connect(button, &QToolButton::clicked, this, [&view, &tint] { view.setTints(view.tints() ^ tint.flag); });
    connect(&view, &ViewModel::changed, button,
            [&view, &tint, button] { button->setChecked(view.tints() & tint.flag); });
    return button;
}

std::optional<double> ParameterRow::impliedValue() const {
    if (m_switch != nullptr) {
        const Settings& settings = m_settings.settings();
        for (const int channel : settings.targetRatio ? m_settings.channels() : std::vector<int>()) {
            if (const auto found = m_preview.thresholds(channel); found && found->thresholds.guard) {
                return found->thresholds.guard;
            }
        }
        return Settings::defaultsOf(settings.preset).guardFor(0).value_or(defaultGuard);
    }
    const std::optional<Field> field = fieldOf(m_parameter.id);
    if (!field || m_parameter.whenUnset != "automatic") {
        return numberIn(parameterValue({}, m_parameter.id));
    }
    const auto found = m_preview.thresholds(m_view.channel());
    if (!found) {
        return {};
    }
    return (m_settings.settings().targetRatio ? found->thresholds : found->automatic).*field->value;
}

ValueScale ParameterRow::sliderScale() const {
    if (m_parameter.id == ParameterId::Smoothing) {
        return {0.1, m_parameter.maximum, true};
    }
    if (m_parameter.id == ParameterId::Guard) {
        return {1, 100, true};
    }
    if (m_parameter.id == ParameterId::TargetRatio) {
        return {2, 2000, true};
    }
    const std::optional<Field> field = fieldOf(m_parameter.id);
    if (!field) {
        return {m_parameter.minimum, m_parameter.maximum, m_parameter.logarithmic};
    }
    const Histogram* histogram = m_preview.histogram(field->layer);
    ValueScale scale =
        histogram != nullptr ? scaleOf(*histogram) : ValueScale{1, 100, m_parameter.logarithmic};
    if (const std::optional<double> implied = impliedValue(); implied > 0) {
        // There is room to move both ways from the automatic value.
        scale.low = std::min(scale.low, *implied / 8);
        scale.high = std::max(scale.high, *implied * 8);
    }
    return scale;
}

void ParameterRow::refresh() {
    const int channel = m_view.channel();
    const std::optional<double> chosen = numberIn(m_settings.value(m_parameter.id, channel));
    const std::optional<double> implied = impliedValue();
    const bool automatic = m_parameter.whenUnset == "automatic";
    const bool scaledToTarget = automatic && m_settings.settings().targetRatio && implied != chosen;
    const std::optional<double> value =
        scaledToTarget || chosen == Settings::guardOff ? std::nullopt : chosen;

    if (!m_slider->isSliderDown()) {
        m_scale = sliderScale();
    }
    m_box->setPlaceholder(automatic ? automaticText(implied, *m_box) : tr("off"),
                          implied.value_or(m_scale.low));
    m_box->setValue(value);
    m_reset->setEnabled(chosen != numberIn(parameterValue({}, m_parameter.id)));
    m_reset->setToolTip(implied ? tr("Back to %1").arg(numberText(*implied)) : tr("Switch off"));
    m_slider->setMark(implied ? std::optional(m_scale.shareOf(*implied)) : std::nullopt);
    if (const std::optional<Field> field = fieldOf(m_parameter.id)) {
        const Histogram* histogram = m_preview.histogram(field->layer);
        m_slider->setHistogram(histogram != nullptr ? *histogram : Histogram{}, m_scale);
        m_slider->setEnabled(histogram != nullptr || implied || m_slider->isSliderDown());
    }
    if (!m_settingFromSlider && !m_slider->isSliderDown()) {
        const QSignalBlocker quiet(m_slider);
        const double shown = value.value_or(implied.value_or(m_scale.low));
        m_slider->setValue(qRound(m_scale.shareOf(shown) * m_slider->maximum()));
    }
    refreshUnit();
    if (m_switch != nullptr) {
        refreshSwitch();
    }
}

void ParameterRow::refreshSwitch() {
    const bool on = m_settings.guard(m_view.channel()).has_value();
    m_switch->setChecked(on);
    m_switch->setEnabled(!m_settings.settings().isGuardOnly());
    m_box->setEnabled(on);
    m_slider->setEnabled(on);
    if (!on) {
        m_box->setValue({});
        m_box->setPlaceholder(tr("off"));
        m_reset->setEnabled(false);
    }
}

void ParameterRow::refreshUnit() {
    const ParameterId id = m_parameter.id;
    const Settings& settings = m_settings.settings();
    const bool followsNoise = (id == ParameterId::GradientThreshold || id == ParameterId::ScaleFloor) &&
                              settings.preset == Preset::Faint &&
                              !numberIn(m_settings.value(id, m_view.channel()));
    const QString unit = QString::fromUtf8(m_parameter.unit);
    m_unit->setText(followsNoise ? tr("follows noise") : unit);
    const QString more =
        tr("The automatic value, in %1, is that of the background. It rises with the noise curve in "
           "brighter parts. A value that you set is the same everywhere.")
            .arg(unit);
    setToolTip(parameterToolTip(id) + (followsNoise ? plainToolTip(more) : QString()));
}

void ParameterRow::setFromSlider(int position) {
    const double share = static_cast<double>(position) / m_slider->maximum();
    const double value = m_parameter.kind == ParameterKind::Integer ? std::round(m_scale.valueAt(share))
                                                                    : m_scale.roundValueAt(share);
    m_settingFromSlider = true;
    if (position == 0 && m_parameter.whenUnset == "none") {
        set({});
    } else if (position == 0 && m_parameter.minimum == 0) {
        set(0);
    } else {
        set(std::clamp<double>(value, m_parameter.minimum, m_parameter.maximum));
    }
    m_settingFromSlider = false;
}

void ParameterRow::set(std::optional<double> value) {
    m_settings.set(m_parameter.id, value ? ParameterValue(static_cast<float>(*value)) : ParameterValue(),
                   m_view.channel());
    refresh();
}

} // namespace apr::gui
