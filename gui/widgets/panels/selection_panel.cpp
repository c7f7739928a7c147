#include "gui/models/qt_text.h"
#include "gui/models/settings_model.h"
#include "gui/models/stack_model.h"
#include "gui/models/view_model.h"
#include "gui/widgets/controls/file_dialogs.h"
#include "gui/widgets/controls/number_box.h"
#include "gui/widgets/controls/parts.h"
#include "gui/widgets/panels/panels.h"
#include "gui/widgets/panels/parameter_row.h"

#include <QCheckBox>
#include <QCoreApplication>
#include <QHeaderView>
#include <QPushButton>
#include <QTableWidget>
#include <QToolButton>

namespace apr::gui {
namespace {

/// Which channels are converted, and which of those place the particles. Hidden for one channel.
class ChannelTable final : public QTableWidget {
    Q_DECLARE_TR_FUNCTIONS(ChannelTable)

public:
    explicit ChannelTable(const StackModel& stack, SettingsModel& settings)
        : m_stack(stack), m_settings(settings) {
        nameWidget(this, tr("Channels"));
        setColumnCount(2);
        setHorizontalHeaderLabels({tr("Convert"), tr("Keep detail")});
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

QWidget* makeCropBoxes(const StackModel& stack, SettingsModel& settings, const ViewModel& view) {
    QCheckBox* crop = checkBox(QObject::tr("Crop"));
    crop->setToolTip(plainToolTip(QObject::tr(
        "Convert or export only a box. Drag its edges in the views, or type its first and last voxel here. "
        "On the command line it is --region, which leaves the end out: 0 to 9 is 0:10.")));
    QObject::connect(crop, &QCheckBox::clicked, crop, [&settings, &view](bool on) {
        settings.setRegion(on ? std::optional(view.suggestedCropBox()) : std::nullopt);
    });
    QObject::connect(&settings, &SettingsModel::changed, crop,
                     [&settings, crop] { crop->setChecked(settings.selection().region.has_value()); });

    QList<QWidget*> rows{crop};
    for (const int axis : {0, 1, 2}) {
        auto* boxes = new RangeBoxes(QString(axisLetter(axis)).toLower());
        QObject::connect(boxes, &RangeBoxes::edited, boxes, [&settings, axis](Range range) {
            Box region = settings.region();
            along(region, axis) = range;
            settings.setRegion(region);
        });
        QObject::connect(&settings, &SettingsModel::changed, boxes, [&stack, &settings, boxes, axis] {
            const Box region = settings.region();
            boxes->setRange(along(region, axis), along(stack.description().shape, axis));
        });
        rows << boxes;
    }
    return column(rows, 3);
}

QWidget* makeMaskChooser(SettingsModel& settings) {
    QPushButton* choose = pushButton(QObject::tr("Mask…"), parameterToolTip(ParameterId::Mask));
    auto* name = new ElidedLabel("hint", Qt::ElideMiddle);
    QToolButton* remove = iconButton("close", QObject::tr("Remove the mask"));
    QObject::connect(choose, &QPushButton::clicked, choose, [&settings, choose] {
        askForImage(choose, QObject::tr("Choose a mask"),
                    [&settings](const QString& file) { settings.set(ParameterId::Mask, toPath(file)); });
    });
    QObject::connect(remove, &QToolButton::clicked, remove,
                     [&settings] { settings.set(ParameterId::Mask, {}); });
    QObject::connect(&settings, &SettingsModel::changed, name, [&settings, name, remove] {
        const std::filesystem::path& mask = settings.settings().mask;
        name->setText(mask.empty() ? QObject::tr("none") : toText(mask.filename()));
        remove->setVisible(!mask.empty());
    });
    return row({choose, name, remove});
}

QWidget* makeTimeChooser(const StackModel& stack, SettingsModel& settings) {
    auto* times = new RangeBoxes(QObject::tr("t"));
    times->setToolTip(QObject::tr("The time points to convert"));
    QCheckBox* singleFile = checkBox(QObject::tr("All times in one file"));
    singleFile->setToolTip(QObject::tr("pyapr's LazySlicer reads only the first time point of such a file."));
    QWidget* both = column({times, singleFile}, 3);
    QObject::connect(times, &RangeBoxes::edited, both, [&stack, &settings](Range range) {
        Selection selection = settings.selection();
        const bool all = range.size() == stack.description().timePoints;
        selection.times = all ? std::nullopt : std::optional(range);
        settings.setSelection(selection);
    });
    QObject::connect(singleFile, &QCheckBox::clicked, both, [&settings](bool on) {
        Selection selection = settings.selection();
        selection.singleFile = on;
        settings.setSelection(selection);
    });
    QObject::connect(&settings, &SettingsModel::changed, both, [&stack, &settings, both, times, singleFile] {
        const int count = stack.description().timePoints;
        both->setVisible(count > 1);
        times->setRange(settings.selection().times.value_or(Range{0, count}), count);
        singleFile->setChecked(settings.selection().singleFile);
    });
    return both;
}

} // namespace

QWidget* makeSelectionPanel(const StackModel& stack, SettingsModel& settings, const ViewModel& view) {
    QWidget* forConverting = column(
        {makeTimeChooser(stack, settings), new ChannelTable(stack, settings), makeMaskChooser(settings)});
    QObject::connect(&stack, &StackModel::stackChanged, forConverting,
                     [&stack, forConverting] { forConverting->setVisible(stack.isTunable()); });
    return column({makeCropBoxes(stack, settings, view), forConverting});
}

} // namespace apr::gui
