# apr_add_command_test(name_test) is a suite that runs the real apr through apr_process.h.
function(apr_add_command_test name)
    apr_add_test(${name} apr_job_test_support)
    target_compile_definitions(${name} PRIVATE APR_PROGRAM="$<TARGET_FILE:apr>")
    add_dependencies(${name} apr)
endfunction()

apr_add_command_test(convert_command_test)
apr_add_command_test(info_command_test)
target_link_libraries(info_command_test PRIVATE apr_reader_examples)
apr_add_command_test(nothing_lost_test)
apr_add_command_test(slurm_test)

add_library(plain_file_system MODULE plain_file_system.cpp)
target_compile_options(plain_file_system PRIVATE -fno-sanitize=all -Wno-shadow)
target_compile_definitions(nothing_lost_test PRIVATE PLAIN_FILE_SYSTEM="$<TARGET_FILE:plain_file_system>")
add_dependencies(nothing_lost_test plain_file_system)
