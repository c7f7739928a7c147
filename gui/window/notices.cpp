#include "gui/window/notices.h"

#include "gui/models/preview/preview_model.h"
#include "gui/models/qt_text.h"
#include "gui/models/settings_model.h"
#include "gui/models/stack_model.h"
#include "gui/widgets/controls/messages.h"
#include "gui/widgets/controls/parts.h"
#include "gui/widgets/panels/pattern_dialog.h"

#include <QInputDialog>

namespace apr::gui {

Notices::Notices(StackModel& stack, SettingsModel& settings, PreviewModel& preview)
    : m_stack(stack),
      m_settings(settings),
      m_error(new NoticeBar(tr("Error"), NoticeBar::Kind::Error)),
      m_note(new NoticeBar(tr("Note"), NoticeBar::Kind::Note)),
      m_folder(new NoticeBar(tr("Folder"), NoticeBar::Kind::Note)) {
    stackIn(this, {m_error, m_note, m_folder}, 0);
    setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Maximum);
    watchOpening();
    connect(&settings, &SettingsModel::refused, this, &Notices::showError);
    watchPreview(preview);
}

void Notices::showError(const Message& message) {
    postError(message, {});
}

void Notices::clearError() {
    showError({});
}

void Notices::postError(const Message& message, const std::vector<NoticeBar::Offer>& offers) {
    m_shownError = message;
    m_error->post(messageText(message), offers);
}

void Notices::offerRemedies(const Message& message, const std::filesystem::path& path,
                            const SourceOptions& options) {
    std::vector<NoticeBar::Offer> offers;
    const auto offer = [&](const QString& button, auto option, auto value) {
        SourceOptions changed = options;
        changed.*option = value;
        // Options that have just failed are not worth a button.
        if (changed != options) {
            offers.push_back({button, [this, path, changed] { m_stack.open(path, changed); }});
        }
    };
    switch (message.remedy) {
    case Remedy::AcceptSparse:
        offer(tr("They are empty"), &SourceOptions::sparse, true);
        // If they are lost instead, the acquisition was interrupted.
        [[fallthrough]];
    case Remedy::AcceptPartial:
        offer(tr("Open the readable planes"), &SourceOptions::acceptPartial, true);
        break;
    case Remedy::ChooseSeries:
        offer(tr("Open the first pages"), &SourceOptions::series, 0);
        break;
    case Remedy::SetPattern:
        offers.push_back(
            {tr("Check the pattern…"), [=, this] { editPattern(window(), m_stack, path, options); }});
        break;
    case Remedy::SetAxes:
        // An open file has a box for its axes beside its other facts.
        if (path != m_stack.stack().path) {
            offers.push_back({tr("Set the axes…"), [=, this] { askForAxes(path, options); }});
        }
        break;
    default:
        break;
    }
    postError(message, offers);
}

void Notices::askForAxes(const std::filesystem::path& path, SourceOptions options) {
    auto* dialog = new QInputDialog(window());
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(tr("Axes"));
    dialog->setLabelText(tr("The stored axes, slowest first, such as ZYX or ZC2YX:"));
    dialog->setTextValue(QString::fromStdString(options.axes));
    connect(dialog, &QInputDialog::textValueSelected, this, [=, this](const QString& axes) mutable {
        options.axes = axes.trimmed().toUpper().toStdString();
        m_stack.open(path, options);
    });
    dialog->open();
}

void Notices::watchOpening() {
    connect(&m_stack, &StackModel::openingStarted, this, &Notices::clearError);
    connect(&m_stack, &StackModel::failed, this, &Notices::showError);
    connect(&m_stack, &StackModel::openingFailed, this, &Notices::offerRemedies);
    connect(&m_settings, &SettingsModel::thresholdsReset, this, [this] { m_thresholdsWereReset = true; });
    connect(&m_stack, &StackModel::stackChanged, this, &Notices::showNotes);
    connect(&m_stack, &StackModel::stackChanged, this, &Notices::offerFolder);
}

void Notices::showNotes() {
    QStringList notes;
    for (const Message& note : m_stack.description().notes) {
        // The list of series is in plain sight, and Convert takes them all.
        if (note.remedy != Remedy::ChooseSeries) {
            notes << messageText(note);
        }
    }
    if (const Message& whyAlone = m_stack.stack().whyAlone; !whyAlone.empty()) {
        notes << messageText(whyAlone);
    }
    if (!std::exchange(m_thresholdsWereReset, false)) {
        m_note->post(notes.join('\n'));
        return;
    }
    notes << tr("The thresholds that you set for the last stack were not carried over.");
    m_note->post(notes.join('\n'), {{tr("Use them here"), [this] {
                                         m_settings.restoreLastThresholds();
                                         showNotes();
                                     }}});
}

void Notices::offerFolder() {
    const auto files = static_cast<std::int64_t>(m_stack.stack().filesInFolder);
    m_folder->post(files > 0 ? tr("This is one of %1 files that form a stack.").arg(countText(files)) : "",
                   {{tr("Open them all"), [this] { m_stack.open(m_stack.stack().path.parent_path()); }}});
}

void Notices::watchPreview(PreviewModel& preview) {
    connect(&preview.worker(), &PreviewWorker::cardFailed, this, [this](const Message& message) {
        m_note->post(tr("Previews run on the CPU, with the same results. %1")
                         .arg(QString::fromStdString(message.text())));
    });
    connect(&preview, &PreviewModel::figuresChanged, this, [this, &preview] {
        const Message previous = std::exchange(m_previewError, preview.error());
        // A preview that works again takes its own error away, and leaves any other.
        if (previous != m_previewError && (!m_previewError.empty() || m_shownError == previous)) {
            showError(m_previewError);
        }
    });
}

} // namespace apr::gui
