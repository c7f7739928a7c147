#include "gui/window/notices.h"

#include "gui/models/qt_text.h"
#include "gui/models/workspace.h"
#include "gui/widgets/controls/notice_bar.h"
#include "gui/widgets/controls/parts.h"

#include <QInputDialog>

namespace apr::gui {

Notices::Notices(Workspace& workspace)
    : m_workspace(workspace),
      m_error(new NoticeBar(tr("Error"), NoticeBar::Kind::Error)),
      m_note(new NoticeBar(tr("Note"), NoticeBar::Kind::Note)),
      m_folder(new NoticeBar(tr("Folder"), NoticeBar::Kind::Note)) {
    stackIn(this, {m_error, m_note, m_folder}, 0);
    setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Maximum);
    watchOpening();
    watchPreview();
}

void Notices::showError(const QString& message) {
    m_error->post(engineText(message.toStdString()));
}

void Notices::clearError() {
    m_error->post({});
}

void Notices::offerRemedies(const QString& message, const std::filesystem::path& path,
                            const SourceOptions& options) {
    StackModel& stack = m_workspace.stack;
    std::vector<NoticeBar::Offer> offers;
    const auto offerIf = [&](const char* option, const QString& button, auto member, auto value) {
        if (message.contains(option)) {
            SourceOptions remedy = options;
            remedy.*member = value;
            offers.push_back({button, [&stack, path, remedy] { stack.open(path, remedy); }});
        }
    };
    offerIf("(--accept-partial)", tr("Open the readable planes"), &SourceOptions::acceptPartial, true);
    offerIf("(--sparse)", tr("They are empty"), &SourceOptions::sparse, true);
    offerIf("with --series", tr("Open the first pages"), &SourceOptions::series, 0);
    // Once the file is open, its axes are corrected beside its other facts.
    const bool axesWereRefused = !options.axes.empty() && path != stack.stack().path;
    if (message.contains("(--axes)") || axesWereRefused) {
        offers.push_back({tr("Set the axes…"), [=, this] { askForAxes(path, options); }});
    }
    m_error->post(engineText(message.toStdString()), offers);
}

void Notices::askForAxes(const std::filesystem::path& path, SourceOptions options) {
    auto* dialog = new QInputDialog(window());
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(tr("Axes"));
    dialog->setLabelText(tr("The stored axes, slowest first, such as ZYX or ZC2YX:"));
    dialog->setTextValue(QString::fromStdString(options.axes));
    connect(dialog, &QInputDialog::textValueSelected, this, [=, this](const QString& axes) mutable {
        options.axes = axes.trimmed().toUpper().toStdString();
        m_workspace.stack.open(path, options);
    });
    dialog->open();
}

void Notices::watchOpening() {
    const StackModel& stack = m_workspace.stack;
    connect(&stack, &StackModel::openingStarted, this, &Notices::clearError);
    connect(&stack, &StackModel::failed, this, &Notices::showError);
    connect(&stack, &StackModel::openingFailed, this, &Notices::offerRemedies);
    connect(&m_workspace.settings, &SettingsModel::thresholdsReset, this,
            [this] { m_thresholdsWereReset = true; });
    connect(&stack, &StackModel::stackChanged, this, &Notices::showNotes);
    connect(&stack, &StackModel::stackChanged, this, &Notices::offerFolder);
}

void Notices::showNotes() {
    QStringList notes;
    for (const Message& note : m_workspace.stack.description().notes) {
        notes << engineText(note.text());
    }
    if (!std::exchange(m_thresholdsWereReset, false)) {
        m_note->post(notes.join('\n'));
        return;
    }
    notes << tr("The thresholds that you set for the last stack were not carried over.");
    m_note->post(notes.join('\n'), {{tr("Use them here"), [this] {
                                         m_workspace.settings.restoreLastThresholds();
                                         showNotes();
                                     }}});
}

void Notices::offerFolder() {
    StackModel& stack = m_workspace.stack;
    const auto files = static_cast<std::int64_t>(stack.stack().filesInFolder);
    m_folder->post(files > 0 ? tr("This is one of %1 files that form a stack.").arg(countText(files)) : "",
                   {{tr("Open them all"), [&stack] { stack.open(stack.stack().path.parent_path()); }}});
}

void Notices::watchPreview() {
    PreviewModel& preview = m_workspace.preview;
    connect(&m_workspace.settings, &SettingsModel::refused, this, &Notices::showError);
    connect(&m_workspace.image, &ImageModel::failed, this, &Notices::showError);
    connect(&m_workspace.volume, &VolumeModel::failed, this, &Notices::showError);
    connect(&preview.worker(), &PreviewWorker::cardFailed, this, [this](const QString& message) {
        m_note->post(tr("Previews run on the CPU, with the same results. %1").arg(message));
    });
    connect(&preview, &PreviewModel::figuresChanged, this, [this, &preview] {
        const QString previous = std::exchange(m_previewError, engineText(preview.error().toStdString()));
        if (previous != m_previewError && (!m_previewError.isEmpty() || m_error->text() == previous)) {
            m_error->post(m_previewError);
        }
    });
}

} // namespace apr::gui
