cmake_minimum_required(VERSION 3.28)
project(AprStudio VERSION 1.0.0 LANGUAGES C CXX)

if(NOT DEFINED APR_CUDA)
    include(CheckLanguage)
    check_language(CUDA)
    if(CMAKE_CUDA_COMPILER)
        set(has_cuda_compiler ON)
    endif()
endif()
option(APR_CUDA "Build the CUDA backend (on if there is a CUDA compiler)" ${has_cuda_compiler})
option(APR_GUI "Build the window (needs Qt and VTK)" ON)
option(APR_TESTS "Build the tests and benchmarks (needs Qt Test)" ON)
set(APR_SANITIZE "" CACHE STRING "Sanitizers for host code, such as address,undefined or thread")

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

if(APR_CUDA)
    # Pascal to Blackwell; code for a major version runs on all its cards, and the last one's PTX on later ones.
    set(CMAKE_CUDA_ARCHITECTURES 60-real 70-real 80-real 90-real 100-real 120 CACHE STRING "Cards to build for")
    enable_language(CUDA)
    # For the Python module. The environment's CXXFLAGS say the same for all other code.
    string(APPEND CMAKE_CUDA_FLAGS " -Xcompiler=-fPIC")
endif()

# Contraction would fuse multiplies and adds differently on each instruction set.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow;-ffp-contract=off>")
# Full optimisation pays only in the voxel loops, whose folders ask for it.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
if(APR_SANITIZE)
    add_compile_options(
        "$<$<COMPILE_LANGUAGE:CXX>:-fsanitize=${APR_SANITIZE};-fno-sanitize-recover=all;-O1;-g1>")
    add_link_options(-fsanitize=${APR_SANITIZE})
endif()

add_subdirectory(engine)
if(APR_GUI)
    add_subdirectory(gui)
endif()
# Only after the engine and the window, whose layers must not find each other's headers through it.
include_directories(${PROJECT_SOURCE_DIR})
add_subdirectory(app)
add_subdirectory(packaging)
if(APR_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
