foreach(layer base compute formats tuning jobs api)
    add_subdirectory(${layer})
endforeach()
