#pragma once

#include "tests/engine/formats/readers/examples.h"

/// Writers of vendors' formats, byte by byte. The whole examples are as examples.h describes.
namespace apr::test {

/// The `values` of a rectangle at `corner`, with `colours` channels interleaved, last channel first if
/// `blueFirst`.
struct Pixels {
    Place corner;
    int rows = exampleRows;
    int columns = exampleColumns;
    /// Of a value: 1, 2, or 4 for floats.
    int bytes = 2;
    int colours = 1;
    bool blueFirst = false;
    int paddingBytes = 0;
    Values values = patternAt;

    [[nodiscard]] std::string packed() const;
};

std::string zstdOf(const std::string& bytes);
std::string zlibOf(const std::string& bytes);
std::string gzipOf(const std::string& bytes);
/// Without loss.
std::string jpegXrOf(const Pixels& pixels);

struct CziSubblock {
    Pixels pixels;
    /// Zeiss's number: 0 for none, 4 for JPEG XR, 5 for zstd and 6 for zstd with split bytes.
    int compression = 0;
    /// Besides T, C, Z, Y and X, which are the corner's.
    std::map<char, int> indices = {};
    /// Above 1, it covers more than it stores.
    int scale = 1;
    /// The file of the set that holds it.
    int part = 0;
    std::string attachment = {};
};
/// A subblock for each plane of `extent`, with the time changing slowest.
std::vector<CziSubblock> cziPlanes(int compression = 0, Place extent = exampleExtent);
/// With a directory at the end of the first file, which lists the subblocks of all.
Path writeCzi(const Path& folder, const std::vector<CziSubblock>& subblocks);

struct Nd2Plan {
    int version = 3;
    bool compressed = false;
    /// Of the 16 that it plans.
    int frames = 16;
    /// With two valid phases of three in place of the time loop.
    bool inPhases = false;
    bool colour = false;
    int rows = exampleRows;
    int columns = exampleColumns;
    /// It ends within a frame, and so lacks the size of the frames, which NIS-Elements writes last.
    bool isCutOff = false;
    Values values = patternAt;
};
/// Loops over time, two valid positions of three, and z. The second position has the pattern plus 1.
Path writeNd2(const Path& folder, const Nd2Plan& plan = {});

struct LifImage {
    std::string name;
    /// Slowest first: TCZYX, M for two tiles, of which the second has the pattern plus 1, and L for a
    /// wavelength scan in place of the channels.
    std::string order = "TZCYX";
    int bits = 12;
    bool colour = false;
};
/// The images lie in a folder of the project, beside FLIM data.
Path writeLif(const Path& folder, const std::vector<LifImage>& images);

/// `sequence` is DeltaVision's number for the order of planes. `places` stage positions take turns as time
/// points, each with the pattern plus its number.
Path writeDeltaVision(const Path& folder, int sequence, int places = 1);
/// One volume of floats.
Path writeMrc(const Path& folder, bool bigEndian);

/// A dataset with these `axes`, slowest first, at the time and channel of `corner`.
void writeN5Dataset(const Path& folder, const std::string& axes, Place corner, const std::string& compression,
                    const std::string& moreAttributes = "");
/// As BigStitcher writes it, with dataset.xml and dataset.n5.
Path writeBigDataViewerN5(const Path& folder);

} // namespace apr::test
