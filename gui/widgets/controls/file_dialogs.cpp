#include "gui/widgets/controls/file_dialogs.h"

#include "engine/formats/readers/format_table.h"
#include "gui/models/qt_text.h"
#include "gui/widgets/controls/parts.h"

#include <QDir>
#include <QDropEvent>
#include <QFileDialog>
#include <QMimeData>
#include <QPushButton>
#include <QSettings>
#include <QTreeView>
#include <QUrl>
#include <QWidget>

namespace apr::gui {
namespace {

constexpr const char* folderKey = "dialogs/folder";

/// Takes a Zarr store for a file, since it is a folder with nothing in it that a user could pick.
class ImageDialog final : public QFileDialog {
public:
    explicit ImageDialog(QWidget* parent) : QFileDialog(parent) {
        connect(this, &QFileDialog::directoryEntered, this, &ImageDialog::chooseIfZarr);
    }

private:
    void accept() override {
        const QStringList chosen = selectedFiles();
        if (chosen.size() != 1 || !chooseIfZarr(chosen.front())) {
            QFileDialog::accept();
        }
    }

    bool chooseIfZarr(const QString& folder) {
        const QString path = QDir::cleanPath(folder);
        if (!readers::isStoreName(path.toStdString())) {
            return false;
        }
        Q_EMIT filesSelected({path});
        reject();
        return true;
    }
};

template <class Dialog = QFileDialog>
QFileDialog* makeDialog(QWidget* parent, const QString& title, const QString& filter, PathsUser use) {
    QFileDialog* dialog = new Dialog(parent->window());
    dialog->setWindowTitle(title);
    dialog->setDirectory(QSettings().value(folderKey, QDir::currentPath()).toString());
    if (!filter.isEmpty()) {
        dialog->setNameFilter(filter);
    }
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->resize(860, 520);
    // Qt's own dialog, which stands in where the desktop has none, cuts off sizes and types.
    if (auto* files = dialog->findChild<QTreeView*>()) {
        const int least = files->fontMetrics().horizontalAdvance("1,000.00 MiB") + 16;
        for (const int column : {1, 2}) {
            files->setColumnWidth(column, std::max(files->columnWidth(column), least));
        }
    }
    QObject::connect(dialog, &QFileDialog::filesSelected, parent,
                     [use = std::move(use)](const QStringList& paths) {
                         QSettings().setValue(folderKey, QFileInfo(paths.front()).absolutePath());
                         use(paths);
                     });
    return dialog;
}

PathsUser withFirst(PathUser use) {
    return [use = std::move(use)](const QStringList& paths) { use(paths.front()); };
}

void openImageDialog(QWidget* parent, const QString& title, QFileDialog::FileMode mode, PathsUser use) {
    const QString filter = QObject::tr("Images (%1 *.apr);;All files (*)")
                               .arg(QString::fromStdString(readers::imageFilePatterns()));
    QFileDialog* dialog = makeDialog<ImageDialog>(parent, title, filter, std::move(use));
    dialog->setOption(QFileDialog::HideNameFilterDetails);
    dialog->setFileMode(mode);
    dialog->open();
}

} // namespace

void askForFile(QWidget* parent, const QString& title, const QString& filter, PathUser use) {
    QFileDialog* dialog = makeDialog(parent, title, filter, withFirst(std::move(use)));
    dialog->setFileMode(QFileDialog::ExistingFile);
    dialog->open();
}

void askForImage(QWidget* parent, const QString& title, PathUser use) {
    openImageDialog(parent, title, QFileDialog::ExistingFile, withFirst(std::move(use)));
}

void askForImages(QWidget* parent, const QString& title, PathsUser use) {
    openImageDialog(parent, title, QFileDialog::ExistingFiles, std::move(use));
}

void askForSettings(QWidget* parent, PathUser use) {
    askForFile(parent, QObject::tr("Load settings"), QObject::tr("Presets and .apr files (*.json *.apr)"),
               std::move(use));
}

void askForFolder(QWidget* parent, const QString& title, PathUser use) {
    QFileDialog* dialog = makeDialog(parent, title, {}, withFirst(std::move(use)));
    dialog->setFileMode(QFileDialog::Directory);
    dialog->open();
}

QWidget* sourceChooser(QWidget* name, const PathUser& use) {
    const QString title = QObject::tr("Choose the source");
    QPushButton* file = pushButton(QObject::tr("&File…"), QObject::tr("Compare with another file"));
    QPushButton* folder =
        pushButton(QObject::tr("F&older…"), QObject::tr("Compare with a folder of planes or a Zarr store"));
    QObject::connect(file, &QPushButton::clicked, file, [=] { askForImage(file, title, use); });
    QObject::connect(folder, &QPushButton::clicked, folder, [=] { askForFolder(folder, title, use); });
    return row({new QLabel(QObject::tr("Source:")), name, file, folder});
}

void askWhereToSave(QWidget* parent, const QString& title, const QString& suggestion, const QString& filter,
                    PathUser use, bool confirmOverwrite) {
    QFileDialog* dialog = makeDialog(parent, title, filter, withFirst(std::move(use)));
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setOption(QFileDialog::DontConfirmOverwrite, !confirmOverwrite);
    dialog->setDefaultSuffix(QFileInfo(suggestion).suffix());
    dialog->selectFile(suggestion);
    dialog->open();
}

namespace {

class DropFilter final : public QObject {
public:
    DropFilter(QWidget& widget, PathsUser use) : QObject(&widget), m_use(std::move(use)) {}

    bool eventFilter(QObject* /*watched*/, QEvent* event) override {
        if (event->type() != QEvent::DragEnter && event->type() != QEvent::DragMove &&
            event->type() != QEvent::Drop) {
            return false;
        }
        auto* drop = static_cast<QDropEvent*>(event);
        QStringList paths;
        for (const QUrl& url : drop->mimeData()->urls()) {
            if (url.isLocalFile()) {
                // Unlike toLocalFile(), this keeps the bytes of a name that is not UTF-8.
                paths << toText(
                    QByteArray::fromPercentEncoding(url.path(QUrl::FullyEncoded).toUtf8()).toStdString());
            }
        }
        if (paths.isEmpty()) {
            return false;
        }
        // Never a move, after which a file manager would delete the files.
        drop->setDropAction(Qt::CopyAction);
        drop->accept();
        if (event->type() == QEvent::Drop) {
            m_use(paths);
        }
        return true;
    }

private:
    PathsUser m_use;
};

} // namespace

void acceptDroppedPaths(QWidget& widget, PathsUser use) {
    widget.setAcceptDrops(true);
    widget.installEventFilter(new DropFilter(widget, std::move(use)));
}

QString writableFolder(const QString& preferred) {
    // Qt cannot look at a folder whose name is not UTF-8. Writing to it will tell.
    const bool isBeyondQt = toPath(preferred).string() != preferred.toStdString();
    return isBeyondQt || QFileInfo(preferred).isWritable() ? preferred : QDir::homePath();
}

QString typedPath(const QString& typed, const QString& folder) {
    if (typed == "~" || typed.startsWith("~/")) {
        return QDir::homePath() + typed.mid(1);
    }
    return typed.isEmpty() ? typed : QDir(folder).absoluteFilePath(typed);
}

} // namespace apr::gui
