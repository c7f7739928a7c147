#pragma once

#include "tests/engine/formats/readers/examples.h"

/// Examples that the libraries of PNG, JPEG 2000 and zip write.
namespace apr::test {

/// Packs the files of `store` into `path`, under their names relative to `base`.
Path zipped(const Path& store, const Path& base, const Path& path, bool deflates);

Path writePng(const Path& path, Place place, int rows = exampleRows);

/// The first plane as a bare stream, or in the boxes of a JP2 file. It is written to `scratch` on the way.
std::string jpeg2000Of(const Path& scratch, bool isBoxed);

/// A page whose only strip is `data`.
std::string tiffWith(const std::string& data, Tags tags);

} // namespace apr::test
