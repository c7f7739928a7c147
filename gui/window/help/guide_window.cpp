#include "gui/window/help/guide_window.h"

#include "gui/widgets/controls/parts.h"

#include <QBoxLayout>
#include <QDir>
#include <QListWidget>
#include <QTextBlock>
#include <QTextBrowser>
#include <QTextTable>

namespace apr::gui {
namespace {

constexpr int widestImage = 700;

/// A page's first line is its heading.
QString titleOf(const QString& page) {
    QFile file(":/docs/" + page);
    return file.open(QFile::ReadOnly) ? QString::fromUtf8(file.readLine()).remove('#').trimmed() : page;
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
    : QDialog(parent), m_pages(new QListWidget), m_text(new PageBrowser) {
    setWindowTitle(tr("APR Studio guide"));
    resize(1020, 720);
    m_pages->setFixedWidth(230);
    m_pages->setSpacing(3);
    m_pages->setWordWrap(true);
    m_pages->setFrameShape(QFrame::NoFrame);
    m_text->setFrameShape(QFrame::NoFrame);
    m_text->setOpenExternalLinks(true);
    m_text->document()->setDocumentMargin(22);
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(1);
    layout->addWidget(m_pages);
    layout->addWidget(m_text);

    listPages();
    connect(m_pages, &QListWidget::currentItemChanged, this, [this](const QListWidgetItem* item) {
        m_text->setSource("qrc:/docs/" + item->data(Qt::UserRole).toString());
    });
    connect(m_text, &QTextBrowser::sourceChanged, this, &GuideWindow::followPage);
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
    const QSignalBlocker quiet(m_pages);
    for (int row = 0; row < m_pages->count(); ++row) {
        if (m_pages->item(row)->data(Qt::UserRole) == url.fileName()) {
            m_pages->setCurrentRow(row);
        }
    }
}

} // namespace apr::gui
