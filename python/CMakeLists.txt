find_package(Python 3.12 REQUIRED COMPONENTS Interpreter Development.Module Development.SABIModule GLOBAL)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
    OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(python_module STABLE_ABI NB_SUPPRESS_WARNINGS
    bindings/commands.cpp bindings/exceptions.cpp bindings/image.cpp bindings/keywords.cpp bindings/module.cpp)
target_compile_options(nanobind-static-abi3 PRIVATE -w)
target_link_libraries(python_module PRIVATE apr_requests)
# Nothing of the engine, or of CUDA's runtime, may meet a namesake in another module.
target_link_options(python_module PRIVATE LINKER:--exclude-libs,ALL)

# With build/python on PYTHONPATH, the package runs without being installed.
set(package ${CMAKE_CURRENT_BINARY_DIR}/apr_studio)
set_target_properties(python_module PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package}
    INSTALL_RPATH_USE_LINK_PATH ON)
file(MAKE_DIRECTORY ${package})
file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/apr_studio apr_studio/*.py)
foreach(file ${files})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/apr_studio/${file} ${package}/${file} SYMBOLIC)
endforeach()

install(TARGETS python_module LIBRARY DESTINATION apr_studio COMPONENT python EXCLUDE_FROM_ALL)
