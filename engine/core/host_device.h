#pragma once

/// Marks a formula that both the CPU loops and the CUDA kernels call. Always inlined, so that each
/// instruction set's loop vectorises its own copy.
#ifdef __CUDACC__
#define APR_HOST_DEVICE __host__ __device__ __forceinline__
#else
#define APR_HOST_DEVICE [[gnu::always_inline]] inline
#endif
