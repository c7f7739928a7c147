#include "gui/window/welcome_page.h"

#include "gui/models/qt_text.h"
#include "gui/widgets/controls/parts.h"
#include "gui/window/opener.h"

#include <QFileInfo>
#include <QGridLayout>
#include <QPushButton>

namespace apr::gui {
namespace {

constexpr int pageWidth = 560;
constexpr int listedFiles = 5;

QLabel* centred(QLabel* label) {
    label->setAlignment(Qt::AlignCenter);
    return label;
}

QWidget* makeDropZone(Opener& opener) {
    QPushButton* open = pushButton(QObject::tr("Open a stack…"));
    QPushButton* folder = pushButton(QObject::tr("Open a folder…"));
    QPushButton* sample = pushButton(QObject::tr("Try the sample"));
    open->setProperty("primary", true);
    for (QPushButton* button : {open, folder, sample}) {
        button->setMinimumSize(140, 34);
    }
    QObject::connect(open, &QPushButton::clicked, &opener, &Opener::askForStack);
    QObject::connect(folder, &QPushButton::clicked, &opener, &Opener::askForStackFolder);
    QObject::connect(sample, &QPushButton::clicked, &opener, &Opener::openSample);

    auto* zone = new QFrame;
    zone->setProperty("role", "dropZone");
    stackIn(
        zone,
        {centred(styledLabel("heading", QObject::tr("Drop a stack here, or many for a batch"))),
         row({nullptr, open, folder, sample, nullptr}),
         centred(styledLabel(
             "hint",
             QObject::tr("CZI · ND2 · LIF · TIFF · folders of planes · HDF5 · Imaris · Zarr · N5 · .apr")))},
        16);
    zone->layout()->setContentsMargins(20, 26, 20, 26);
    return zone;
}

void listRecentFiles(QWidget* list, Opener& opener) {
    qDeleteAll(list->findChildren<QWidget*>(Qt::FindDirectChildrenOnly));
    const QStringList paths = RecentFiles::paths().mid(0, listedFiles);
    if (!paths.empty()) {
        list->layout()->addWidget(styledLabel("heading", QObject::tr("Recent")));
    }
    for (const QString& path : paths) {
        const QString name =
            list->fontMetrics().elidedText(QFileInfo(path).fileName(), Qt::ElideMiddle, pageWidth / 2);
        QPushButton* link = pushButton(QString(name).replace('&', "&&"), plainToolTip(path));
        link->setProperty("role", "link");
        QObject::connect(link, &QPushButton::clicked, &opener, [&opener, path] { opener.open(path); });
        auto* folder = new ElidedLabel("hint", Qt::ElideMiddle);
        folder->setText(QFileInfo(path).path());
        list->layout()->addWidget(row({link, folder}));
    }
}

} // namespace

QWidget* makeWelcomePage(Opener& opener) {
    QLabel* icon = centred(new QLabel);
    icon->setPixmap(QIcon(":/icons/apr-studio.svg").pixmap(84));
    QWidget* recent = column({}, 2);
    listRecentFiles(recent, opener);
    QObject::connect(&opener.recentFiles(), &RecentFiles::changed, recent,
                     [recent, &opener] { listRecentFiles(recent, opener); });

    QWidget* title = column(
        {icon, centred(styledLabel("title", "APR Studio")),
         centred(styledLabel(
             "hint", QObject::tr("Shrink microscopy stacks to particles, and see exactly what is kept.")))});
    QWidget* content = column({title, makeDropZone(opener), recent}, 22);
    content->setFixedWidth(pageWidth);
    auto* page = new QWidget;
    nameWidget(page, QObject::tr("Welcome"));
    (new QGridLayout(page))->addWidget(content, 0, 0, Qt::AlignCenter);
    return page;
}

} // namespace apr::gui
