#include "gui/views/volume_page.h"

#include "gui/models/workspace.h"
#include "gui/views/legend.h"
#include "gui/views/vtk/volume_canvas.h"
#include "gui/widgets/controls/parts.h"

#include <QComboBox>
#include <QLayout>
#include <QListView>

namespace apr::gui {
namespace {

QComboBox* makeChooser(const QString& name, const QStringList& entries) {
    auto* box = new QComboBox;
    nameWidget(box, name);
    box->setProperty("role", "title");
    box->addItems(entries);
    return box;
}

} // namespace

QWidget* makeVolumePage(Workspace& workspace) {
    VolumeModel& volume = workspace.volume;
    QComboBox* content = makeChooser(QObject::tr("3D content"),
                                     {QObject::tr("Original"), QObject::tr("Reconstruction"),
                                      QObject::tr("Particles by level"), QObject::tr("Particles by value")});
    QComboBox* style = makeChooser(QObject::tr("3D style"),
                                   {QObject::tr("Maximum intensity"), QObject::tr("Volume rendering")});
    auto* legend = new Legend;
    QWidget* header = row({content, style, legend});
    header->layout()->setContentsMargins(3, 2, 8, 2);
    auto* note = new ElidedLabel("hint");
    nameWidget(note, QObject::tr("3D note"));
    note->setContentsMargins(10, 4, 10, 0);
    QWidget* canvas = makeVolumeCanvas(workspace);
    nameWidget(canvas, QObject::tr("3D view"));
    canvas->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
    QWidget* page = column({header, canvas, note}, 0);
    page->setFocusProxy(canvas);
    QWidget::setTabOrder({canvas, content, style});

    const auto refresh = [&workspace, &volume, content, style, legend, note] {
        const VolumeContent shown = volume.content();
        content->setCurrentIndex(static_cast<int>(shown));
        static_cast<QListView*>(content->view())->setRowHidden(0, !workspace.stack.isTunable());
        style->setVisible(shown == VolumeContent::Original || shown == VolumeContent::Reconstruction);
        legend->setKey(shown == VolumeContent::ParticlesByLevel ? Legend::Key(Legend::CellSizes())
                                                                : workspace.display.ramp());
        const bool ready = volume.scene() && volume.scene()->content == shown;
        note->setText(!ready                           ? QObject::tr("Preparing…")
                      : volume.scene()->note.isEmpty() ? QObject::tr("Drag to turn, scroll to zoom")
                                                       : volume.scene()->note);
    };
    QObject::connect(&volume, &VolumeModel::changed, page, refresh);
    QObject::connect(&workspace.display, &DisplayModel::changed, page, refresh);
    QObject::connect(content, &QComboBox::activated, page,
                     [&volume](int index) { volume.setContent(static_cast<VolumeContent>(index)); });
    QObject::connect(style, &QComboBox::activated, page,
                     [&volume](int index) { volume.setShowsMaximum(index == 0); });
    refresh();
    return page;
}

} // namespace apr::gui
