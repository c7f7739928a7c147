# A program that links a sanitized library needs the sanitizer's runtime too.
if(APR_SANITIZE)
    set(link_flags -fsanitize=${APR_SANITIZE})
endif()
add_test(NAME installed_library_test
    COMMAND ${CMAKE_COMMAND} -DPROJECT_BUILD=${PROJECT_BINARY_DIR} -DEXAMPLE=${PROJECT_SOURCE_DIR}/docs/example
        -DWORK=${CMAKE_CURRENT_BINARY_DIR}/work -DGENERATOR=${CMAKE_GENERATOR} -DCOMPILER=${CMAKE_CXX_COMPILER}
        -DLINK_FLAGS=${link_flags} -P ${CMAKE_CURRENT_SOURCE_DIR}/installed_library_test.cmake)
