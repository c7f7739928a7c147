#pragma once

#include "engine/compute/method/differences.h"
#include "engine/jobs/verify/verify.h"

namespace apr {

/// The error so far, and where it is worst. The places do not depend on the order in which parts are added.
class ErrorTotals {
public:
    void addDifferences(const Differences& more) { m_all += more; }
    void addLostPlace(const ErrorPlace& place);
    void merge(const ErrorTotals& other);

    [[nodiscard]] std::uint64_t lostPlaces() const { return m_lostPlaces; }
    [[nodiscard]] double largest() const { return m_all.largest.size; }
    /// Sets the report's error and its places.
    void describe(ChannelReport& report) const;

private:
    void listIfAmongWorst(const ErrorPlace& place);

    Differences m_all;
    std::uint64_t m_lostPlaces = 0;
    /// Worst first.
    std::vector<ErrorPlace> m_worst;
};

} // namespace apr
