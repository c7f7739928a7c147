#pragma once

#include "gui/models/queue/queue_model.h"

#include <QLockFile>
#include <QThreadPool>

namespace apr::gui {

/// Keeps the queue in a file, and the preferences in the application's settings.
class QueueStore {
public:
    /// `onFailure` is called on another thread.
    QueueStore(std::filesystem::path file, std::function<void(const Message&)> onFailure);

    /// Another window has the file, so this one must leave it alone.
    [[nodiscard]] bool isTaken() const { return m_lock.error() == QLockFile::LockFailedError; }

    /// Throws InputError for a file that cannot be read, and renames it to unreadFile(), so that the next
    /// save spares it.
    [[nodiscard]] std::vector<JobStatus> load() const;
    [[nodiscard]] std::filesystem::path unreadFile() const { return m_file.string() + ".unread"; }
    /// Returns at once. The destructor waits for the last save.
    void save(std::vector<JobStatus> jobs);

    [[nodiscard]] static QueuePreferences loadPreferences();
    static void savePreferences(const QueuePreferences& preferences);

private:
    std::filesystem::path m_file;
    std::function<void(const Message&)> m_onFailure;
    QLockFile m_lock;
    QTimer m_heartbeat;
    QThreadPool m_writer;
};

} // namespace apr::gui
