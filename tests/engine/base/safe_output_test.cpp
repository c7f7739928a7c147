#include "engine/base/safe_folder.h"
#include "engine/base/safe_output.h"
#include "engine/formats/export/export.h"
#include "tests/support/test_apr_files.h"

#include <QProcess>
#include <QTemporaryDir>
#include <QTest>

#include <csignal>
#include <fstream>
#include <iostream>

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

using namespace apr;
namespace fs = std::filesystem;

namespace {

/// From now on the system call fails in this process, as it would on a file system that lacks it.
void breakSystemCall(unsigned number, unsigned error) {
    std::array<sock_filter, 4> code{{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                                     BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
                                     BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
                                     BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
    const sock_fprog program{code.size(), code.data()};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0) {
        throw std::runtime_error("seccomp is not available");
    }
}

void applyFault(const QString& fault) {
    if (fault == "no-locks") {
        breakSystemCall(SYS_flock, ENOLCK);
    } else if (fault == "no-renameat2") {
        breakSystemCall(SYS_renameat2, EINVAL);
    } else if (fault == "no-links") {
        breakSystemCall(SYS_link, EPERM);
    } else if (fault == "bad-disk") {
        breakSystemCall(SYS_fsync, EIO);
    }
}

void addText(const SafeFolder& folder, const fs::path& name, std::string_view text) {
    folder.write(name, std::as_bytes(std::span(text)));
}

/// The other process of these tests. "race" and "folder" commit a text when they are told to; "stall" stops
/// before its commit.
int runWriter(const QString& task, const fs::path& file, const QStringList& faults) {
    const std::string failure = test::failureOf([&] {
        std::ranges::for_each(faults, applyFault);
        if (task == "race") {
            SafeOutput output(file, false);
            std::ofstream(output.temporaryPath()) << getpid();
            std::cout << "ready" << std::endl;
            std::cin.get();
            output.commit();
            return;
        }
        if (task == "folder") {
            SafeFolder folder(file, true);
            addText(folder, "a/b/new", "new");
            std::cout << "ready" << std::endl;
            std::cin.get();
            folder.commit();
            return;
        }
        const test::BlobSource source({20, 60, 70}, VoxelType::UInt16, 1, 3);
        test::writeApr(file, source);
        if (task == "stall") {
            SafeOutput output(file, true);
            std::ofstream(output.temporaryPath()) << "half";
            std::cout << "stalled" << std::endl;
            std::cin.get();
        }
    });
    std::cerr << failure;
    return failure.empty() ? 0 : 1;
}

std::string contentsOf(const fs::path& file) {
    return (std::ostringstream() << std::ifstream(file, std::ios::binary).rdbuf()).str();
}

/// Writes beyond `bytes` fail while it lives.
struct FileSizeLimit {
    rlimit before{};

    explicit FileSizeLimit(rlim_t bytes) {
        std::signal(SIGXFSZ, SIG_IGN);
        getrlimit(RLIMIT_FSIZE, &before);
        const rlimit limit{bytes, before.rlim_max};
        setrlimit(RLIMIT_FSIZE, &limit);
    }
    ~FileSizeLimit() { setrlimit(RLIMIT_FSIZE, &before); }
};

} // namespace

class SafeOutputTest : public QObject {
    Q_OBJECT

    std::optional<QTemporaryDir> m_temporary;
    fs::path m_folder;
    fs::path m_file;

    [[nodiscard]] std::ptrdiff_t filesInFolder() const {
        return std::distance(fs::directory_iterator(m_folder), {});
    }

    void startWriter(QProcess& process, const QString& task, const QStringList& faults = {}) const {
        process.start(QCoreApplication::applicationFilePath(),
                      QStringList{"--writer", task, m_file.c_str()} + faults);
    }

private slots:
    void init() {
        m_folder = m_temporary.emplace().path().toStdString();
        m_file = m_folder / "out.apr";
    }

    void appearsOnlyOnCommit() {
        writeFileSafely(m_file, "old", false);
        {
            const SafeOutput abandoned(m_file, true);
            std::ofstream(abandoned.temporaryPath()) << "new";
        }
        QCOMPARE(contentsOf(m_file), "old");
        writeFileSafely(m_file, "new", true);
        QCOMPARE(contentsOf(m_file), "new");
        QCOMPARE(filesInFolder(), 1);
        writeFileSafely(m_folder / std::string(255, 'n'), "the longest name", false);
    }

    void refusesAtOnce() {
        const auto refusal = [](const fs::path& path, bool overwrite) {
            return QString::fromStdString(test::failureOf([&] { const SafeOutput output(path, overwrite); }));
        };
        writeFileSafely(m_file, "old", false);
        QVERIFY(refusal(m_file, false).contains("out.apr: it already exists"));
        QVERIFY(
            refusal(m_folder / "missing/a.apr", true).contains("a.apr: it cannot be written: No such file"));
        QVERIFY(refusal(m_folder, true).contains("not a regular file"));
        QCOMPARE(filesInFolder(), 1);
    }

