#include "gui/widgets/controls/file_drops.h"

#include <QDropEvent>
#include <QMimeData>
#include <QUrl>
#include <QWidget>

namespace apr::gui {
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
                paths << url.toLocalFile();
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

} // namespace apr::gui
