#include "tests/support/job_support.h"

#include "engine/formats/apr/apr_file.h"
#include "engine/formats/specimen/specimen.h"

#include <fstream>

namespace apr::test {

std::filesystem::path JobFolder::addStack(const std::filesystem::path& name, Shape shape,
                                          unsigned seed) const {
    std::filesystem::path file = path() / name;
    std::filesystem::create_directories(file.parent_path());
    writeSpecimen(file, {shape, SpecimenDensity::Dense, VoxelType::UInt16, seed});
    return file;
}

Job JobFolder::addJob(const std::string& name, Shape shape, unsigned seed) const {
    Job job;
    job.input = addStack(name + ".tif", shape, seed);
    job.output = path() / (name + ".apr");
    return job;
}

QStringList JobFolder::names(const std::filesystem::path& subfolder) const {
    return QDir(path() / subfolder)
        .entryList(QDir::AllEntries | QDir::Hidden | QDir::NoDotAndDotDot, QDir::Name);
}

std::vector<JobStatus> finishAll(const JobQueue& queue) {
    queue.waitUntilFinished();
    return queue.jobs();
}

JobStatus runAlone(const Job& job, const ResourceLimits& limits) {
    JobQueue queue({}, limits);
    queue.add(job);
    return finishAll(queue).front();
}

Checksums particlesIn(const std::filesystem::path& aprFile) {
    const AprFile file(aprFile);
    file.checkChecksums();
    Checksums checksums = file.facts().checksums;
    std::erase_if(checksums, [](const auto& entry) { return !entry.first.starts_with("/ParticleRepr"); });
    return checksums;
}

QByteArray bytesOf(const std::filesystem::path& file) {
    QFile stream(file);
    return stream.open(QIODevice::ReadOnly) ? stream.readAll() : QByteArray();
}

void writeBytes(const std::filesystem::path& file, const QByteArray& bytes) {
    std::ofstream(file, std::ios::binary).write(bytes.data(), bytes.size());
}

} // namespace apr::test
