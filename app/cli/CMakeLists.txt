find_package(CLI11 REQUIRED)
find_package(indicators REQUIRED)

# What the commands do apart from parsing and printing. The Python package takes its options from here too.
add_library(apr_requests STATIC
    advice.cpp
    convert_request.cpp
    image_json.cpp
    job_options.cpp
    option_values.cpp
    shared_options.cpp
    verify_request.cpp
)
target_link_libraries(apr_requests PUBLIC apr_engine)

add_executable(apr
    command_line.cpp
    convert_command.cpp
    info_command.cpp
    job_report.cpp
    main.cpp
    reconstruct_command.cpp
    sample_command.cpp
    terminal.cpp
    verify_command.cpp
    watch_command.cpp
)
target_link_libraries(apr PRIVATE apr_requests apr_cuda CLI11::CLI11 indicators::indicators)
# The parser is slow to optimise and runs once. Not -O0: the linker would take its templates for the engine too.
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS -O1)
