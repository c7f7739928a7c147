#pragma once

#include "engine/formats/readers/image_source.h"

#include <QWidget>

namespace apr::gui {

class NoticeBar;
struct Workspace;

/// Tells the user what went wrong, and what they should know about the stack.
class Notices final : public QWidget {
    Q_OBJECT

public:
    explicit Notices(Workspace& workspace);

    void showError(const QString& message);
    void clearError();

private:
    /// With a button for each other way to open the file that the message names.
    void offerRemedies(const QString& message, const std::filesystem::path& path,
                       const SourceOptions& options);
    void askForAxes(const std::filesystem::path& path, SourceOptions options);
    void showNotes();
    void offerFolder();
    void watchOpening();
    void watchPreview();

    Workspace& m_workspace;
    NoticeBar* m_error;
    NoticeBar* m_note;
    NoticeBar* m_folder;
    QString m_previewError;
    bool m_thresholdsWereReset = false;
};

} // namespace apr::gui
