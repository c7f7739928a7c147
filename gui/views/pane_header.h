#pragma once

#include <QWidget>

class QComboBox;
class QLabel;

namespace apr::gui {

class Legend;
struct Workspace;

/// The strip above a pane: the chooser of its content, and its legend.
class PaneHeader final : public QWidget {
    Q_OBJECT

public:
    PaneHeader(Workspace& workspace, int pane);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    void listContents();
    void refresh();

    Workspace& m_workspace;
    int m_pane;
    QComboBox* m_content;
    QLabel* m_orientation;
    Legend* m_legend;
};

} // namespace apr::gui
