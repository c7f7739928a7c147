#include "gui/controls/file_dialogs.h"

#include <QFileDialog>
#include <QSettings>

namespace apr::gui {
namespace {

constexpr const char* folderKey = "dialogs/folder";

QFileDialog* makeDialog(QWidget* parent, const QString& title, const QString& filter, PathUser use) {
    auto* dialog = new QFileDialog(parent->window(), title, QSettings().value(folderKey).toString(), filter);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    QObject::connect(dialog, &QFileDialog::fileSelected, parent, [use = std::move(use)](const QString& path) {
        QSettings().setValue(folderKey, QFileInfo(path).absolutePath());
        use(path);
    });
    return dialog;
}

} // namespace

void askForFile(QWidget* parent, const QString& title, const QString& filter, PathUser use) {
    QFileDialog* dialog = makeDialog(parent, title, filter, std::move(use));
    dialog->setFileMode(QFileDialog::ExistingFile);
    dialog->open();
}

void askForFolder(QWidget* parent, const QString& title, PathUser use) {
    QFileDialog* dialog = makeDialog(parent, title, {}, std::move(use));
    dialog->setFileMode(QFileDialog::Directory);
    dialog->open();
}

void askWhereToSave(QWidget* parent, const QString& title, const QString& suggestion, const QString& filter,
                    PathUser use, bool confirmOverwrite) {
    QFileDialog* dialog = makeDialog(parent, title, filter, std::move(use));
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setOption(QFileDialog::DontConfirmOverwrite, !confirmOverwrite);
    dialog->setDefaultSuffix(QFileInfo(suggestion).suffix());
    dialog->selectFile(suggestion);
    dialog->open();
}

QString imageFilter() {
    return QObject::tr(
        "Images (*.tif *.tiff *.btf *.tf2 *.tf8 *.lsm *.stk *.ome *.h5 *.hdf5 *.ims *.xml *.apr "
        "*.czi *.nd2 *.lif);;All files (*)");
}

} // namespace apr::gui
