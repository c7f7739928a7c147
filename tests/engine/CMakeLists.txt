foreach(folder core files pipeline statistics settings thresholds preview sample hdf5 readers aprfile
               verify export jobs)
    add_subdirectory(${folder})
endforeach()
