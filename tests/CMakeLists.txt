find_package(Qt6 REQUIRED COMPONENTS Test)

add_subdirectory(support)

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
    target_link_libraries(${name} PRIVATE apr_test_support Qt6::Test ${ARGN})
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES TIMEOUT ${test_timeout})
endfunction()

add_subdirectory(engine)
add_subdirectory(app)
if(APR_GUI)
    add_subdirectory(gui)
endif()
add_subdirectory(packaging)
add_subdirectory(benchmarks)
