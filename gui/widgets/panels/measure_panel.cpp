#include "gui/widgets/panels/panels.h"

#include "gui/models/preview/measure_model.h"
#include "gui/models/qt_text.h"
#include "gui/widgets/controls/parts.h"
#include "gui/widgets/controls/profile_plot.h"

#include <QClipboard>
#include <QGridLayout>
#include <QGuiApplication>
#include <QPushButton>
#include <QToolButton>

namespace apr::gui {
namespace {

using Result = MeasureModel::Result;

/// The mean, sum and peak.
std::array<double, 3> figuresOf(const Measures& measures) {
    return {measures.mean(), measures.count > 0 ? measures.sum : NAN, measures.peak};
}

QString figureText(double value) {
    constexpr double leastCounted = 1e5;
    constexpr double mostCounted = 1e15;
    return !std::isfinite(value)                                              ? "–"
           : std::abs(value) >= leastCounted && std::abs(value) < mostCounted ? countText(std::llround(value))
                                                                              : numberText(value, 5);
}

QString changeText(double original, double reconstruction) {
    const double percent =
        reconstruction == original ? 0 : 100 * (reconstruction - original) / std::abs(original);
    return std::isfinite(percent)
               ? QString("%1%2%").arg(percent > 0 ? "+" : "", QLocale().toString(percent, 'f', 2))
               : "–";
}

/// For a spreadsheet.
QString cellText(double value) {
    return std::isnan(value) ? QString()
                             : QLocale().toString(value, 'g', 12).remove(QLocale().groupSeparator());
}

class MeasurePanel final : public QWidget {
    Q_DECLARE_TR_FUNCTIONS(MeasurePanel)

public:
    MeasurePanel(const StackModel& stack, MeasureModel& measures) : m_stack(stack), m_measures(measures) {
        nameWidget(this, tr("Measures"));
        nameWidget(m_title, tr("What is measured"));
        nameWidget(m_note, tr("Note on the measures"));
        QToolButton* close = iconButton("close", tr("Stop measuring"));
        auto* grid = new QGridLayout(m_table);
        grid->setContentsMargins({});
        grid->setHorizontalSpacing(24);
        grid->setVerticalSpacing(3);
        const QStringList figures{tr("Mean"), tr("Sum"), tr("Peak")};
        const QStringList layers{tr("Original"), tr("Reconstruction"), tr("Change")};
        for (int figure = 0; figure < 3; ++figure) {
            grid->addWidget(styledLabel("hint", figures[figure]), 0, figure + 1, Qt::AlignRight);
            grid->addWidget(styledLabel("hint", layers[figure]), figure + 1, 0);
            for (int layer = 0; layer < 3; ++layer) {
                QLabel* cell = m_cells[layer][figure] = plainLabel();
                nameWidget(cell, layers[layer] + ": " + figures[figure]);
                grid->addWidget(cell, layer + 1, figure + 1, Qt::AlignRight);
            }
        }
        grid->setColumnStretch(4, 1);
        grid->setRowStretch(4, 1);
        m_table->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Expanding);
        stackIn(this, {row({m_title, m_copy, close}), m_plot, m_table, m_note}, 3);
        setContentsMargins(10, 4, 10, 4);
        setFixedHeight(11 * fontMetrics().height());

        connect(close, &QToolButton::clicked, this, [&measures] { measures.setTool(Tool::None); });
        connect(m_copy, &QPushButton::clicked, this,
                [this] { QGuiApplication::clipboard()->setText(tableOf(*m_measures.result())); });
        connect(&measures, &MeasureModel::changed, this, &MeasurePanel::refresh);
        refresh();
    }

private:
    /// In µm if the voxel size is known, and otherwise in voxels.
    [[nodiscard]] std::pair<double, QString> lengthOf(const MeasuredShape& line) const {
        const PlaneAxes axes = axesOf(line.frame.orientation);
        const LengthsUm& size = m_stack.description().voxelSizeUm;
        const QPoint way = line.to - line.from;
        return size[axes.column] && size[axes.row]
                   ? std::pair(std::hypot(way.x() * *size[axes.column], way.y() * *size[axes.row]),
                               QString("µm"))
                   : std::pair(std::hypot(way.x(), way.y()), tr("voxels"));
    }

