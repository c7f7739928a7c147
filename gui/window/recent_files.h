#pragma once

#include <QObject>
#include <QStringList>

namespace apr::gui {

class StackModel;

/// The files that were opened last, kept between runs.
class RecentFiles final : public QObject {
    Q_OBJECT

public:
    explicit RecentFiles(const StackModel& stack);

    /// Newest first.
    [[nodiscard]] static QStringList paths();
    void clear();

Q_SIGNALS:
    void changed();
};

} // namespace apr::gui
