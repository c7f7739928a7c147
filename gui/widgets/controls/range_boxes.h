#pragma once

#include "engine/base/geometry.h"

#include <QWidget>

class QLabel;

namespace apr::gui {

class NumberBox;

/// A range of indices, shown as "first to last of length". Both ends are included.
class RangeBoxes final : public QWidget {
    Q_OBJECT

public:
    explicit RangeBoxes(const QString& name);

    void setRange(Range range, int length);

Q_SIGNALS:
    /// Never empty.
    void edited(apr::Range range);

private:
    NumberBox* m_first;
    NumberBox* m_last;
    QLabel* m_length;
    int m_count = 1;
};

} // namespace apr::gui
