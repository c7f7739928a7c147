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
    m_all += other.m_all;
    m_lostPlaces += other.m_lostPlaces;
    for (const ErrorPlace& place : other.m_worst) {
        listIfAmongWorst(place);
    }
}

void ErrorTotals::describe(ChannelReport& report) const {
    const double voxels = std::max(1.0, m_all.count);
    const double rmse = std::sqrt(m_all.squares / voxels);
    report.error = {rmse,
                    largest(),
                    rmse > 0 ? 20 * std::log10((m_all.highest - m_all.lowest) / rmse) : HUGE_VAL,
                    std::sqrt(m_all.squaresInNoise / voxels),
                    m_lostPlaces,
                    m_worst.empty() ? 0 : m_worst.front().inNoise};
    report.places = m_worst;
    if (const Differences::Largest& at = m_all.largest; at.size > 0) {
        report.largest = {at.time, at.z, at.y, at.x, at.inNoise};
    }
}

} // namespace apr
