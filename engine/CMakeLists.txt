find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(TBB REQUIRED)

add_library(apr_engine STATIC)
target_include_directories(apr_engine PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_compile_features(apr_engine PUBLIC cxx_std_20)
target_link_libraries(apr_engine PUBLIC fmt::fmt nlohmann_json::nlohmann_json TBB::tbb)

foreach(folder core files method pipeline cpu statistics settings resident thresholds preview sample hdf5 readers
               aprfile verify export jobs cuda)
    add_subdirectory(${folder})
endforeach()
