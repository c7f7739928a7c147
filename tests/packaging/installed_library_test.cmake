# Installs the project, moves it, builds the example against it, and has the installed apr read what that writes.
cmake_minimum_required(VERSION 3.28)

function(run)
    execute_process(COMMAND ${ARGN} WORKING_DIRECTORY ${WORK} OUTPUT_VARIABLE output ECHO_OUTPUT_VARIABLE
        COMMAND_ERROR_IS_FATAL ANY)
    return(PROPAGATE output)
endfunction()

file(REMOVE_RECURSE ${WORK})
file(MAKE_DIRECTORY ${WORK})
foreach(component command-line development)
    run(${CMAKE_COMMAND} --install ${PROJECT_BUILD} --component ${component} --prefix ${WORK}/installed)
endforeach()
file(RENAME ${WORK}/installed ${WORK}/moved)

set(ENV{LDFLAGS} "$ENV{LDFLAGS} ${LINK_FLAGS}")
run(${CMAKE_COMMAND} -S ${EXAMPLE} -B example -G ${GENERATOR} -DCMAKE_CXX_COMPILER=${COMPILER} -DCMAKE_CXX_SCAN_FOR_MODULES=OFF
    -DAprStudio_ROOT=${WORK}/moved)
run(${CMAKE_COMMAND} --build example)
run(example/convert_buffer)

run(moved/bin/apr info buffer.apr --stats --json)
string(JSON planes GET "${output}" shape_tczyx 2)
string(JSON darkest GET "${output}" channels 0 min)
string(JSON brightest GET "${output}" channels 0 max)
if(NOT (planes EQUAL 64 AND darkest EQUAL 100 AND brightest EQUAL 5000))
    message(FATAL_ERROR "buffer.apr does not hold the example's image")
endif()
file(REMOVE_RECURSE ${WORK})
