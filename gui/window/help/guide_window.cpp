#include "gui/window/help/guide_window.h"

#include "gui/widgets/controls/parts.h"

#include <QBoxLayout>
#include <QDir>
#include <QLineEdit>
#include <QListWidget>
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
        m_text->find(m_search->text().trimmed());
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
    const QString words = m_search->text().trimmed();
    QListWidgetItem* first = nullptr;
    for (int row = 0; row < m_pages->count(); ++row) {
        QListWidgetItem* item = m_pages->item(row);
        if (!item->data(wordsRole).isValid()) {
            item->setData(wordsRole, wordsOf(item->data(Qt::UserRole).toString()));
        }
        item->setHidden(!item->data(wordsRole).toString().contains(words, Qt::CaseInsensitive));
        first = first != nullptr || item->isHidden() ? first : item;
    }
    m_nothingFound->setVisible(first == nullptr);
    if (first != nullptr && m_pages->currentItem()->isHidden()) {
        m_pages->setCurrentItem(first);
    } else if (!words.isEmpty()) {
        m_text->moveCursor(QTextCursor::Start);
        m_text->find(words);
    }
    markMatches();
}

void GuideWindow::markMatches() {
    const QString words = m_search->text().trimmed();
    QTextEdit::ExtraSelection mark{QTextCursor(m_text->document()), {}};
    mark.format.setBackground(QColor(255, 200, 0, 110));
    QList<QTextEdit::ExtraSelection> marks;
    while (!(mark.cursor = m_text->document()->find(words, mark.cursor)).isNull()) {
        marks << mark;
    }
    m_text->setExtraSelections(marks);
}

void GuideWindow::showNextMatch() {
    const QString words = m_search->text().trimmed();
    if (words.isEmpty() || m_text->find(words)) {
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
