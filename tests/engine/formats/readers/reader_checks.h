#pragma once

#include "engine/formats/readers/image_source.h"

#include <QTemporaryDir>

#include <functional>

namespace apr::test {

/// A temporary folder whose name has a space, an accent and CJK characters.
class Scratch {
public:
    Scratch();
    [[nodiscard]] const std::filesystem::path& path() const { return m_path; }
    [[nodiscard]] std::filesystem::path operator/(const std::string& name) const { return m_path / name; }

private:
    QTemporaryDir m_folder;
    std::filesystem::path m_path;
};

/// Makes the folders on the way.
std::filesystem::path writeFile(const std::filesystem::path& path, const std::string& bytes);
std::string readFile(const std::filesystem::path& path);
/// Replaces the first `old`, which must be there.
void replaceInFile(const std::filesystem::path& path, const std::string& old, const std::string& now);

struct Place {
    int t = 0;
    int c = 0;
    int z = 0;
    int y = 0;
    int x = 0;
};

/// From 0 to 65520, and different for any two places that a reader could mix up.
int patternAt(Place place);

using Values = std::function<double(Place)>;

/// Empty if the source has the size `extent` and the `expected` values, read whole on all threads and in
/// seeded random boxes; otherwise what differs.
std::string mismatch(const ImageSource& source, Place extent, const Values& expected = patternAt);

/// The Error from opening and reading everything; empty if there is none.
Message failureOf(const std::filesystem::path& path, const SourceOptions& options = {});
inline std::string errorOf(const std::filesystem::path& path, const SourceOptions& options = {}) {
    return failureOf(path, options).text();
}

/// Empty if `text` has `part` in it; otherwise both.
std::string lacks(const std::string& text, const std::string& part);

std::string voxelSizeOf(const ImageSource& source);
std::string metadataOf(const ImageSource& source, const std::string& name);

/// From APR_FUZZ_ROUNDS and APR_FUZZ_SEED, if they are set.
int fuzzRounds();
unsigned fuzzSeed();

} // namespace apr::test

/// For the checks above, which say what is wrong or nothing.
#define VERIFY_NONE(complaint) QCOMPARE(QString::fromStdString(complaint), QString())
