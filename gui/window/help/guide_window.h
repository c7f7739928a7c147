#pragma once

#include <QDialog>

class QListWidget;
class QTextBrowser;

namespace apr::gui {

/// The pages of docs/, which are built into the program.
class GuideWindow final : public QDialog {
    Q_OBJECT

public:
    explicit GuideWindow(QWidget* parent);

private:
    void listPages();
    void followPage(const QUrl& url);

    QListWidget* m_pages;
    QTextBrowser* m_text;
};

} // namespace apr::gui
