#include "gui/window/help/guide_window.h"

#include "gui/widgets/controls/parts.h"

#include <QBoxLayout>
#include <QDir>
#include <QLineEdit>
#include <QListWidget>
#include <QRegularExpression>
#include <QShortcut>
#include <QTextBlock>
#include <QTextBrowser>
#include <QTextTable>

namespace apr::gui {
namespace {

constexpr int widestImage = 700;
constexpr int wordsRole = Qt::UserRole + 1;

/// A page's first line is its heading.
QString titleOf(const QString& page) {
    QFile file(":/docs/" + page);
    return file.open(QFile::ReadOnly) ? QString::fromUtf8(file.readLine()).remove('#').trimmed() : page;
}

/// As the reader sees it, without Markdown's signs and breaks of lines.
QString wordsOf(const QString& page) {
    QFile file(":/docs/" + page);
    QTextDocument document;
    document.setMarkdown(file.open(QFile::ReadOnly) ? QString::fromUtf8(file.readAll()) : QString());
    return document.toPlainText();
}

enum class Match : std::uint8_t { None, Scattered, Together, InTitle };

Match matchOf(const QString& query, const QString& title, const QString& text) {
    const auto allIn = [words = query.split(' ')](const QString& where) {
        return std::ranges::all_of(
            words, [&](const QString& word) { return where.contains(word, Qt::CaseInsensitive); });
    };
    return allIn(title)                                ? Match::InTitle
           : text.contains(query, Qt::CaseInsensitive) ? Match::Together
           : allIn(text)                               ? Match::Scattered
                                                       : Match::None;
}

class PageBrowser final : public QTextBrowser {
    QVariant loadResource(int type, const QUrl& name) override {
        if (type != QTextDocument::ImageResource) {
            return QTextBrowser::loadResource(type, name);
        }
        QImage image(":/docs/images/" + name.fileName());
        const int width = qRound(std::min(image.width(), widestImage) * devicePixelRatio());
        image = image.scaledToWidth(width, Qt::SmoothTransformation);
        image.setDevicePixelRatio(devicePixelRatio());
        return image;
    }
};

/// Qt's own layout of Markdown is cramped.
void addSpace(QTextDocument& document, const QPalette& palette) {
    for (QTextBlock block = document.begin(); block.isValid(); block = block.next()) {
        QTextBlockFormat format = block.blockFormat();
        if (format.headingLevel() > 0) {
            format.setTopMargin(18);
            format.setBottomMargin(8);
        } else if (format.hasProperty(QTextFormat::BlockCodeLanguage)) {
            format.setBackground(palette.midlight());
            format.setNonBreakableLines(false);
        }
        QTextCursor(block).setBlockFormat(format);
    }
    for (QTextFrame* frame : document.rootFrame()->childFrames()) {
        if (auto* table = qobject_cast<QTextTable*>(frame)) {
            QTextTableFormat format = table->format();
            format.setCellPadding(5);
            format.setBorderBrush(palette.dark());
            format.setTopMargin(8);
            format.setBottomMargin(8);
            table->setFormat(format);
        }
    }
}

} // namespace

GuideWindow::GuideWindow(QWidget* parent)
    : QDialog(parent),
      m_search(new QLineEdit),
      m_nothingFound(wrappedLabel("hint", tr("No page has these words."))),
      m_pages(new QListWidget),
      m_text(new PageBrowser) {
    setWindowTitle(tr("APR Studio guide"));
    resize(1020, 720);
    nameWidget(m_search, tr("Search the guide"));
    m_search->setPlaceholderText(tr("Search (Enter for the next)"));
    m_search->setClearButtonEnabled(true);
    nameWidget(m_nothingFound, tr("Nothing found"));
    QWidget* contents = column({m_search, m_nothingFound, m_pages});
    contents->setFixedWidth(240);
    contents->setContentsMargins(6, 6, 6, 0);
    m_nothingFound->hide();
    m_pages->setSpacing(3);
    m_pages->setWordWrap(true);
    m_pages->setFrameShape(QFrame::NoFrame);
    m_text->setFrameShape(QFrame::NoFrame);
    m_text->setOpenExternalLinks(true);
    m_text->document()->setDocumentMargin(22);
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(1);
    layout->addWidget(contents);
    layout->addWidget(m_text);

    listPages();
    connect(m_pages, &QListWidget::currentItemChanged, this, [this](const QListWidgetItem* item) {
        m_text->setSource("qrc:/docs/" + item->data(Qt::UserRole).toString());
        m_text->moveCursor(QTextCursor::Start);
        m_text->find(wanted());
    });
    connect(m_text, &QTextBrowser::sourceChanged, this, &GuideWindow::followPage);
    connect(m_search, &QLineEdit::textChanged, this, &GuideWindow::search);
    connect(m_search, &QLineEdit::returnPressed, this, &GuideWindow::showNextMatch);
    connect(new QShortcut(QKeySequence::Find, this), &QShortcut::activated, this, [this] {
        m_search->setFocus();
        m_search->selectAll();
    });
    m_pages->setCurrentRow(0);
}

void GuideWindow::listPages() {
    QStringList pages = QDir(":/docs").entryList({"*.md"});
    const QStringList first{
        "first-conversion.md", "what-is-apr.md", "presets.md",      "deleting-raw-data.md",
        "window.md",           "parameters.md",  "formats.md",      "verifying.md",
        "batches.md",          "pyapr.md",       "command-line.md", "installing.md"};
    std::ranges::stable_sort(
        pages, {}, [&first](const QString& page) { return static_cast<std::size_t>(first.indexOf(page)); });
    for (const QString& page : pages) {
        (new QListWidgetItem(titleOf(page), m_pages))->setData(Qt::UserRole, page);
    }
}

void GuideWindow::followPage(const QUrl& url) {
    addSpace(*m_text->document(), palette());
    markMatches();
    const QSignalBlocker quiet(m_pages);
    for (int row = 0; row < m_pages->count(); ++row) {
        if (m_pages->item(row)->data(Qt::UserRole) == url.fileName()) {
            m_pages->setCurrentRow(row);
        }
    }
}

void GuideWindow::search() {
    const QString query = m_search->text().simplified();
    QListWidgetItem* best = nullptr;
    Match bestMatch = Match::None;
    for (int row = 0; row < m_pages->count(); ++row) {
        QListWidgetItem* item = m_pages->item(row);
        if (!item->data(wordsRole).isValid()) {
            item->setData(wordsRole, wordsOf(item->data(Qt::UserRole).toString()));
        }
        const Match match = matchOf(query, item->text(), item->data(wordsRole).toString());
        item->setHidden(match == Match::None);
        if (match > bestMatch || (match == bestMatch && best != nullptr && item == m_pages->currentItem())) {
            best = item;
            bestMatch = match;
        }
    }
    m_nothingFound->setVisible(best == nullptr);
    if (best != nullptr && best != m_pages->currentItem()) {
        m_pages->setCurrentItem(best);
    } else if (!query.isEmpty()) {
        m_text->moveCursor(QTextCursor::Start);
        m_text->find(wanted());
    }
    markMatches();
}

QRegularExpression GuideWindow::wanted() const {
    const QString query = m_search->text().simplified();
    if (query.isEmpty()) {
        return QRegularExpression("(?!)");
    }
    QStringList choices =
        m_text->toPlainText().contains(query, Qt::CaseInsensitive) ? QStringList{query} : query.split(' ');
    for (QString& choice : choices) {
        choice = QRegularExpression::escape(choice);
    }
    return QRegularExpression(choices.join('|'), QRegularExpression::CaseInsensitiveOption);
}

void GuideWindow::markMatches() {
    const QRegularExpression words = wanted();
    QTextEdit::ExtraSelection mark{QTextCursor(m_text->document()), {}};
    mark.format.setBackground(QColor(255, 200, 0, 110));
    QList<QTextEdit::ExtraSelection> marks;
    while (!(mark.cursor = m_text->document()->find(words, mark.cursor)).isNull()) {
        marks << mark;
    }
    m_text->setExtraSelections(marks);
}

void GuideWindow::showNextMatch() {
    if (m_search->text().simplified().isEmpty() || m_text->find(wanted())) {
        return;
    }
    for (int step = 1; step < m_pages->count(); ++step) {
        if (const int row = (m_pages->currentRow() + step) % m_pages->count();
            !m_pages->item(row)->isHidden()) {
            m_pages->setCurrentRow(row);
            return;
        }
    }
    search();
}

} // namespace apr::gui