    [[nodiscard]] QString titleOf(const MeasuredShape& shape) const {
        const SourceDescription& description = m_stack.description();
        const Shape box = shape.bounds().shape();
        const QString what = shape.tool == Tool::Box
                                 ? tr("Box of %1 × %2 × %3 voxels (z, y, x)").arg(box.z).arg(box.y).arg(box.x)
                             : shape.frame.depth > 1
                                 ? tr("Profile of the maximum of %1 planes").arg(shape.frame.depth)
                                 : tr("Profile along the line");
        return description.channelCount() > 1 ? channelTitle(description, shape.frame.channel) + ": " + what
                                              : what;
    }

    [[nodiscard]] QString noteOn(const Result& result) const {
        const Measures& kept = result.reconstruction;
        const std::int64_t voxels =
            result.shape.tool == Tool::Box ? result.shape.bounds().shape().count() : std::ssize(kept.profile);
        return !result.original ? tr("Choose “Compare with the original” to measure that too.")
               : kept.count < voxels
                   ? tr("Voxels that are not converted, or are no finite number, are left out.")
               : kept.provisional
                   ? tr("The stack is large, so the file's background may differ slightly from this.")
                   : QString();
    }

    [[nodiscard]] QString tableOf(const Result& result) const {
        const Measures original = result.original.value_or(Measures());
        const Measures& kept = result.reconstruction;
        QStringList lines;
        const auto add = [&lines](const QString& first, double before, double after) {
            lines << QStringList{first, cellText(before), cellText(after)}.join('\t');
        };
        if (result.shape.tool == Tool::Box) {
            const QStringList names{tr("Mean"), tr("Sum"), tr("Peak")};
            lines << tr("Measure\tOriginal\tReconstruction");
            for (int figure = 0; figure < 3; ++figure) {
                add(names[figure], figuresOf(original)[figure], figuresOf(kept)[figure]);
            }
        } else {
            const auto [length, unit] = lengthOf(result.shape);
            const auto count = static_cast<int>(kept.profile.size());
            lines << tr("Distance (%1)\tOriginal\tReconstruction").arg(unit);
            for (int index = 0; index < count; ++index) {
                add(cellText(length * index / std::max(1, count - 1)),
                    result.original ? original.profile[index] : NAN, kept.profile[index]);
            }
        }
        return lines.join('\n') + '\n';
    }

    void refresh() {
        const bool isLine = m_measures.tool() == Tool::Line;
        const std::optional<Result>& result = m_measures.result();
        setVisible(m_measures.tool() != Tool::None);
        m_plot->setVisible(isLine);
        m_table->setVisible(!isLine);
        m_copy->setEnabled(result && m_measures.isIdle());
        m_table->setEnabled(m_measures.isIdle());
        m_title->setText(result               ? titleOf(result->shape)
                         : m_measures.shape() ? tr("Measuring…")
                         : isLine             ? tr("Drag a line across an object")
                                              : tr("Drag a box around an object"));
        m_note->setText(!result               ? tr("Drag with the right button to pan meanwhile.")
                        : m_measures.isIdle() ? noteOn(*result)
                                              : tr("Measuring…"));

        const Result shown = result.value_or(Result());
        const Measures original = shown.original.value_or(Measures());
        const auto [length, unit] = lengthOf(shown.shape);
        m_plot->present(original.profile, shown.reconstruction.profile, numberText(length) + " " + unit);
        for (int figure = 0; figure < 3; ++figure) {
            const double before = figuresOf(original)[figure];
            const double after = figuresOf(shown.reconstruction)[figure];
            m_cells[0][figure]->setText(figureText(before));
            m_cells[1][figure]->setText(figureText(after));
            m_cells[2][figure]->setText(changeText(before, after));
        }
    }

    const StackModel& m_stack;
    MeasureModel& m_measures;
    QLabel* m_title = new ElidedLabel("heading");
    QLabel* m_note = new ElidedLabel("hint");
    QPushButton* m_copy = pushButton(tr("Copy"), tr("Copy the numbers, to paste them into a spreadsheet"));
    ProfilePlot* m_plot = new ProfilePlot;
    QWidget* m_table = new QWidget;
    /// For the original, the reconstruction and the change, as figuresOf() lists them.
    std::array<std::array<QLabel*, 3>, 3> m_cells{};
};

} // namespace

QWidget* makeMeasurePanel(const StackModel& stack, MeasureModel& measures) {
    return new MeasurePanel(stack, measures);
}

} // namespace apr::gui
