# apr_add_layer(name libraries...) makes the current folder the library apr_<name>, from all its sources.
# Its include folder holds a link to this layer alone, so a layer finds only the headers of those that it links.
function(apr_add_layer name)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
    add_library(apr_${name} STATIC ${sources})
    apr_expose_headers(${name})
    target_link_libraries(apr_${name} PUBLIC ${ARGN})
    set(headers <algorithm> <chrono> <cmath> <filesystem> <functional> <map> <memory> <mutex> <optional> <ranges>
        <span> <stop_token> <variant> <vector> <fmt/format.h>)
    target_precompile_headers(apr_${name} PRIVATE ${headers})
    # GCC never writes the same precompiled header twice, so ccache goes by this to share objects between builds.
    file(CONFIGURE OUTPUT CMakeFiles/apr_${name}.dir/cmake_pch.hxx.gch.sum
        CONTENT "${CMAKE_CXX_COMPILER_VERSION} ${fmt_VERSION} ${headers}\n")
endfunction()

function(apr_expose_headers name)
    set(root ${PROJECT_BINARY_DIR}/layers/${name})
    file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
    cmake_path(GET folder PARENT_PATH parent)
    file(MAKE_DIRECTORY ${root}/${parent})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${root}/${folder} SYMBOLIC)
    target_include_directories(apr_${name} PUBLIC $<BUILD_INTERFACE:${root}>)
endfunction()

# For loops over voxels. No option changes a result; the last two let loops with roots and selections vectorise.
function(apr_optimise_fully)
    set(options -fno-math-errno -fno-trapping-math)
    if(NOT APR_SANITIZE)
        list(APPEND options -O3)
    endif()
    set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS "${options}" SKIP_PRECOMPILE_HEADERS ON)
endfunction()

# For JSON, which is slow to optimise and runs once. Not -O0: the linker would take its templates for other files.
function(apr_optimise_little)
    set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS -O1 SKIP_PRECOMPILE_HEADERS ON)
endfunction()

find_package(fmt REQUIRED)
find_package(HDF5 REQUIRED COMPONENTS C)
find_package(hwy REQUIRED)
find_package(jsoncpp REQUIRED)
find_package(libdeflate REQUIRED)
find_package(liblzf REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenJPEG REQUIRED)
find_package(PNG REQUIRED)
find_package(pugixml REQUIRED)
find_package(TBB REQUIRED)
find_package(TIFF REQUIRED)
find_package(ZLIB REQUIRED)
find_package(zstd REQUIRED)
find_library(BLOSC_LIBRARY blosc REQUIRED)
find_library(ISAL_LIBRARY isal REQUIRED)
find_library(JPEGXR_LIBRARY jpegxr REQUIRED)
find_library(JXRGLUE_LIBRARY jxrglue REQUIRED)
find_path(JXRLIB_INCLUDE_DIR JXRGlue.h PATH_SUFFIXES jxrlib REQUIRED)
find_library(LZ4_LIBRARY lz4 REQUIRED)
find_library(ZIP_LIBRARY zip REQUIRED)

foreach(layer base compute cuda formats tuning jobs api)
    add_subdirectory(${layer})
endforeach()
