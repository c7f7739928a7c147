#pragma once

#include <QDialog>

class QLabel;
class QLineEdit;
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
    /// Lists only the pages that hold all the words, and shows where they first stand in the best one.
    void search();
    /// What to find on this page: the words together if it has them so, and otherwise each one.
    [[nodiscard]] QRegularExpression wanted() const;
    void markMatches();
    /// Goes on to the next listed page after the last match.
    void showNextMatch();

    QLineEdit* m_search;
    QLabel* m_nothingFound;
    QListWidget* m_pages;
    QTextBrowser* m_text;
};

} // namespace apr::gui
