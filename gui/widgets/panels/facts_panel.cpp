#include "engine/formats/export/image_writers.h"
#include "engine/tuning/settings/parameter_table.h"
#include "gui/models/qt_text.h"
#include "gui/models/stack_model.h"
#include "gui/widgets/controls/number_box.h"
#include "gui/widgets/controls/parts.h"
#include "gui/widgets/controls/section.h"
#include "gui/widgets/panels/panels.h"
#include "gui/widgets/panels/pattern_dialog.h"

#include <QAbstractItemView>
#include <QComboBox>
#include <QCoreApplication>
#include <QGridLayout>
#include <QLineEdit>
#include <QPushButton>
#include <QScrollArea>

namespace apr::gui {
namespace {

constexpr int widestSeriesList = 800;

void setLine(QLabel* label, const QString& text) {
    label->setText(text);
    label->setToolTip(plainToolTip(text));
}

QLabel* originLabel() {
    QLabel* label = wrappedLabel("hint");
    label->setFont(smallFont(label->font()));
    label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    return label;
}

class FactsPanel final : public QWidget {
    Q_DECLARE_TR_FUNCTIONS(FactsPanel)

public:
    explicit FactsPanel(StackModel& stack) : m_stack(stack) {
        nameWidget(m_size, tr("Size"));
        nameWidget(m_axes, tr("Axes"));
        m_axes->setFixedWidth(62);
        m_axes->setToolTip(plainToolTip(
            tr("The stored axes, slowest first, in the letters T, Z, C, Y and X. Type TYX if the planes are "
               "time points, or ZC2YX for two interleaved channels. Clear it to go back to what the file "
               "says.")));
        m_voxelSize->setPlaceholder("?");
        m_voxelSize->setToolTip(
            plainToolTip(tr("Sets the proportions and the scale bar, and is stored in the .apr "
                            "file. It never changes the particles.")));
        auto* grid = new QWidget;
        auto* layout = new QGridLayout(grid);
        layout->setContentsMargins({});
        layout->setHorizontalSpacing(8);
        layout->setVerticalSpacing(4);
        layout->setColumnStretch(1, 1);
        const auto addFact = [layout](const QString& name, QWidget* value) {
            layout->addWidget(styledLabel("hint", name), layout->rowCount(), 0, Qt::AlignVCenter);
            layout->addWidget(value, layout->rowCount() - 1, 1);
        };
        addFact(tr("Size, zyx"), m_size);
        addFact(tr("Memory"), m_memory);
        addFact(tr("Type"), row({m_type, m_typeOrigin}));
        addFact(tr("Axes"), row({m_axes, m_axesOrigin}));
        addFact(tr("Voxel, µm"), m_voxelSizeOrigin);
        stackIn(this, {column({m_name, m_format}, 1), m_patternRow, m_series, grid, m_voxelSize}, 5);

        connect(&stack, &StackModel::descriptionChanged, this, &FactsPanel::refresh);
        connect(&stack, &StackModel::openingEnded, this, &FactsPanel::refresh);
        connect(m_series, &QComboBox::activated, this, &FactsPanel::chooseSeries);
        connect(m_editPattern, &QPushButton::clicked, this,
                [this] { editPattern(window(), m_stack, m_stack.stack().path, m_stack.stack().options); });
        connect(m_axes, &QLineEdit::editingFinished, this, &FactsPanel::correctAxes);
        connect(m_voxelSize, &AxisBoxes::edited, this, [this](int axis, std::optional<double> length) {
            m_correctedSize[axis] = length;
            SourceOptions options = m_stack.stack().options;
            options.voxelSizeUm = m_correctedSize;
            m_stack.correct(options);
        });
    }

private:
    void chooseSeries(int index) {
        if (index != m_stack.description().seriesIndex) {
            SourceOptions options;
            options.series = index;
            options.pattern = m_stack.stack().options.pattern;
            m_stack.open(sourceLocation(m_stack.stack().path), options);
        }
    }

    void correctAxes() {
        if (m_axes->isModified()) {
            m_axes->setModified(false);
            SourceOptions options = m_stack.stack().options;
            options.axes = m_axes->text().trimmed().toUpper().toStdString();
            m_stack.correct(options);
        }
    }

