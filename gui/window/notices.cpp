#include "gui/window/notices.h"

#include "gui/controls/notice_bar.h"
#include "gui/controls/parts.h"
#include "gui/models/workspace.h"

#include <QInputDialog>
#include <QRegularExpression>

namespace apr::gui {
namespace {

/// The engine's sentences name options of the command line, for which the window has controls.
QString withoutOptions(QString text) {
    static const QRegularExpression option(R"( \(--(accept-partial|axes|region)[^)]*\))");
    return text.remove(option).replace("with --series", Notices::tr("from the list at the top left"));
}

} // namespace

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

void Notices::offerRemedy(const QString& message, const std::filesystem::path& path, SourceOptions options) {
    StackModel& stack = m_workspace.stack;
    const auto offer = [&](const QString& button) {
        m_error->post(withoutOptions(message), button,
                      [&stack, path, options] { stack.open(path, options); });
    };
    if (message.contains("--accept-partial")) {
        options.acceptPartial = true;
        offer(tr("Open the readable planes"));
    } else if (message.contains("--series")) {
        options.series = 0;
        offer(tr("Open the first pages"));
    } else if (message.contains("--axes")) {
        m_error->post(withoutOptions(message), tr("Set the axes…"), [this, &stack, path, options]() mutable {
            const QString axes = QInputDialog::getText(
                this, tr("Axes"), tr("The stored axes, slowest first, such as ZYX or ZC2YX:"));
            options.axes = axes.trimmed().toUpper().toStdString();
            stack.open(path, options);
        });
    } else {
        showError(message);
    }
}

void Notices::watchOpening() {
    StackModel& stack = m_workspace.stack;
    connect(&stack, &StackModel::openingStarted, this, &Notices::clearError);
    connect(&stack, &StackModel::failed, this, &Notices::showError);
    connect(&stack, &StackModel::incomplete, this, &Notices::offerRemedy);
    connect(&m_workspace.settings, &SettingsModel::thresholdsReset, this,
            [this] { m_thresholdsWereReset = true; });
    connect(&stack, &StackModel::stackChanged, this, [this, &stack] {
        QStringList notes;
        for (const std::string& note : stack.description().notes) {
            notes << withoutOptions(QString::fromStdString(note));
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
