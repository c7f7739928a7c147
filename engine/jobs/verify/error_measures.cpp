#include "engine/jobs/verify/error_measures.h"

#include <algorithm>
#include <cmath>

namespace apr {
namespace {

auto positionOf(const ErrorPlace& place) {
    return std::tuple(place.time, place.z, place.y, place.x);
}

bool isWorse(const ErrorPlace& a, const ErrorPlace& b) {
    return std::pair(-std::abs(a.inNoise), positionOf(a)) < std::pair(-std::abs(b.inNoise), positionOf(b));
}

} // namespace

void ErrorTotals::offerLargest(double size, const ErrorPlace& place) {
    if (size > m_all.largest || positionOf(place) < positionOf(m_largest.value_or(place))) {
        m_largest = place;
    }
}

void ErrorTotals::addSums(const Differences& more) {
    m_all = {m_all.count + more.count,
             m_all.squares + more.squares,
             m_all.squaresInNoise + more.squaresInNoise,
             std::max(m_all.largest, more.largest),
             std::min(m_all.lowest, more.lowest),
             std::max(m_all.highest, more.highest)};
}

void ErrorTotals::listIfAmongWorst(const ErrorPlace& place) {
    if (m_worst.size() < ChannelReport::mostPlaces || isWorse(place, m_worst.back())) {
        m_worst.insert(std::ranges::upper_bound(m_worst, place, isWorse), place);
        m_worst.resize(std::min(m_worst.size(), ChannelReport::mostPlaces));
    }
}

void ErrorTotals::addLostPlace(const ErrorPlace& place) {
    ++m_lostPlaces;
    listIfAmongWorst(place);
}

void ErrorTotals::merge(const ErrorTotals& other) {
    addDifferences(other.m_all, [&] { return other.m_largest.value_or(ErrorPlace()); });
    m_lostPlaces += other.m_lostPlaces;
    for (const ErrorPlace& place : other.m_worst) {
        listIfAmongWorst(place);
    }
}

void ErrorTotals::describe(ChannelReport& report) const {
    const double voxels = std::max(1.0, m_all.count);
    const double rmse = std::sqrt(m_all.squares / voxels);
    report.error = {rmse,
                    m_all.largest,
                    rmse > 0 ? 20 * std::log10((m_all.highest - m_all.lowest) / rmse) : HUGE_VAL,
                    std::sqrt(m_all.squaresInNoise / voxels),
                    m_lostPlaces,
                    m_worst.empty() ? 0 : m_worst.front().inNoise};
    report.places = m_worst;
    report.largest = m_largest;
}

} // namespace apr
