#pragma once

#include <QWidget>

class QComboBox;
class QLabel;

namespace apr::gui {

class Legend;
class PictureModel;
class StackModel;
class ViewModel;

/// The strip above a pane: the chooser of its content, and its legend.
class PaneHeader final : public QWidget {
    Q_OBJECT

public:
    PaneHeader(const StackModel& stack, ViewModel& view, const PictureModel& pictures, int pane);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    void listContents();
    void refresh();

    ViewModel& m_view;
    int m_pane;
    bool m_listsProjections = false;
    QComboBox* m_content;
    QLabel* m_orientation;
    Legend* m_legend;
};

} // namespace apr::gui
