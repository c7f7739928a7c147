#pragma once

/// Marks a formula that both the CPU loops and the CUDA kernels call. Always inlined, so that each
/// instruction set's loop vectorises its own copy.
#ifdef __CUDACC__
#define APR_HOST_DEVICE __host__ __device__ __forceinline__
#else
#define APR_HOST_DEVICE [[gnu::always_inline]] inline
#endif

#define APR_PRAGMA(text) _Pragma(#text)
#if defined(__CUDA_ARCH__)
#define APR_UNROLL_BY(count) APR_PRAGMA(unroll count)
/// For loops whose index picks a register.
#define APR_UNROLL_ON_GPU APR_PRAGMA(unroll)
#elif defined(__CUDACC__)
#define APR_UNROLL_BY(count)
#define APR_UNROLL_ON_GPU
#else
#define APR_UNROLL_BY(count) APR_PRAGMA(GCC unroll count)
#define APR_UNROLL_ON_GPU APR_PRAGMA(GCC unroll 2)
#endif
