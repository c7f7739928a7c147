apr_add_layer(compute apr_base)
target_link_libraries(apr_compute PRIVATE hwy::hwy)

file(GLOB kernels CONFIGURE_DEPENDS cpu/*_kernels.cpp)
file(GLOB statistics CONFIGURE_DEPENDS statistics/*.cpp)
apr_optimise_fully(${kernels} ${statistics})
# One build each for AVX-512, AVX2 and the baseline; the steps between them would gain nothing.
set_source_files_properties(${kernels} PROPERTIES COMPILE_DEFINITIONS
    "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX3_DL|HWY_AVX3_ZEN4|HWY_AVX3_SPR|HWY_AVX10_2)")
