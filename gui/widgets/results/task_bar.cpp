#include "gui/widgets/results/task_bar.h"

namespace apr::gui {
namespace {

constexpr int onlyRank = 0;

} // namespace

TaskBar::TaskBar() {
    setRange(0, 100);
    hide();
    connect(&m_worker, &TaskWorker::failed, this, [this](const Message& message) {
        setRunning(false);
        Q_EMIT failed(message);
    });
}

void TaskBar::start(Work work) {
    m_worker.cancel(onlyRank);
    setValue(0);
    setRunning(true);
    m_worker.submit(onlyRank, [this, work = std::move(work)](const TaskContext& context) {
        int shown = 0;
        const auto showProgress = [&](double share) {
            if (const auto percent = static_cast<int>(100 * share);
                percent != std::exchange(shown, percent)) {
                context.deliver([this, percent] { setValue(percent); });
            }
        };
        context.deliver([this, finish = work({context.control.stop, showProgress})] {
            setRunning(false);
            finish();
        });
    });
}

void TaskBar::stop() {
    m_worker.cancel(onlyRank);
    setRunning(false);
}

void TaskBar::setRunning(bool running) {
    m_running = running;
    setVisible(running);
    Q_EMIT runningChanged();
}

} // namespace apr::gui
