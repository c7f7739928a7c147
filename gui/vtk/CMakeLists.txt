set(modules FiltersSources GUISupportQt RenderingOpenGL2 RenderingVolumeOpenGL2)
find_package(VTK REQUIRED COMPONENTS ${modules})
list(TRANSFORM modules PREPEND VTK::)

# The only sources that include VTK.
add_library(apr_gui_vtk STATIC opengl.cpp slice_canvas.cpp volume_canvas.cpp)
target_compile_options(apr_gui_vtk PRIVATE -O1)
target_link_libraries(apr_gui_vtk PRIVATE apr_gui_models Qt6::OpenGLWidgets ${modules})
vtk_module_autoinit(TARGETS apr_gui_vtk MODULES ${modules})
