#pragma once

#include "engine/jobs/verify/verify.h"

#include <limits>

namespace apr {

/// Between source and reconstruction, over the finite voxels of the source.
struct Differences {
    double count = 0.0;
    double squares = 0.0;
    double squaresInNoise = 0.0;
    double largest = 0.0;
    /// The range of the source.
    double lowest = std::numeric_limits<double>::infinity();
    double highest = -std::numeric_limits<double>::infinity();
};

/// The error so far, and where it is worst. The places do not depend on the order in which parts are added.
class ErrorTotals {
public:
    /// `findLargest()` gives the first ErrorPlace of `more.largest`, and is called only if that matters.
    template <class Find>
    void addDifferences(const Differences& more, const Find& findLargest) {
        if (more.largest > 0 && more.largest >= m_all.largest) {
            offerLargest(more.largest, findLargest());
        }
        addSums(more);
    }
    void addLostPlace(const ErrorPlace& place);
    void merge(const ErrorTotals& other);

    [[nodiscard]] std::uint64_t lostPlaces() const { return m_lostPlaces; }
    /// Sets the report's error and its places.
    void describe(ChannelReport& report) const;

private:
    void offerLargest(double size, const ErrorPlace& place);
    void addSums(const Differences& more);
    void listIfAmongWorst(const ErrorPlace& place);

    Differences m_all;
    std::optional<ErrorPlace> m_largest;
    std::uint64_t m_lostPlaces = 0;
    /// Worst first.
    std::vector<ErrorPlace> m_worst;
};

} // namespace apr
