#pragma once

#include "tests/support/job_support.h"

#include <QJsonDocument>
#include <QJsonObject>
#include <QProcess>

namespace apr::test {

struct Finished {
    /// -1 after a crash.
    int status = -1;
    QString out;
    QString errors;

    [[nodiscard]] QList<QJsonObject> jsonLines() const {
        QList<QJsonObject> lines;
        for (const QString& line : out.split('\n', Qt::SkipEmptyParts)) {
            lines << QJsonDocument::fromJson(line.toUtf8()).object();
        }
        return lines;
    }
};

/// The real program, or another one, started in a folder.
class AprProcess : public QProcess {
public:
    AprProcess(const JobFolder& folder, const QStringList& arguments, const QString& program = APR_PROGRAM) {
        setWorkingDirectory(QString::fromStdString(folder.path().string()));
        start(program, arguments);
        waitForStarted();
    }

    Finished finish() {
        waitForFinished(-1);
        return {exitStatus() == NormalExit ? exitCode() : -1, readAllStandardOutput(),
                readAllStandardError()};
    }
};

inline Finished runApr(const JobFolder& folder, const QStringList& arguments) {
    return AprProcess(folder, arguments).finish();
}

/// In the script, $apr is the program.
inline Finished runShell(const JobFolder& folder, const QString& script) {
    return AprProcess(folder, {"-c", "apr=$0; " + script, APR_PROGRAM}, "bash").finish();
}

} // namespace apr::test
