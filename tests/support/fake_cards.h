#pragma once

#include "engine/compute/pipeline/backend.h"

#include <atomic>

namespace apr::test {

/// Graphics cards that compute on the CPU, and that a test can hold up or break.
/// It must outlive the queue that uses it.
struct FakeCards {
    int cardCount = 1;
    /// While set, a job stands still at its first read, and can be cancelled there.
    std::atomic<bool> hold = false;
    /// The step that brings this to 0 throws DeviceError.
    std::atomic<long> stepsUntilFailure = -1;
    /// That error is CardsLost.
    bool failsForGood = false;

    std::atomic<int> driverCalls = 0;
    std::atomic<int> backendsOpened = 0;
    std::atomic<int> heldJobs = 0;
    /// One bit per card.
    std::atomic<unsigned> cardsUsed = 0;

    [[nodiscard]] Gpus gpus();
};

} // namespace apr::test
