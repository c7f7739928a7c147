#pragma once

#ifdef __SSE__
#include <pmmintrin.h>
#else
#error "FlushSubnormals is missing for this processor, whose particles would differ from a card's"
#endif

namespace apr {

/// While it lives, the calling thread takes subnormal numbers for zero, as the CUDA kernels do.
class FlushSubnormals {
public:
    FlushSubnormals() { _mm_setcsr(m_saved | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON); }
    ~FlushSubnormals() { _mm_setcsr(m_saved); }
    FlushSubnormals(const FlushSubnormals&) = delete;
    FlushSubnormals& operator=(const FlushSubnormals&) = delete;

private:
    unsigned m_saved = _mm_getcsr();
};

} // namespace apr
