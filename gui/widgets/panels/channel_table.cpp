#include "gui/widgets/panels/channel_table.h"

#include "gui/models/workspace.h"
#include "gui/widgets/controls/parts.h"
#include "gui/widgets/panels/parameter_row.h"

#include <QCoreApplication>
#include <QHeaderView>
#include <QTableWidget>

namespace apr::gui {
namespace {

class ChannelTable final : public QTableWidget {
    Q_DECLARE_TR_FUNCTIONS(ChannelTable)

public:
    explicit ChannelTable(Workspace& workspace) : m_stack(workspace.stack), m_settings(workspace.settings) {
        nameWidget(this, tr("Channels"));
        setColumnCount(2);
        setHorizontalHeaderLabels({tr("Convert"), tr("Steers")});
        horizontalHeaderItem(steerColumn)->setToolTip(parameterToolTip(ParameterId::SteeringChannels));
        horizontalHeader()->setSectionResizeMode(convertColumn, QHeaderView::Stretch);
        horizontalHeader()->setSectionResizeMode(steerColumn, QHeaderView::ResizeToContents);
        horizontalHeader()->setDefaultAlignment(Qt::AlignLeft);
        verticalHeader()->hide();
        verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 8);
        setShowGrid(false);
        setTabKeyNavigation(false);
        setSelectionMode(NoSelection);
        setEditTriggers(NoEditTriggers);
        connect(this, &QTableWidget::itemChanged, this, &ChannelTable::apply);
        connect(&m_settings, &SettingsModel::changed, this, &ChannelTable::refresh);
    }

private:
    static constexpr int convertColumn = 0;
    static constexpr int steerColumn = 1;

    [[nodiscard]] std::vector<int> checked(int column) const {
        std::vector<int> channels;
        for (int channel = 0; channel < rowCount(); ++channel) {
            if (item(channel, column)->checkState() == Qt::Checked) {
                channels.push_back(channel);
            }
        }
        return channels;
    }

    void apply(const QTableWidgetItem* changed) {
        std::vector<int> channels = checked(changed->column());
        // An empty list would mean all, so the last tick stays.
        if (!channels.empty() && changed->column() == convertColumn) {
            Selection selection = m_settings.selection();
            selection.channels = std::ssize(channels) == rowCount() ? std::vector<int>{} : channels;
            m_settings.setSelection(selection);
        } else if (!channels.empty()) {
            m_settings.set(ParameterId::SteeringChannels,
                           channels == m_settings.channels() ? ParameterValue() : ParameterValue(channels));
        }
        refresh();
    }

    void refresh() {
        const QSignalBlocker quiet(this);
        const SourceDescription& description = m_stack.description();
        const std::vector<int> converted = m_settings.channels();
        setVisible(description.channelCount() > 1);
        setRowCount(description.channelCount());
        for (int channel = 0; channel < rowCount(); ++channel) {
            if (item(channel, convertColumn) == nullptr) {
                setItem(channel, convertColumn, new QTableWidgetItem);
                setItem(channel, steerColumn, new QTableWidgetItem);
            }
            const bool isConverted = std::ranges::binary_search(converted, channel);
            const bool steers = isConverted && m_settings.settings().steers(channel);
            item(channel, convertColumn)->setText(channelTitle(description, channel));
            item(channel, convertColumn)->setCheckState(isConverted ? Qt::Checked : Qt::Unchecked);
            item(channel, steerColumn)->setCheckState(steers ? Qt::Checked : Qt::Unchecked);
            item(channel, steerColumn)
                ->setFlags(isConverted ? Qt::ItemIsUserCheckable | Qt::ItemIsEnabled : Qt::ItemFlags());
        }
        setFixedHeight(horizontalHeader()->sizeHint().height() + std::min(rowCount(), 5) * rowHeight(0) + 4);
    }

    const StackModel& m_stack;
    SettingsModel& m_settings;
};

} // namespace

QWidget* makeChannelTable(Workspace& workspace) {
    return new ChannelTable(workspace);
}

} // namespace apr::gui