    void cancelledCommitKeepsTheOldFile() {
        writeFileSafely(m_file, "old", false);
        const std::stop_source stop;
        stop.request_stop();
        QVERIFY_THROWS_EXCEPTION(Cancelled, SafeOutput(m_file, true).commit({stop.get_token(), {}}));
        QCOMPARE(contentsOf(m_file), "old");
    }

    void oneOfRacingProcessesWins_data() {
        QTest::addColumn<QStringList>("faults");
        QTest::newRow("local") << QStringList();
        QTest::newRow("like NFS") << QStringList{"no-renameat2", "no-locks"};
        QTest::newRow("like FAT over FUSE") << QStringList{"no-renameat2", "no-links"};
    }

    void oneOfRacingProcessesWins() {
        QFETCH(QStringList, faults);
        std::array<QProcess, 3> writers;
        std::vector<std::string> names;
        for (QProcess& writer : writers) {
            startWriter(writer, "race", faults);
            QVERIFY2(writer.waitForReadyRead(), writer.readAllStandardError());
            names.push_back(std::to_string(writer.processId()));
        }
        // None has taken another's temporary file for a stale one.
        QCOMPARE(filesInFolder(), 3);
        std::ranges::for_each(writers, &QProcess::closeWriteChannel);
        int winners = 0;
        for (std::size_t i = 0; i < writers.size(); ++i) {
            QVERIFY(writers[i].waitForFinished());
            winners += writers[i].exitCode() == 0 ? 1 : 0;
            QVERIFY(writers[i].exitCode() == 0
                        ? contentsOf(m_file) == names[i]
                        : writers[i].readAllStandardError().contains("already exists"));
        }
        QCOMPARE(winners, 1);
        QCOMPARE(filesInFolder(), 1);
    }

    void worksWithoutLocks() {
        QProcess writer;
        startWriter(writer, "once", {"no-locks"});
        QVERIFY(writer.waitForFinished());
        QCOMPARE(writer.readAllStandardError(), "");
        AprFile(m_file).checkChecksums();
    }

    void syncsBeforeItRenames() {
        writeFileSafely(m_file, "old", false);
        QProcess writer;
        startWriter(writer, "once", {"bad-disk"});
        QVERIFY(writer.waitForFinished());
        QVERIFY(writer.readAllStandardError().contains("out.apr: it cannot be written: Input/output error"));
        QCOMPARE(contentsOf(m_file), "old");
        QCOMPARE(filesInFolder(), 1);
    }

    void killedWriterLeavesAWholeFileAndIsTidiedUp() {
        QProcess writer;
        startWriter(writer, "stall");
        QVERIFY(writer.waitForReadyRead());
        static_cast<void>(SafeOutput(m_folder / "another.apr", false));
        QVERIFY2(filesInFolder() == 2, "a running writer keeps its temporary file");
        writer.kill();
        QVERIFY(writer.waitForFinished());
        QCOMPARE(filesInFolder(), 2);
        AprFile(m_file).checkChecksums();
        static_cast<void>(SafeOutput(m_folder / "another.apr", false));
        QCOMPARE(filesInFolder(), 1);
    }

    void aFolderIsReplacedWholeOrNotAtAll_data() {
        QTest::addColumn<QString>("fault");
        QTest::addColumn<bool>("replaces");
        QTest::newRow("local") << "" << true;
        QTest::newRow("like NFS") << "no-renameat2" << true;
        QTest::newRow("a failed sync") << "bad-disk" << false;
        QTest::newRow("killed") << "kill" << false;
    }

    void aFolderIsReplacedWholeOrNotAtAll() {
        QFETCH(const QString, fault);
        QFETCH(const bool, replaces);
        fs::create_directory(m_file);
        writeFileSafely(m_file / "old", "old", false);
        QProcess writer;
        startWriter(writer, "folder", {fault});
        QVERIFY(writer.waitForReadyRead());
        QVERIFY(!fs::exists(m_file / "a"));
        fault == "kill" ? writer.kill() : writer.closeWriteChannel();
        QVERIFY(writer.waitForFinished());
        QCOMPARE(contentsOf(m_file / "a/b/new"), replaces ? "new" : "");
        QCOMPARE(fs::exists(m_file / "old"), !replaces);
        QCOMPARE(filesInFolder(), fault == "kill" ? 2 : 1);
        static_cast<void>(SafeFolder(m_folder / "another", false));
        QCOMPARE(filesInFolder(), 1);
    }

