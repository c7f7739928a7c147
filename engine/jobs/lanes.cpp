#include "engine/jobs/lanes.h"

#include <tbb/task_arena.h>

#include <atomic>
#include <future>
#include <vector>

namespace apr {

void Lanes::run(std::size_t items, const std::stop_token& stop, const Work& work,
                const std::function<void()>& watch) const {
    const std::stop_source ending;
    const std::stop_callback forward(stop, [&ending] { ending.request_stop(); });
    std::atomic<std::size_t> next = 0;
    std::once_flag failed;
    std::exception_ptr failure;
    const auto runLane = [&](int lane) {
        try {
            tbb::task_arena arena(threadsEach, 1, tbb::task_arena::priority::low);
            for (std::size_t item = next++; item < items; item = next++) {
                arena.execute([&] { work(item, lane, ending.get_token()); });
            }
        } catch (...) {
            std::call_once(failed, [&] { failure = std::current_exception(); });
            ending.request_stop();
        }
    };
    std::vector<std::future<void>> lanes;
    lanes.reserve(count);
    for (int lane = 0; lane < count; ++lane) {
        lanes.push_back(std::async(std::launch::async, runLane, lane));
    }
    for (const std::future<void>& lane : lanes) {
        while (lane.wait_for(std::chrono::milliseconds(10)) == std::future_status::timeout) {
            watch();
        }
    }
    if (failure) {
        std::rethrow_exception(failure);
    }
}

} // namespace apr
