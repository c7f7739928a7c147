#pragma once

#include "engine/formats/readers/array/element_type.h"
#include "engine/formats/readers/narrowing.h"

#include <mutex>
#include <utility>

namespace apr::readers {

/// Watches the elements of one volume as they become voxels. Many threads may use it at once.
class NarrowingTally {
public:
    /// While it lives, the elements that this thread converts go to `tally`, which may be null.
    class Scope {
    public:
        explicit Scope(NarrowingTally* tally) : m_outer(std::exchange(current(), tally)) {}
        ~Scope() { current() = m_outer; }
        Scope(const Scope&) = delete;
        Scope& operator=(const Scope&) = delete;

        [[nodiscard]] static NarrowingTally*& current();

    private:
        NarrowingTally* m_outer;
    };
    /// Whether float32 cannot hold every value of `type`.
    [[nodiscard]] static bool isNeededFor(ElementType type) { return type.bytes >= 4 && !type.isVoxelType(); }

    /// Takes the input of convertRows(), for a type that needs it.
    void add(ElementType type, const std::byte* in, Loop rows, Loop items);
    [[nodiscard]] Narrowing total() const;

private:
    mutable std::mutex m_mutex;
    Narrowing m_total;
};

} // namespace apr::readers
