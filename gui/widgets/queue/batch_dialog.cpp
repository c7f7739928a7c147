#include "gui/widgets/queue/batch_dialog.h"

#include "engine/tuning/presets.h"
#include "gui/models/qt_text.h"
#include "gui/models/queue/queue_model.h"
#include "gui/widgets/controls/file_dialogs.h"
#include "gui/widgets/controls/messages.h"
#include "gui/widgets/controls/parts.h"
#include "gui/widgets/queue/queue_dialogs.h"

#include <QCheckBox>
#include <QComboBox>
#include <QDialogButtonBox>
#include <QDir>
#include <QFileInfo>
#include <QFormLayout>
#include <QHeaderView>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QStyle>
#include <QTreeView>

namespace apr::gui {
namespace {

QPushButton* makeButton(const QString& text, QObject& context, const std::function<void()>& onClick) {
    auto* button = new QPushButton(text);
    button->setAutoDefault(false);
    QObject::connect(button, &QPushButton::clicked, &context, onClick);
    return button;
}

QString correctionsText(const SourceOptions& corrections) {
    QStringList parts;
    if (corrections.series) {
        parts << BatchDialog::tr("series %1").arg(*corrections.series);
    }
    if (!corrections.pattern.empty()) {
        parts << BatchDialog::tr("pattern %1").arg(QString::fromStdString(corrections.pattern));
    }
    if (!corrections.axes.empty()) {
        parts << BatchDialog::tr("axes %1").arg(QString::fromStdString(corrections.axes));
    }
    for (const int axis : {2, 1, 0}) {
        if (const std::optional<double> length = corrections.voxelSizeUm[axis]) {
            parts << QString("%1 %2 µm").arg("zyx"[axis]).arg(numberText(*length, 6));
        }
    }
    return BatchDialog::tr("&Correct each stack like the open one: %1").arg(parts.join(", "));
}

void addRowWithButton(QFormLayout& form, const QString& text, QWidget* field, QPushButton* button) {
    auto* label = new QLabel(text);
    label->setBuddy(field);
    auto* row = new QHBoxLayout;
    row->addWidget(field, 1);
    row->addWidget(button);
    form.addRow(label, row);
}

} // namespace

BatchDialog::BatchDialog(QueueModel& queue, CurrentSettings current, QWidget* parent)
    : QDialog(parent),
      m_queue(queue),
      m_draft(queue),
      m_held(std::move(current.held)),
      m_corrections{.series = current.source.series,
                    .axes = current.source.axes,
                    .voxelSizeUm = current.source.voxelSizeUm,
                    .pattern = current.source.pattern},
      m_table(makeTable(m_draft, tr("Stacks to add"))),
      m_preset(new QComboBox),
      m_thresholds(new QComboBox),
      m_folder(new QLineEdit),
      m_pattern(new QLineEdit(QString::fromStdString(BatchNaming{}.pattern))),
      m_correct(new QCheckBox(correctionsText(m_corrections))),
      m_singleFile(new QCheckBox(tr("All times in on&e file"))),
      m_overwrite(new QCheckBox(tr("Replace e&xisting outputs of the same data that are not up to date"))),
      m_status(plainLabel()) {
    setWindowTitle(tr("Add stacks to the queue"));
    resize(860, 540);
    addPreset(tr("The window's current settings"), current.settings);
    for (const NamedSettings& preset : builtInPresets()) {
        addPreset(tr("Preset: %1").arg(QString::fromStdString(preset.name)), preset.settings);
    }
    m_table->setTextElideMode(Qt::ElideLeft);
    m_table->header()->setSectionResizeMode(QHeaderView::Stretch);
    m_table->header()->setSectionResizeMode(BatchDraft::Files, QHeaderView::ResizeToContents);
    m_singleFile->setChecked(current.singleFile);
    m_status->setWordWrap(true);

    auto* layout = new QVBoxLayout(this);
    layout->addLayout(makeListButtons());
    layout->addWidget(m_table, 1);
    layout->addWidget(m_status);
    layout->addSpacing(6);
    layout->addLayout(makeForm());
    layout->addLayout(makeButtons());

    acceptDroppedPaths(*this, [this](const QStringList& paths) { addPaths(paths); });
    connect(&m_draft, &BatchDraft::changed, this, &BatchDialog::showStatus);
    for (const QComboBox* box : {m_preset, m_thresholds}) {
        connect(box, &QComboBox::currentIndexChanged, this, &BatchDialog::applyChoices);
    }
    for (const QLineEdit* field : {m_folder, m_pattern}) {
        connect(field, &QLineEdit::textChanged, this, &BatchDialog::applyChoices);
    }
    for (const QCheckBox* box : {m_correct, m_singleFile, m_overwrite}) {
        connect(box, &QCheckBox::toggled, this, &BatchDialog::applyChoices);
    }
    applyChoices();
}

QLayout* BatchDialog::makeListButtons() {
    auto* row = new QHBoxLayout;
    row->addWidget(makeButton(tr("Add &files…"), *this, [this] {
        askForImages(this, tr("Add stacks"), [this](const QStringList& paths) { addPaths(paths); });
    }));
    row->addWidget(makeButton(tr("Add fol&der…"), *this, [this] {
        askForFolder(this, tr("Add every stack in a folder tree"),
                     [this](const QString& path) { addPaths({path}); });
    }));
    row->addWidget(
        makeButton(tr("&Remove"), *this, [this] { m_draft.removeStacks(selectedRows(*m_table)); }));
    row->addStretch();
    return row;
}

QLayout* BatchDialog::makeForm() {
    m_preset->setObjectName("preset");
    m_thresholds->setObjectName("thresholds");
    m_thresholds->addItems(QStringList(2, QString()));
    m_folder->setObjectName("folder");
    m_folder->setPlaceholderText(tr("Beside each stack"));
    m_pattern->setObjectName("pattern");
    QLabel* patternHint = styledLabel(
        "hint", tr("{name} is the stack's name, {folder} its folder's, and {number} its place in the list.\n"
                   "{series} is the number of a position, and {series_name} its name."));

    auto* form = new QFormLayout;
    addRowWithButton(*form, tr("&Settings"), m_preset, makeButton(tr("Load…"), *this, [this] {
        askForSettings(this, [this](const QString& path) { loadPreset(path); });
    }));
    form->addRow(tr("&Thresholds"), m_thresholds);
    addRowWithButton(*form, tr("&Output folder"), m_folder, makeButton(tr("Choose…"), *this, [this] {
        askForFolder(this, tr("Output folder"), [this](const QString& path) { m_folder->setText(path); });
    }));
    form->addRow(tr("&Names"), m_pattern);
    form->addRow(QString(), patternHint);
    m_singleFile->setObjectName("singleFile");
    m_singleFile->setToolTip(tr("pyapr's LazySlicer reads only the first time point of such a file."));
    form->addRow(QString(), m_singleFile);
    form->addRow(QString(), m_overwrite);
    m_correct->setObjectName("correct");
    form->addRow(QString(), m_correct);
    form->setRowVisible(m_correct, m_corrections != SourceOptions());
    return form;
}

QLayout* BatchDialog::makeButtons() {
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    m_add = buttons->addButton(tr("&Add to queue"), QDialogButtonBox::AcceptRole);
    m_add->setObjectName("add");
    m_add->setProperty("primary", true);
    m_add->setDefault(true);
    connect(buttons, &QDialogButtonBox::accepted, this, &BatchDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &BatchDialog::reject);
    m_saveScript = makeButton(tr("Save as S&lurm script…"), *this, [this] {
        std::vector<Job> jobs = m_draft.jobs();
        for (Job& job : jobs) {
            job.verify = m_queue.preferences().verify;
        }
        saveSlurmScript(*this, std::move(jobs));
    });
    auto* row = new QHBoxLayout;
    row->addWidget(m_saveScript);
    row->addWidget(buttons, 1);
    return row;
}

void BatchDialog::addPreset(const QString& name, const Settings& settings) {
    m_presets.push_back(settings);
    m_preset->addItem(name);
}

void BatchDialog::loadPreset(const QString& path) {
    try {
        addPreset(QFileInfo(path).fileName(), readPreset(toPath(path)).settings);
        m_preset->setCurrentIndex(m_preset->count() - 1);
    } catch (const Error& error) {
        showError(this, tr("Cannot load the settings"), messageText(error.message()));
    }
}

void BatchDialog::applyChoices() {
    const bool hold = m_thresholds->currentIndex() == 1;
    const bool ofOpenStack = m_preset->currentIndex() == 0 && m_held;
    m_thresholds->setItemText(1, ofOpenStack
                                     ? tr("Held at those of the open stack, so that results compare")
                                     : tr("Held at those of the first stack, so that results compare"));
    const Settings& settings = m_presets.at(m_preset->currentIndex());
    const bool setByHand = settings.thresholds != ThresholdOverrides() || !settings.channelThresholds.empty();
    m_thresholds->setItemText(0, setByHand
                                     ? tr("Those that are set serve every stack; the rest are found for each")
                                     : tr("Automatic ones are found for each stack"));
    const QString folder = typedPath(m_folder->text(), QDir::homePath());
    m_draft.setChoices({hold && ofOpenStack ? *m_held : settings,
                        hold && !ofOpenStack,
                        {toPath(folder), m_pattern->text().toStdString()},
                        m_overwrite->isChecked(),
                        m_correct->isChecked() ? m_corrections : SourceOptions(),
                        m_singleFile->isChecked()});
}

void BatchDialog::showStatus() {
    m_status->setText(m_draft.status());
    m_status->setProperty("role", m_draft.hasProblem() ? "warning" : "hint");
    m_status->style()->polish(m_status);
    m_add->setEnabled(m_draft.isReady());
    m_saveScript->setEnabled(m_draft.isReady());
}

void BatchDialog::accept() {
    if (m_draft.isReady()) {
        m_queue.add(m_draft.jobs());
        QDialog::accept();
    }
}

} // namespace apr::gui
