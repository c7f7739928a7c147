#include "gui/models/queue/queue_store.h"

#include "engine/base/safe_output.h"
#include "engine/jobs/job_json.h"
#include "gui/models/qt_text.h"

#include <QSettings>

namespace apr::gui {

QueueStore::QueueStore(std::filesystem::path file, std::function<void(const Message&)> onFailure)
    : m_file(std::move(file)), m_onFailure(std::move(onFailure)), m_lock(toText(m_file) + ".lock") {
    std::error_code savingWillTell;
    std::filesystem::create_directories(m_file.parent_path(), savingWillTell);
    m_writer.setMaxThreadCount(1);
    // Whether a process on another machine has ended cannot be known, so a lock holds only while it is
    // renewed.
    constexpr std::chrono::seconds renewal{20};
    m_lock.setStaleLockTime(6 * renewal);
    if (m_lock.tryLock(0)) {
        m_heartbeat.callOnTimeout([lock = m_file.string() + ".lock"] {
            std::error_code ignored;
            std::filesystem::last_write_time(lock, std::filesystem::file_time_type::clock::now(), ignored);
        });
        m_heartbeat.start(renewal);
    }
}

std::vector<JobStatus> QueueStore::load() const {
    std::error_code ignored;
    if (isTaken() || !std::filesystem::exists(m_file, ignored)) {
        return {};
    }
    try {
        return readQueue(m_file);
    } catch (const InputError&) {
        std::filesystem::rename(m_file, unreadFile(), ignored);
        throw;
    }
}

void QueueStore::save(std::vector<JobStatus> jobs) {
    if (isTaken()) {
        return;
    }
    m_writer.clear();
    m_writer.start([this, jobs = std::move(jobs)] {
        try {
            writeFileSafely(m_file, queueToText(jobs), true);
        } catch (const std::exception& error) {
            m_onFailure(Message(error.what()));
        }
    });
}

QueuePreferences QueueStore::loadPreferences() {
    const QSettings settings;
    QueuePreferences preferences;
    preferences.verify = settings.value("queue/verify", true).toBool();
    preferences.backend = static_cast<BackendChoice>(
        std::clamp(settings.value("queue/backend").toInt(), 0, static_cast<int>(BackendChoice::Cuda)));
    if (const qulonglong bytes = settings.value("queue/memoryBytes").toULongLong(); bytes > 0) {
        preferences.memoryBytes = bytes;
    }
    if (const qlonglong places = settings.value("queue/maxLost", -1).toLongLong(); places >= 0) {
        preferences.maxLost = places;
    }
    return preferences;
}

void QueueStore::savePreferences(const QueuePreferences& preferences) {
    QSettings settings;
    settings.setValue("queue/verify", preferences.verify);
    settings.setValue("queue/maxLost",
                      preferences.maxLost ? static_cast<qlonglong>(*preferences.maxLost) : -1);
    settings.setValue("queue/backend", static_cast<int>(preferences.backend));
    settings.setValue("queue/memoryBytes", qulonglong{preferences.memoryBytes.value_or(0)});
}

} // namespace apr::gui
