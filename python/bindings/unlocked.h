#pragma once

#include <nanobind/nanobind.h>

#include <chrono>
#include <thread>

namespace apr::python {

/// Lets other Python threads run while it lives.
class Unlocked {
public:
    Unlocked() : m_state(PyEval_SaveThread()) {}
    Unlocked(const Unlocked&) = delete;
    Unlocked& operator=(const Unlocked&) = delete;

    /// When Python before 3.14 exits, it ends a daemon thread that asks for the lock by unwinding it. That
    /// would abort the process, as it does with nanobind's guard, so the thread waits for the end instead.
    ~Unlocked() {
        try {
            PyEval_RestoreThread(m_state);
        } catch (...) {
            while (true) {
                std::this_thread::sleep_for(std::chrono::hours(1));
            }
        }
    }

private:
    PyThreadState* m_state;
};

} // namespace apr::python