    void aFolderReplacesNothingUnasked() {
        SafeFolder first(m_file, false);
        SafeFolder second(m_file, false);
        addText(first, "0/text", "first");
        addText(second, "0/text", "second");
        first.commit();
        QVERIFY(test::failureOf([&] { second.commit(); }).ends_with("it already exists"));
        QVERIFY_THROWS_EXCEPTION(OutputError, SafeFolder(m_file, false));
        QVERIFY_THROWS_EXCEPTION(OutputError, SafeFolder(m_file / "0/text", true));
        QCOMPARE(contentsOf(m_file / "0/text"), "first");
    }

    void aFolderThatWasRemovedMeanwhileFails() {
        SafeFolder folder(m_file, false);
        addText(folder, "0/a", "a");
        fs::remove_all(*fs::directory_iterator(m_folder));
        QVERIFY_THROWS_EXCEPTION(OutputError, addText(folder, "0/b", "b"));
        QVERIFY_THROWS_EXCEPTION(OutputError, folder.commit());
        QCOMPARE(filesInFolder(), 0);
    }

    void aWriteErrorLeavesNoFolder() {
        test::writeApr(m_file, test::BlobSource({10, 40, 50}, VoxelType::UInt16));
        const ExportRequest request{m_folder / "a.zarr", ReconstructionMode::Constant, {}, {}};
        QCOMPARE((FileSizeLimit(100), test::failureOf([&] { exportApr(AprFile(m_file), request); })),
                 request.output.string() + ": it cannot be written: File too large");
        QCOMPARE(filesInFolder(), 1);
    }

    void anotherMachinesFileGoesAfterADay() {
        const fs::path foreign = m_folder / ".apr-studio-0123456789abcdef-1-0.partial";
        std::ofstream(foreign) << "busy";
        writeFileSafely(m_file, "a", true);
        QVERIFY(fs::exists(foreign));
        fs::last_write_time(foreign, fs::file_time_type::clock::now() - std::chrono::hours(25));
        writeFileSafely(m_file, "b", true);
        QVERIFY(!fs::exists(foreign));
    }

    void writeErrorsAtAnyPointKeepTheOldFile_data() {
        QTest::addColumn<QString>("name");
        for (const char* name : {"new.apr", "new.tif", "new.h5", "new.vtkhdf"}) {
            QTest::newRow(name) << name;
        }
    }

    void writeErrorsAtAnyPointKeepTheOldFile() {
        QFETCH(QString, name);
        const test::BlobSource source({10, 40, 50}, VoxelType::UInt16, 2, 2);
        test::writeApr(m_file, source);
        const fs::path output = m_folder / name.toStdString();
        const auto write = [&] {
            if (isAprFile(output)) {
                test::writeApr(output, source);
            } else {
                exportApr(AprFile(m_file), {output, ReconstructionMode::Constant, {}, {}, true});
            }
        };
        write();
        const std::string whole = contentsOf(output);
        const auto openFiles = [] { return std::distance(fs::directory_iterator("/proc/self/fd"), {}); };
        const auto openBefore = openFiles();
        for (std::size_t missing = 1; missing <= whole.size(); missing += 1 + missing / 3) {
            const std::string failure = (FileSizeLimit(whole.size() - missing), test::failureOf(write));
            QCOMPARE(failure, output.string() + ": it cannot be written: File too large");
            QVERIFY(contentsOf(output) == whole);
            QCOMPARE(filesInFolder(), 2);
            QCOMPARE(openFiles(), openBefore);
        }
    }

    void fullDisk() {
        QProcess shell;
        shell.start("unshare",
                    {"--map-root-user", "--mount", "sh", "-c",
                     R"(mount -t tmpfs -o size=16k none "$1" || exit; echo mounted; echo old >"$1/a.apr"
                                   "$0" --writer once "$1/a.apr"; echo $?; ls -A "$1"; cat "$1/a.apr")",
                     QCoreApplication::applicationFilePath(), m_folder.c_str()});
        shell.waitForFinished();
        const QByteArray printed = shell.readAllStandardOutput();
        if (!printed.startsWith("mounted")) {
            QSKIP("This system does not let a user mount a small file system.");
        }
        QCOMPARE(printed, "mounted\n1\na.apr\nold\n");
        QCOMPARE(shell.readAllStandardError(),
                 QByteArray(m_folder.c_str()) + "/a.apr: it cannot be written: No space left on device");
    }
};

int main(int argc, char** argv) {
    const QCoreApplication application(argc, argv);
    if (const QStringList arguments = QCoreApplication::arguments(); arguments.value(1) == "--writer") {
        return runWriter(arguments[2], arguments[3].toStdString(), arguments.mid(4));
    }
    SafeOutputTest test;
    return QTest::qExec(&test, argc, argv);
}

#include "safe_output_test.moc"
