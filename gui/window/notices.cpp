#include "gui/window/notices.h"

#include "gui/controls/notice_bar.h"
#include "gui/controls/parts.h"
#include "gui/models/workspace.h"

namespace apr::gui {

Notices::Notices(Workspace& workspace)
    : m_workspace(workspace),
      m_error(new NoticeBar(tr("Error"), NoticeBar::Kind::Error)),
      m_note(new NoticeBar(tr("Note"), NoticeBar::Kind::Note)) {
    stackIn(this, {m_error, m_note}, 0);
    setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Maximum);
    watchOpening();
    watchPreview();
}

void Notices::showError(const QString& message) {
    m_error->post(message);
}

void Notices::clearError() {
    m_error->post({});
}

void Notices::watchOpening() {
    StackModel& stack = m_workspace.stack;
    connect(&stack, &StackModel::openingStarted, this, &Notices::clearError);
    connect(&stack, &StackModel::failed, this, &Notices::showError);
    connect(&stack, &StackModel::incomplete, this,
            [this, &stack](const QString& message, const std::filesystem::path& path,
                           const SourceOptions& options) {
                m_error->post(message, tr("Open the readable planes"),
                              [&stack, path, options] { stack.open(path, options); });
            });
    connect(&m_workspace.settings, &SettingsModel::thresholdsReset, this,
            [this] { m_thresholdsWereReset = true; });
    connect(&stack, &StackModel::stackChanged, this, [this, &stack] {
        QStringList notes;
        for (const std::string& note : stack.description().notes) {
            notes << QString::fromStdString(note);
        }
        if (!std::exchange(m_thresholdsWereReset, false)) {
            m_note->post(notes.join('\n'));
            return;
        }
        notes << tr("The thresholds that you set for the last stack were not carried over.");
        m_note->post(notes.join('\n'), tr("Use them here"),
                     [this] { m_workspace.settings.restoreLastThresholds(); });
    });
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
        const QString previous = std::exchange(m_previewError, preview.error());
        if (previous != m_previewError && (!m_previewError.isEmpty() || m_error->text() == previous)) {
            m_error->post(m_previewError);
        }
    });
}

} // namespace apr::gui
