#pragma once

#include "engine/base/volume.h"
#include "engine/tuning/preview/preview.h"
#include "tests/support/converted.h"

#include <QTest>

#include <cmath>

namespace apr::test {

inline constexpr std::size_t ampleBytes = std::size_t{2} << 30;

/// The voxels of `volume` that `image` claims to show.
inline std::vector<float> shownBy(const SliceImage& image, const Cut& cut, const Volume& volume) {
    Box box = Box::whole(volume.shape());
    (cut.orientation == Orientation::XY   ? box.z
     : cut.orientation == Orientation::XZ ? box.y
                                          : box.x) = {cut.position, cut.position + 1};
    const std::vector<float> plane = readAsFloats(volume, box);
    const int width = cut.orientation == Orientation::YZ ? box.y.size() : box.x.size();
    std::vector<float> pixels;
    for (int row = 0; row < image.height; ++row) {
        for (int column = 0; column < image.width; ++column) {
            pixels.push_back(plane.at(static_cast<std::size_t>(image.firstRow + row * image.rowStep) * width +
                                      image.firstColumn + column * image.columnStep));
        }
    }
    return pixels;
}

/// NaN equals NaN.
inline int countDifferences(const std::vector<float>& a, const std::vector<float>& b) {
    int differences = a.size() == b.size() && !a.empty() ? 0 : 1;
    for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
        differences += a[i] == b[i] || (std::isnan(a[i]) && std::isnan(b[i])) ? 0 : 1;
    }
    return differences;
}

inline std::vector<Cut> cutsThrough(int z, int y, int x) {
    return {{Orientation::XY, z}, {Orientation::XZ, y}, {Orientation::YZ, x}};
}

} // namespace apr::test
