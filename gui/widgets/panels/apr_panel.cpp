#include "gui/widgets/panels/apr_panel.h"

#include "gui/models/workspace.h"
#include "gui/widgets/controls/parts.h"
#include "gui/widgets/controls/section.h"

#include <QScrollArea>

namespace apr::gui {

QWidget* makeAprPanel(Workspace& workspace) {
    auto* lines = new QLabel;
    nameWidget(lines, QObject::tr("File summary"));
    lines->setTextFormat(Qt::RichText);
    lines->setTextInteractionFlags(Qt::TextSelectableByMouse);
    lines->setWordWrap(true);
    lines->setMinimumWidth(1);
    QObject::connect(&workspace.stack, &StackModel::descriptionChanged, lines, [&workspace, lines] {
        QString html;
        for (const auto& [label, value] : workspace.stack.stack().aprSummary) {
            html += QString("<p style='margin: 0 0 8px 0'><b>%1</b><br>%2</p>")
                        .arg(QString::fromStdString(label).toHtmlEscaped(),
                             QString::fromStdString(value).toHtmlEscaped());
        }
        lines->setText(html);
    });
    return scrollingColumn({lines});
}

} // namespace apr::gui
