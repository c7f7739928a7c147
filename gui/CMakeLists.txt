find_package(Qt6 REQUIRED COMPONENTS Core Widgets Svg OpenGLWidgets)

# apr_add_gui_layer(name headers...) makes the current folder the library apr_<name>, and precompiles the headers.
# As in the engine, a layer finds only the headers of those that it links.
function(apr_add_gui_layer name)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
    add_library(apr_${name} STATIC ${sources})
    apr_expose_headers(${name})
    # moc depends on the list of sources, or it would miss a new file.
    set(list ${CMAKE_CURRENT_BINARY_DIR}/sources.txt)
    file(CONFIGURE OUTPUT ${list} CONTENT "${sources}")
    set_target_properties(apr_${name} PROPERTIES AUTOMOC ON AUTOGEN_ORIGIN_DEPENDS OFF AUTOGEN_TARGET_DEPENDS ${list})
    target_compile_options(apr_${name} PRIVATE -O1)
    # oneTBB has a function named emit.
    target_compile_definitions(apr_${name} PUBLIC QT_NO_EMIT)
    target_precompile_headers(apr_${name} PRIVATE
        <QTimer> <condition_variable> <filesystem> <functional> <memory> <thread> <vector> ${ARGN})
endfunction()

foreach(layer models widgets views window)
    add_subdirectory(${layer})
endforeach()
