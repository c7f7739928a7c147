find_package(Qt6 REQUIRED COMPONENTS Test)

# oneTBB has a function named emit.
add_compile_definitions(QT_NO_EMIT)

# A suite whose libraries define other macros compiles the headers itself.
set(CMAKE_PCH_WARN_INVALID OFF)

add_subdirectory(support)
set(precompiled_for_tests apr_job_test_support)

set(test_timeout 600)
# Sanitizers make the voxel loops some thirty times as slow.
if(APR_SANITIZE)
    set(test_timeout 3600)
endif()

# apr_add_test(name_test [libraries...]) builds name_test.cpp as one Qt Test suite.
function(apr_add_test name)
    add_executable(${name} ${name}.cpp)
    set_target_properties(${name} PROPERTIES AUTOMOC ON RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
    target_compile_options(${name} PRIVATE -O1)
    if(precompiled_for_tests)
        target_precompile_headers(${name} REUSE_FROM ${precompiled_for_tests})
    endif()
    target_link_libraries(${name} PRIVATE apr_test_support Qt6::Test ${ARGN})
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES TIMEOUT ${test_timeout})
endfunction()

add_subdirectory(engine)
add_subdirectory(app)
if(APR_GUI)
    add_subdirectory(gui)
endif()
# Python cannot load a sanitized module.
if(APR_PYTHON AND NOT APR_SANITIZE)
    add_subdirectory(python)
endif()
add_subdirectory(packaging)
add_subdirectory(benchmarks)
