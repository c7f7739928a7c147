find_package(CLI11 REQUIRED)
find_package(indicators REQUIRED)

add_executable(apr
    command_line.cpp
    convert_command.cpp
    info_command.cpp
    job_options.cpp
    job_report.cpp
    main.cpp
    option_values.cpp
    reconstruct_command.cpp
    sample_command.cpp
    shared_options.cpp
    terminal.cpp
    verify_command.cpp
    watch_command.cpp
)
target_link_libraries(apr PRIVATE apr_engine apr_cuda CLI11::CLI11 indicators::indicators)
# The parser is slow to optimise and runs once. Not -O0: the linker would take its templates for the engine too.
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS -O1)
