#pragma once

#include "engine/base/run_control.h"
#include "python/bindings/unlocked.h"

#include <nanobind/nanobind.h>

#include <atomic>
#include <chrono>
#include <future>

namespace apr::python {

/// Runs `work(RunControl)`, which must not touch Python, on a thread of its own and without the interpreter's
/// lock. Meanwhile this thread runs signal handlers and calls `progress`, unless that is None. If either
/// raises, as Ctrl-C does, the work is stopped and has tidied up before the exception goes on.
template <class Work>
auto runInterruptibly(const Work& work, nanobind::handle progress = nanobind::none()) {
    const std::stop_source stop;
    std::atomic<double> share = 0;
    auto result = std::async(std::launch::async, work,
                             RunControl{stop.get_token(), [&share](double done) { share = done; }});
    const auto endsSoon = [&result] {
        const Unlocked unlocked;
        return result.wait_for(std::chrono::milliseconds(100)) == std::future_status::ready;
    };
    const auto report = [&progress](double done) {
        if (!progress.is_none()) {
            progress(done);
        }
    };
    try {
        do {
            if (PyErr_CheckSignals() != 0) {
                throw nanobind::python_error();
            }
            report(share);
        } while (!endsSoon());
    } catch (const nanobind::python_error&) {
        stop.request_stop();
        while (!endsSoon()) {
        }
        throw;
    }
    auto value = result.get();
    report(1.0);
    return value;
}

} // namespace apr::python
