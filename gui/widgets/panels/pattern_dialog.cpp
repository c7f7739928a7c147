#include "gui/widgets/panels/pattern_dialog.h"

#include "engine/formats/readers/pattern_preview.h"
#include "gui/models/qt_text.h"
#include "gui/models/stack_model.h"
#include "gui/widgets/controls/parts.h"

#include <QCoreApplication>
#include <QDialog>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QPushButton>

namespace apr::gui {
namespace {

namespace fs = std::filesystem;

/// What a pattern makes of a folder.
struct Trial {
    /// Empty if the pattern does not give the files their places.
    std::optional<PatternPreview> names;
    /// Null if the files do not open so.
    std::shared_ptr<const ImageSource> source;
    Message problem;
};

Trial tryPattern(const fs::path& folder, const SourceOptions& options) {
    Trial trial;
    try {
        trial.names = previewPattern(folder, options.pattern);
        trial.source = openSource(folder, options);
    } catch (const Error& error) {
        trial.problem = error.message();
    }
    return trial;
}

std::string likeliestPattern(const fs::path& folder) {
    std::string pattern;
    try {
        SourceOptions options;
        options.acceptPartial = true;
        pattern = openSource(folder, options)->description().pattern;
    } catch (const Error& error) {
        pattern = error.message().pattern;
    }
    return pattern.empty() ? "*{z}.tif" : pattern;
}

/// "12: a, b, c … l".
QString someOf(const std::vector<std::string>& names) {
    constexpr std::size_t firstShown = 3;
    QStringList shown;
    for (std::size_t i = 0; i < names.size() && (i < firstShown || names.size() == firstShown + 1); ++i) {
        shown << QString::fromStdString(names[i]);
    }
    const QString last =
        std::cmp_less(shown.size(), names.size()) ? " … " + QString::fromStdString(names.back()) : "";
    return names.empty() ? "–" : countText(std::ssize(names)) + ": " + shown.join(", ") + last;
}

class PatternDialog final : public QDialog {
    Q_DECLARE_TR_FUNCTIONS(PatternDialog)

public:
    PatternDialog(QWidget* window, StackModel& stack, fs::path folder, SourceOptions options)
        : QDialog(window), m_folder(std::move(folder)), m_options(std::move(options)) {
        setAttribute(Qt::WA_DeleteOnClose);
        setWindowTitle(tr("Names in %1").arg(toText(m_folder.filename())));
        // These were chosen for the earlier pattern.
        m_options.series.reset();
        m_options.axes.clear();
        layOut();
        connect(m_pattern, &QLineEdit::textChanged, this, &PatternDialog::tryText);
        connect(this, &QDialog::accepted, &stack, [this, &stack] { stack.open(m_folder, m_options); });
        present({});
        m_worker.submit(0, [this, given = m_options.pattern](const TaskContext& context) {
            context.deliver([this, pattern = given.empty() ? likeliestPattern(m_folder) : given] {
                m_pattern->setText(QString::fromStdString(pattern));
            });
        });
    }

private:
    void layOut() {
        auto* form = new QFormLayout(this);
        const auto addRow = [form](const QString& name, QWidget* widget) {
            nameWidget(widget, name);
            form->addRow(styledLabel("hint", name), widget);
        };
        addRow(tr("Pattern"), m_pattern);
        form->addRow(
            QString(),
            styledLabel("hint", tr("{z} is the plane, {c} the channel, {t} the time point and {s} a series.\n"
                                   "* stands for anything else, and / leads into subfolders.")));
        addRow(tr("Shape"), m_shape);
        addRow(tr("Planes"), m_planes);
        addRow(tr("Channels"), m_channels);
        addRow(tr("Time points"), m_times);
        addRow(tr("Series"), m_series);
        addRow(tr("Left out"), m_skipped);
        nameWidget(m_problem, tr("Problem"));
        m_problem->setMinimumHeight(3 * fontMetrics().lineSpacing());
        form->addRow(m_problem);
        auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
        m_open = buttons->addButton(tr("&Open"), QDialogButtonBox::AcceptRole);
        m_open->setDefault(true);
        form->addRow(buttons);
        connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
        connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
        resize(600, 0);
    }

    void tryText(const QString& text) {
        m_options.pattern = text.toStdString();
        m_open->setEnabled(false);
        m_worker.cancelAll();
        m_worker.submit(0, [this, options = m_options](const TaskContext& context) {
            context.deliver([this, trial = tryPattern(m_folder, options)] { present(trial); });
        });
    }

    void present(const Trial& trial) {
        const PatternPreview names = trial.names.value_or(PatternPreview());
        m_planes->setText(someOf(names.planes));
        m_channels->setText(someOf(names.channels));
        m_times->setText(someOf(names.times));
        m_series->setText(someOf(names.series));
        m_skipped->setText(someOf(names.skipped));
        m_shape->setText("–");
        if (trial.source) {
            const SourceDescription& facts = trial.source->description();
            m_shape->setText(QString("T %1 × C %2 × Z %3 × Y %4 × X %5")
                                 .arg(facts.timePoints)
                                 .arg(facts.channelCount())
                                 .arg(facts.shape.z)
                                 .arg(facts.shape.y)
                                 .arg(facts.shape.x));
        }
        m_problem->setText(capitalised(trial.problem.cause));
        // The window offers the remedy for what is left, such as missing planes.
        m_open->setEnabled(trial.source || (trial.names && trial.problem.remedy != Remedy::None));
    }

    const fs::path m_folder;
    SourceOptions m_options;
    QLineEdit* m_pattern = new QLineEdit;
    QLabel* m_shape = styledLabel("heading");
    QLabel* m_planes = new ElidedLabel("", Qt::ElideMiddle);
    QLabel* m_channels = new ElidedLabel("", Qt::ElideMiddle);
    QLabel* m_times = new ElidedLabel("", Qt::ElideMiddle);
    QLabel* m_series = new ElidedLabel("", Qt::ElideMiddle);
    QLabel* m_skipped = new ElidedLabel("", Qt::ElideMiddle);
    QLabel* m_problem = wrappedLabel("warning");
    QPushButton* m_open = nullptr;
    /// Last, so that its task ends before what it uses does.
    TaskWorker m_worker;
};

} // namespace

void editPattern(QWidget* window, StackModel& stack, const fs::path& folder, const SourceOptions& options) {
    (new PatternDialog(window, stack, folder, options))->open();
}

} // namespace apr::gui
