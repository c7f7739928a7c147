#include "gui/window/result_commands.h"

#include "gui/controls/file_dialogs.h"
#include "gui/models/qt_text.h"
#include "gui/results/export_dialog.h"
#include "gui/results/verify_dialog.h"

namespace apr::gui {

ResultCommands::ResultCommands(Workspace& workspace, QWidget* window)
    : m_workspace(workspace), m_window(window) {
    connect(&workspace.stack, &StackModel::descriptionChanged, this, [this] {
        const std::optional<Place> place = std::exchange(m_pendingPlace, std::nullopt);
        if (place && place->file == m_workspace.stack.stack().path) {
            jumpTo(*place);
        }
    });
}

void ResultCommands::setFinishedJob(const JobStatus& status) {
    if (status.state == JobState::Done && status.job->input == m_workspace.stack.stack().path) {
        m_finished = status;
    }
}

bool ResultCommands::isMadeFromStack(const std::filesystem::path& file) const {
    return m_finished.job && m_workspace.stack.description().timePoints == 1 &&
           m_finished.job->output == file && m_workspace.isPreviewing(*m_finished.job);
}

void ResultCommands::withFile(const QString& title, const std::function<void(const QString&)>& use) {
    const Stack& stack = m_workspace.stack.stack();
    if (stack.apr) {
        use(toText(stack.path));
    } else if (m_finished.job && m_finished.job->input == stack.path &&
               m_finished.outcome.outputs.size() == 1) {
        use(toText(m_finished.outcome.outputs.front()));
    } else {
        askForFile(m_window, title, tr("APR files (*.apr)"), use);
    }
}

void ResultCommands::verify() {
    withFile(tr("Verify an .apr file"), [this](const QString& file) {
        auto* dialog = new VerifyDialog(file, {}, m_window);
        dialog->setAttribute(Qt::WA_DeleteOnClose);
        connect(dialog, &VerifyDialog::placeChosen, this,
                [this, file](int channel, int time, int z, int y, int x) {
                    jumpTo({toPath(file), channel, time, {z, y, x}});
                });
        dialog->show();
    });
}

void ResultCommands::exportFile() {
    withFile(tr("Export an .apr file"), [this](const QString& file) {
        auto* dialog = new ExportDialog(file, m_window);
        dialog->setAttribute(Qt::WA_DeleteOnClose);
        dialog->show();
    });
}

void ResultCommands::jumpTo(Place place) {
    ViewModel& view = m_workspace.view;
    if (isMadeFromStack(place.file)) {
        // The preview equals the file, and has the original to compare with.
        const Box region = m_workspace.settings.region();
        place.channel = m_workspace.settings.channels()[place.channel];
        place.voxel = {place.voxel[0] + region.z.begin, place.voxel[1] + region.y.begin,
                       place.voxel[2] + region.x.begin};
        view.reveal(Content::Compare);
        view.setDivider(0.5);
    } else if (m_workspace.stack.stack().path != place.file) {
        m_workspace.stack.open(place.file);
        m_pendingPlace = place;
        return;
    }
    view.setChannel(place.channel);
    view.setTime(place.time);
    view.jumpTo(place.voxel);
}

} // namespace apr::gui
