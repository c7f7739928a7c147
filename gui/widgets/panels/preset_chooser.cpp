#include "gui/widgets/panels/preset_chooser.h"

#include "gui/models/qt_text.h"
#include "gui/widgets/controls/file_dialogs.h"
#include "gui/widgets/controls/messages.h"
#include "gui/widgets/controls/parts.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QFileInfo>
#include <QMenu>
#include <QSettings>
#include <QToolButton>

namespace apr::gui {
namespace {

constexpr const char* filesKey = "presets/files";
constexpr int rememberedFiles = 12;

QString titleOf(const NamedSettings& preset) {
    const QString name = QString::fromStdString(preset.name);
    const bool isFileName = name.contains('.');
    return isFileName ? name : capitalised(preset.name);
}

} // namespace

PresetChooser::PresetChooser(SettingsModel& settings)
    : m_settings(settings),
      m_builtIn(builtInPresets()),
      m_files(QSettings().value(filesKey).toStringList()),
      m_list(narrowComboBox(tr("Preset"))),
      m_description(wrappedLabel("hint")),
      m_warning(wrappedLabel("warning")) {
    nameWidget(m_description, tr("What the preset does"));
    nameWidget(m_warning, tr("Preset warning"));
    QToolButton* more = iconButton("more", tr("Load or save a preset"));
    more->setPopupMode(QToolButton::InstantPopup);
    more->setMenu(new QMenu(more));
    more->menu()->addAction(tr("Load a preset, or the settings of an .apr file…"), this,
                            &PresetChooser::askToLoad);
    more->menu()->addAction(tr("Save as a preset…"), this, &PresetChooser::askToSave);

    auto* line = new QWidget;
    stackIn(this, {line, m_description, m_warning}, 2);
    auto* layout = new QHBoxLayout(line);
    layout->setContentsMargins(0, 0, 0, 2);
    layout->setSpacing(2);
    layout->addWidget(styledLabel("heading", tr("Preset")));
    layout->addSpacing(8);
    layout->addWidget(m_list, 1);
    layout->addWidget(more);

    connect(m_list, &QComboBox::activated, this, &PresetChooser::choose);
    connect(&settings, &SettingsModel::changed, this, &PresetChooser::refresh);
    connect(&m_worker, &TaskWorker::failed, this,
            [this](const Message& message) { showError(window(), tr("Preset"), messageText(message)); });
    refresh();
}

void PresetChooser::refresh() {
    m_list->clear();
    for (const NamedSettings& preset : m_builtIn) {
        m_list->addItem(titleOf(preset));
        m_list->setItemData(m_list->count() - 1, plainToolTip(QString::fromStdString(preset.description)),
                            Qt::ToolTipRole);
    }
    for (const QString& file : m_files) {
        m_list->addItem(QFileInfo(file).fileName());
        m_list->setItemData(m_list->count() - 1, plainToolTip(file), Qt::ToolTipRole);
    }
    // Modified settings get an entry of their own, so that choosing the preset again undoes them.
    const NamedSettings& preset = m_settings.preset();
    const QString title = m_settings.isModified() ? tr("%1, modified").arg(titleOf(preset)) : titleOf(preset);
    if (m_list->findText(title) < 0) {
        m_list->addItem(title);
    }
    m_list->setCurrentText(title);
    m_list->setToolTip(plainToolTip(title));
    m_description->setText(QString::fromStdString(preset.description));
    m_description->setVisible(!preset.description.empty());
    m_warning->setText(m_settings.presetWarning());
    m_warning->setVisible(!m_warning->text().isEmpty());
}

void PresetChooser::choose(int index) {
    const auto fileIndex = index - std::ssize(m_builtIn);
    if (fileIndex < 0) {
        m_settings.applyPreset(m_builtIn[index]);
    } else if (fileIndex < m_files.size()) {
        load(m_files[fileIndex]);
    }
}

void PresetChooser::load(QString file) {
    // A file that fails to load drops off the list.
    remember(file, false);
    m_worker.submit(1, [this, file](const TaskContext& context) {
        context.deliver([this, file, preset = readPreset(toPath(file))]() mutable {
            preset.name = QFileInfo(file).fileName().toStdString();
            remember(file, true);
            m_settings.applyPreset(preset);
        });
    });
}

void PresetChooser::save(const QString& file) {
    NamedSettings preset{QFileInfo(file).completeBaseName().toStdString(), {}, m_settings.settingsToSave()};
    m_worker.submit(0, [this, file, preset](const TaskContext& context) {
        writePreset(toPath(file), preset);
        context.deliver([this, file] { load(file); });
    });
}

void PresetChooser::askToLoad() {
    askForSettings(this, [this](const QString& file) { load(file); });
}

void PresetChooser::askToSave() {
    askWhereToSave(this, tr("Save as a preset"), "my preset.json", tr("Presets (*.json)"),
                   [this](const QString& file) { save(file); });
}

void PresetChooser::remember(const QString& file, bool keep) {
    m_files.removeAll(file);
    if (keep) {
        m_files.prepend(file);
    }
    m_files = m_files.mid(0, rememberedFiles);
    QSettings().setValue(filesKey, m_files);
    refresh();
}

} // namespace apr::gui
