#pragma once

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
    void watchOpening();
    void watchPreview();

    Workspace& m_workspace;
    NoticeBar* m_error;
    NoticeBar* m_note;
    QString m_previewError;
    bool m_thresholdsWereReset = false;
};

} // namespace apr::gui
