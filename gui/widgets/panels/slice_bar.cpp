#include "gui/widgets/panels/panels.h"

#include "gui/models/stack_model.h"
#include "gui/models/view_model.h"
#include "gui/widgets/controls/number_box.h"
#include "gui/widgets/controls/parts.h"
#include "gui/widgets/controls/slider.h"

#include <QBoxLayout>
#include <QComboBox>

namespace apr::gui {
namespace {

/// A letter, a slider and "37 / 200".
class IndexSlider final : public QWidget {
public:
    explicit IndexSlider(const QString& name) : m_slider(new Slider(name)) {
        nameWidget(m_count, QObject::tr("%1 number").arg(name));
        m_letter->setFixedWidth(12);
        m_count->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
        auto* layout = new QHBoxLayout(this);
        layout->setContentsMargins({});
        layout->addWidget(m_letter);
        layout->addWidget(m_slider, 1);
        layout->addWidget(m_count);
    }

    [[nodiscard]] Slider* slider() const { return m_slider; }

    void present(char letter, int index, int count) {
        const QSignalBlocker quiet(m_slider);
        setVisible(count > 1);
        m_letter->setText(QChar(letter));
        m_slider->setRange(0, count - 1);
        m_slider->setValue(index);
        m_count->setText(QString("%1 / %2").arg(index + 1).arg(count));
        m_count->setFixedWidth(
            fontMetrics().horizontalAdvance(QString("%1 / %1 ").arg(std::max(count, 100))));
    }

private:
    QLabel* m_letter = styledLabel("heading");
    Slider* m_slider;
    QLabel* m_count = plainLabel();
};

QComboBox* makeChannelList(const StackModel& stack, ViewModel& view) {
    QComboBox* list = narrowComboBox(QObject::tr("Channel"));
    list->setFixedWidth(140);
    QObject::connect(list, &QComboBox::activated, &view, &ViewModel::setChannel);
    QObject::connect(&stack, &StackModel::descriptionChanged, list, [&stack, &view, list] {
        const SourceDescription& description = stack.description();
        list->clear();
        for (int channel = 0; channel < description.channelCount(); ++channel) {
            list->addItem(channelTitle(description, channel));
        }
        list->setCurrentIndex(view.channel());
        list->setVisible(description.channelCount() > 1);
    });
    return list;
}

/// How many planes are projected. Hidden unless any are.
QWidget* makeSlabBox(ViewModel& view) {
    auto* planes = new NumberBox(QObject::tr("Projected planes"), 52);
    planes->setRange(2, maxAxisLength);
    planes->setWholeNumbers(true);
    planes->setPlaceholder(QObject::tr("all"), 10);
    QWidget* box = row({plainLabel(QObject::tr("Maximum of")), planes, plainLabel(QObject::tr("planes"))});
    box->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Preferred);
    box->setToolTip(QObject::tr("Type a number for a slab around the slice, or clear it for all planes."));
    QObject::connect(planes, &NumberBox::edited, &view, [&view, planes] {
        view.setSlab(planes->value() ? std::optional(static_cast<int>(*planes->value())) : std::nullopt);
    });
    QObject::connect(&view, &ViewModel::changed, box, [&view, box] { box->setVisible(view.isProjecting()); });
    return box;
}

} // namespace

QWidget* makeSliceBar(const StackModel& stack, ViewModel& view) {
    QComboBox* channels = makeChannelList(stack, view);
    auto* slices = new IndexSlider(QObject::tr("Slice"));
    auto* times = new IndexSlider(QObject::tr("Time"));
    auto* bar = new QWidget;
    auto* layout = new QHBoxLayout(bar);
    layout->setContentsMargins(10, 5, 10, 5);
    layout->setSpacing(16);
    layout->addWidget(channels);
    layout->addWidget(makeSlabBox(view));
    layout->addWidget(slices, 3);
    layout->addWidget(times, 2);
    layout->addStretch();

    QObject::connect(slices->slider(), &QSlider::valueChanged, &view, &ViewModel::setSlice);
    QObject::connect(times->slider(), &QSlider::valueChanged, &view, &ViewModel::setTime);
    QObject::connect(&view, &ViewModel::changed, bar, [&stack, &view, channels, slices, times] {
        channels->setCurrentIndex(view.channel());
        const bool showsAll = view.is3D() || (view.isProjecting() && !view.slab());
        slices->present(axisLetter(view.sliceAxis()), view.slice(), showsAll ? 1 : view.sliceCount());
        times->present('T', view.time(), stack.description().timePoints);
    });
    return bar;
}

} // namespace apr::gui
