find_package(HDF5 REQUIRED COMPONENTS C)
find_library(BLOSC_LIBRARY blosc REQUIRED)

target_sources(apr_engine PRIVATE blosc_filter.cpp handle.cpp objects.cpp write_driver.cpp)
target_include_directories(apr_engine SYSTEM PRIVATE ${HDF5_C_INCLUDE_DIRS})
target_link_libraries(apr_engine PRIVATE ${HDF5_C_LIBRARIES} ${BLOSC_LIBRARY})
