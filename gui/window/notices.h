#pragma once

#include "engine/formats/readers/image_source.h"
#include "gui/widgets/controls/messages.h"

#include <QWidget>

namespace apr::gui {

class PreviewModel;
class SettingsModel;
class StackModel;

/// Tells the user what went wrong, and what they should know about the stack.
class Notices final : public QWidget {
    Q_OBJECT

public:
    Notices(StackModel& stack, SettingsModel& settings, PreviewModel& preview);

    void showError(const Message& message);
    void clearError();

private:
    /// Shows why a file did not open, with buttons that open it again as the message's remedy says.
    void offerRemedies(const Message& message, const std::filesystem::path& path,
                       const SourceOptions& options);
    void postError(const Message& message, const std::vector<NoticeBar::Offer>& offers);
    void askForAxes(const std::filesystem::path& path, SourceOptions options);
    void showNotes();
    void offerFolder();
    void watchOpening();
    void watchPreview(PreviewModel& preview);

    StackModel& m_stack;
    SettingsModel& m_settings;
    NoticeBar* m_error;
    NoticeBar* m_note;
    NoticeBar* m_folder;
    /// What `m_error` was last given.
    Message m_shownError;
    Message m_previewError;
    bool m_thresholdsWereReset = false;
};

} // namespace apr::gui
