find_package(hwy REQUIRED)
target_link_libraries(apr_engine PRIVATE hwy::hwy)

set(kernels cell_kernels.cpp filter_kernels.cpp smoothing_kernels.cpp)
target_sources(apr_engine PRIVATE cpu_backend.cpp tile_layout.cpp workers.cpp ${kernels})

# One build each for AVX-512, AVX2 and the baseline; the steps between them would gain nothing.
set(skipped_targets "(HWY_SSSE3|HWY_SSE4|HWY_AVX3_DL|HWY_AVX3_ZEN4|HWY_AVX3_SPR|HWY_AVX10_2)")
# Neither option changes a result; both let loops with roots and selections vectorise.
set(kernel_options -fno-math-errno -fno-trapping-math)
if(NOT APR_SANITIZE)
    list(APPEND kernel_options -O3)
endif()
set_source_files_properties(${kernels} TARGET_DIRECTORY apr_engine PROPERTIES
    COMPILE_DEFINITIONS "HWY_DISABLED_TARGETS=${skipped_targets}"
    COMPILE_OPTIONS "${kernel_options}")
