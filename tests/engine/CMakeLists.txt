foreach(layer base compute formats tuning jobs)
    add_subdirectory(${layer})
endforeach()
