#include "gui/widgets/panels/panels.h"

#include "gui/models/display_model.h"
#include "gui/widgets/controls/parts.h"

#include <QCheckBox>
#include <QColorDialog>
#include <QCoreApplication>
#include <QListWidget>
#include <QPushButton>

namespace apr::gui {
namespace {

class CompositePanel final : public QWidget {
    Q_DECLARE_TR_FUNCTIONS(CompositePanel)

public:
    CompositePanel(const StackModel& stack, ViewModel& view, DisplayModel& display)
        : m_stack(stack), m_view(view), m_display(display) {
        m_composite->setToolTip(tr("Show the channels together, each in its own colour (O)"));
        nameWidget(m_list, tr("Channels of the composite"));
        m_list->setToolTip(tr("Tick the channels to show. Select one to set its contrast and colour."));
        m_list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
        stackIn(this, {row({m_composite, nullptr, m_colour}), m_list}, 3);

        connect(m_composite, &QCheckBox::clicked, &view, &ViewModel::setComposite);
        connect(m_colour, &QPushButton::clicked, this, &CompositePanel::askForColour);
        connect(m_list, &QListWidget::currentRowChanged, &view, &ViewModel::setChannel);
        connect(m_list, &QListWidget::itemChanged, this, [this](const QListWidgetItem* item) {
            m_view.setInComposite(m_list->row(item), item->checkState() == Qt::Checked);
        });
        connect(&view, &ViewModel::changed, this, &CompositePanel::refresh);
        connect(&display, &DisplayModel::changed, this, &CompositePanel::refresh);
    }

private:
    void askForColour() {
        const int channel = m_view.channel();
        auto* dialog = new QColorDialog(QColor(m_display.compositeRamp(channel).own), window());
        dialog->setAttribute(Qt::WA_DeleteOnClose);
        connect(dialog, &QColorDialog::colorSelected, this, [this, channel](const QColor& colour) {
            m_display.setOwnColour(channel, colour.rgb() & 0xffffff);
        });
        connect(&m_stack, &StackModel::stackChanged, dialog, &QDialog::reject);
        dialog->open();
    }

    void refresh() {
        constexpr int mostRows = 6;
        const SourceDescription& description = m_stack.description();
        setVisible(description.channelCount() > 1 && !m_view.is3D());
        m_composite->setChecked(m_view.isComposite());
        m_colour->setVisible(m_view.isComposite());
        m_list->setVisible(m_view.isComposite());
        if (!m_view.isComposite()) {
            return;
        }
        const QSignalBlocker quiet(m_list);
        if (m_list->count() != description.channelCount()) {
            m_list->clear();
            m_list->addItems(QStringList(description.channelCount(), {}));
        }
        for (int channel = 0; channel < m_list->count(); ++channel) {
            QListWidgetItem* item = m_list->item(channel);
            item->setText(channelTitle(description, channel));
            item->setData(Qt::DecorationRole, QColor(m_display.compositeRamp(channel).own));
            item->setCheckState(m_view.isInComposite(channel) ? Qt::Checked : Qt::Unchecked);
        }
        m_list->setCurrentRow(m_view.channel());
        m_list->setFixedHeight(std::min(m_list->count(), mostRows) * m_list->sizeHintForRow(0) +
                               2 * m_list->frameWidth() + 2);
    }

    const StackModel& m_stack;
    ViewModel& m_view;
    DisplayModel& m_display;
    QCheckBox* m_composite = checkBox(tr("Composite"));
    QPushButton* m_colour = pushButton(tr("Colour…"), tr("Of the selected channel"));
    QListWidget* m_list = new QListWidget;
};

} // namespace

QWidget* makeCompositePanel(const StackModel& stack, ViewModel& view, DisplayModel& display) {
    return new CompositePanel(stack, view, display);
}

} // namespace apr::gui
