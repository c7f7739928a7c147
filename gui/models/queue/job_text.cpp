#include "gui/models/queue/job_text.h"

#include "gui/models/qt_text.h"

#include <cmath>

namespace apr::gui {
namespace {

/// With its folder, since microscopes give the stacks of each day the same names.
QString stackText(const Job& job) {
    const QString name = toText(job.input).section('/', -2, -1, QString::SectionSkipEmpty);
    return job.source.series ? name + QueueModel::tr(", series %1").arg(*job.source.series) : name;
}

bool lostDetail(const JobStatus& status) {
    return status.state != JobState::Failed && lostPlacesOf(status.outcome.verdict) > 0U;
}

QString statusText(const JobStatus& status, bool paused) {
    if (status.state == JobState::Running) {
        return paused ? QueueModel::tr("Paused") : capitalised(stageName(status.progress.stage));
    }
    if (status.state == JobState::Done && lostDetail(status)) {
        return QueueModel::tr("Done, detail lost");
    }
    const bool verified = !status.outcome.verdict.empty();
    if (status.state == JobState::Done && !status.outcome.notes.empty()) {
        return verified ? QueueModel::tr("Verified, see note") : QueueModel::tr("Done, see note");
    }
    if (status.state == JobState::Done && verified) {
        return QueueModel::tr("Done, verified");
    }
    return capitalised(stateName(status.state));
}

QString durationText(double seconds) {
    const auto whole = static_cast<qlonglong>(std::ceil(seconds));
    if (whole < 60) {
        return QueueModel::tr("%1 s").arg(whole);
    }
    return whole < 3600 ? QueueModel::tr("%1 min %2 s").arg(whole / 60).arg(whole % 60)
                        : QueueModel::tr("%1 h %2 min").arg(whole / 3600).arg(whole / 60 % 60);
}

QString speedText(const JobStatus& status) {
    const double speed = status.state == JobState::Done
                             ? static_cast<double>(status.outcome.voxels * status.outcome.thresholds.size()) /
                                   status.outcome.seconds
                             : status.progress.voxelsPerSecond;
    const QString backend = QString::fromStdString(status.outcome.backend).toUpper();
    return speed > 0 ? QueueModel::tr("%1 Mvoxel/s, %2").arg(numberText(speed / 1e6, 2), backend) : QString();
}

QString resultText(const JobStatus& status) {
    const JobOutcome& outcome = status.outcome;
    if (status.state == JobState::Failed) {
        // The table has little room, and the cause matters more than the folder.
        Message brief = outcome.error;
        brief.file = brief.file.filename();
        return messageText(brief);
    }
    QString files =
        outcome.outputs.size() > 1
            ? QueueModel::tr("%1 files").arg(outcome.outputs.size())
            : toText((outcome.outputs.empty() ? status.job->output : outcome.outputs[0]).filename());
    // The verdict comes first, as a narrow table cuts off the end.
    const QString verdict = outcome.verdict.empty() ? QueueModel::tr("not verified")
                                                    : QString::fromStdString(verdictText(outcome.verdict));
    if (status.state == JobState::Skipped) {
        return QueueModel::tr("%1: already up to date; %2").arg(files, verdict);
    }
    if (status.state != JobState::Done) {
        return files;
    }
    return QueueModel::tr("%1: %2; %3, %4 voxels per particle")
        .arg(files, verdict, bytesText(static_cast<std::int64_t>(outcome.fileBytes)),
             numberText(outcome.voxelsPerParticle()));
}

} // namespace

QString cellText(const JobStatus& status, QueueModel::Column column, bool paused) {
    const bool running = status.state == JobState::Running;
    switch (column) {
    case QueueModel::Stack:
        return stackText(*status.job);
    case QueueModel::Status:
        return statusText(status, paused);
    case QueueModel::Progress:
        return running ? QString::number(static_cast<int>(100 * status.progress.share)) + '%' : QString();
    case QueueModel::Speed:
        return running && paused ? QString() : speedText(status);
    case QueueModel::TimeLeft:
        return status.progress.secondsLeft ? durationText(*status.progress.secondsLeft) : QString();
    default:
        return resultText(status);
    }
}

QStringList remarksOf(const JobStatus& status) {
    QStringList remarks;
    if (status.state == JobState::Failed) {
        remarks << messageText(status.outcome.error);
    }
    if (lostDetail(status)) {
        remarks << capitalised(verdictText(status.outcome.verdict)) + '.';
    }
    for (const Message& note : status.outcome.notes) {
        remarks << messageText(note);
    }
    return remarks;
}

QString detailsText(const JobStatus& status) {
    const JobOutcome& outcome = status.outcome;
    QStringList lines{QueueModel::tr("From %1").arg(toText(status.job->input)),
                      QueueModel::tr("To %1").arg(toText(status.job->output))};
    if (status.state == JobState::Done || status.state == JobState::Skipped) {
        lines << resultText(status);
    }
    if (status.state == JobState::Done) {
        lines << QueueModel::tr("%1 particles from %2 of voxels, in %3 s on %4")
                     .arg(countText(static_cast<std::int64_t>(outcome.particles)),
                          bytesText(static_cast<std::int64_t>(outcome.sourceBytes)),
                          numberText(outcome.seconds), QString::fromStdString(outcome.backendText()));
    }
    for (const auto& [channel, error] : outcome.verdict) {
        lines << QueueModel::tr("Verified against the source%1: error %2 × noise")
                     .arg(outcome.verdict.size() > 1 ? QueueModel::tr(", channel %1").arg(channel)
                                                     : QString(),
                          numberText(error.rmseInNoise));
    }
    return (lines + remarksOf(status)).join('\n');
}

} // namespace apr::gui