    void refresh() {
        const SourceDescription& facts = m_stack.description();
        const Shape shape = facts.shape;
        m_name->setText(toText(m_stack.stack().path.filename()));
        m_name->setToolTip(plainToolTip(toText(m_stack.stack().path)));
        setLine(m_format, QString::fromStdString(facts.format));
        setLine(m_pattern, QString::fromStdString(facts.pattern));
        m_patternRow->setVisible(!facts.pattern.empty());
        QStringList size{QString("%1 × %2 × %3").arg(shape.z).arg(shape.y).arg(shape.x)};
        if (facts.channelCount() > 1) {
            size << tr("%1 channels").arg(facts.channelCount());
        }
        if (facts.timePoints > 1) {
            size << tr("%1 time points").arg(facts.timePoints);
        }
        m_size->setText(size.join(", "));
        m_size->setToolTip(tr("Planes (z) × height (y) × width (x)"));
        m_memory->setText(bytesText(static_cast<std::int64_t>(imageBytes(facts))));
        m_memory->setToolTip(
            tr("All voxels, uncompressed. A stack need not fit in memory to be tuned or converted."));
        m_type->setText(QString::fromStdString(facts.sourceType));
        m_type->setToolTip(tr("Stored as %1").arg(QString::fromUtf8(voxelTypeName(facts.type))));
        setLine(m_typeOrigin, QString::fromStdString(facts.typeOrigin));
        const std::string& correctedAxes = m_stack.stack().options.axes;
        m_axes->setText(QString::fromStdString(correctedAxes.empty() ? facts.axes : correctedAxes));
        setLine(m_axesOrigin, QString::fromStdString(facts.axesOrigin));
        m_correctedSize = m_stack.stack().options.voxelSizeUm;
        m_voxelSize->setValues(facts.voxelSizeUm);
        setLine(m_voxelSizeOrigin, facts.voxelSizeOrigin.empty()
                                       ? tr("not in the file")
                                       : QString::fromStdString(facts.voxelSizeOrigin));
        m_axes->setEnabled(m_stack.isTunable());
        m_voxelSize->setEnabled(m_stack.isTunable());
        listSeries(facts);
    }

    void listSeries(const SourceDescription& facts) {
        m_series->clear();
        m_series->setVisible(facts.series.size() > 1);
        for (const SeriesDescription& series : facts.series) {
            QStringList parts{QString::fromStdString(series.name), QString::fromStdString(series.summary)};
            parts.removeAll("");
            m_series->addItem(QString("%1: %2").arg(m_series->count()).arg(parts.join(" · ")));
        }
        // Names often differ only in the part that a narrow list would leave out.
        QAbstractItemView* list = m_series->view();
        list->setMinimumWidth(std::min(list->sizeHintForColumn(0) + 30, widestSeriesList));
        m_series->setCurrentIndex(facts.seriesIndex);
        m_series->setToolTip(tr("This file holds %1 images").arg(facts.series.size()));
    }

    StackModel& m_stack;
    /// The user's voxel size, including edits for which the stack is still being opened again.
    LengthsUm m_correctedSize;
    QLabel* m_name = new ElidedLabel("heading", Qt::ElideMiddle);
    QLabel* m_format = new ElidedLabel("hint");
    QLabel* m_pattern = new ElidedLabel("hint", Qt::ElideMiddle);
    QPushButton* m_editPattern = pushButton(tr("Pattern…"), tr("Say what the names of the files count"));
    QWidget* m_patternRow = row({m_editPattern, m_pattern});
    QComboBox* m_series = narrowComboBox(tr("Series"));
    QLabel* m_size = wrappedLabel("");
    QLabel* m_memory = plainLabel();
    QLabel* m_type = plainLabel();
    QLabel* m_typeOrigin = originLabel();
    QLineEdit* m_axes = new QLineEdit;
    QLabel* m_axesOrigin = originLabel();
    AxisBoxes* m_voxelSize = new AxisBoxes(tr("Voxel size"), 1e-6, 1e6);
    QLabel* m_voxelSizeOrigin = originLabel();
};

} // namespace

QWidget* makeFactsPanel(StackModel& stack) {
    return new FactsPanel(stack);
}

QWidget* makeAprPanel(const StackModel& stack) {
    auto* lines = new QLabel;
    nameWidget(lines, QObject::tr("File summary"));
    lines->setTextFormat(Qt::RichText);
    lines->setTextInteractionFlags(Qt::TextSelectableByMouse);
    lines->setWordWrap(true);
    lines->setMinimumWidth(1);
    QStringList options{QObject::tr("On the command line:")};
    for (const Parameter& entry : parameterTable()) {
        options
            << QObject::tr("%1 is %2").arg(QString::fromUtf8(entry.label), QString::fromUtf8(entry.option));
    }
    lines->setToolTip(options.join('\n'));
    QObject::connect(&stack, &StackModel::descriptionChanged, lines, [&stack, lines] {
        QString html;
        for (const auto& [label, value] : stack.stack().aprSummary) {
            html += QString("<p style='margin: 0 0 8px 0'><b>%1</b><br>%2</p>")
                        .arg(QString::fromStdString(label).toHtmlEscaped(),
                             QString::fromStdString(value).toHtmlEscaped());
        }
        lines->setText(html);
    });
    return scrollingColumn({lines});
}

} // namespace apr::gui
