#include "gui/widgets/panels/panels.h"

#include "gui/models/display_model.h"
#include "gui/widgets/controls/contrast_histogram.h"
#include "gui/widgets/controls/number_box.h"
#include "gui/widgets/controls/parts.h"

#include <QCheckBox>
#include <QComboBox>
#include <QCoreApplication>
#include <QPushButton>

namespace apr::gui {
namespace {

class DisplayPanel final : public QWidget {
    Q_DECLARE_TR_FUNCTIONS(DisplayPanel)

public:
    DisplayPanel(const StackModel& stack, ViewModel& view, DisplayModel& display) : m_display(display) {
        QPushButton* automatic = pushButton(tr("Auto"), tr("From the 0.1th to the 99.9th percentile"));
        QPushButton* reset = pushButton(tr("Reset"), tr("The whole range of the data"));
        m_colours->addItems({tr("Grey"), tr("Green"), tr("Magenta"), tr("Fire")});
        m_logarithmic->setChecked(true);
        m_logarithmic->setToolTip(tr("Show the histogram's counts on a logarithmic scale"));
        QWidget* colours = row({m_colours, m_invert});
        stackIn(this,
                {m_histogram, row({m_minimum, nullptr, m_logarithmic, nullptr, m_maximum}),
                 row({automatic, m_fromFile, reset}), colours, makeCompositePanel(stack, view, display)});

        connect(m_histogram, &ContrastHistogram::minimumDragged, &m_display, &DisplayModel::setMinimum);
        connect(m_histogram, &ContrastHistogram::maximumDragged, &m_display, &DisplayModel::setMaximum);
        connect(m_minimum, &NumberBox::edited, this,
                [this] { m_display.setMinimum(m_minimum->value().value_or(m_display.histogram().lowest)); });
        connect(m_maximum, &NumberBox::edited, this,
                [this] { m_display.setMaximum(m_maximum->value().value_or(m_display.histogram().highest)); });
        connect(automatic, &QPushButton::clicked, &m_display, &DisplayModel::autoContrast);
        connect(m_fromFile, &QPushButton::clicked, &m_display, &DisplayModel::useFileContrast);
        connect(reset, &QPushButton::clicked, &m_display, &DisplayModel::resetContrast);
        connect(m_colours, &QComboBox::activated, this,
                [this](int index) { m_display.setColourMap(static_cast<ColourMap>(index)); });
        connect(m_invert, &QCheckBox::clicked, &m_display, &DisplayModel::setInverted);
        connect(m_logarithmic, &QCheckBox::clicked, this, &DisplayPanel::refresh);
        connect(&view, &ViewModel::changed, colours,
                [&view, colours] { colours->setVisible(!view.isComposite() || view.is3D()); });
        connect(&m_display, &DisplayModel::changed, this, &DisplayPanel::refresh);
    }

private:
    void refresh() {
        const ColourRamp ramp = m_display.ramp();
        m_histogram->present(m_display.histogram(), m_logarithmic->isChecked(), ramp.low, ramp.high);
        m_minimum->setValue(ramp.low);
        m_maximum->setValue(ramp.high);
        m_fromFile->setVisible(m_display.hasFileContrast());
        m_colours->setCurrentIndex(static_cast<int>(ramp.map));
        m_invert->setChecked(ramp.inverted);
    }

    DisplayModel& m_display;
    ContrastHistogram* m_histogram = new ContrastHistogram;
    NumberBox* m_minimum = new NumberBox(tr("Minimum"), 70);
    QCheckBox* m_logarithmic = checkBox(tr("Log"));
    NumberBox* m_maximum = new NumberBox(tr("Maximum"), 70);
    QPushButton* m_fromFile = pushButton(tr("From file"), tr("The contrast that was saved with the image"));
    QComboBox* m_colours = narrowComboBox(tr("Colour map"));
    QCheckBox* m_invert = checkBox(tr("Invert"));
};

} // namespace

QWidget* makeDisplayPanel(const StackModel& stack, ViewModel& view, DisplayModel& display) {
    return new DisplayPanel(stack, view, display);
}

} // namespace apr::gui
