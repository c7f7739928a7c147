# Those in installed/ need the wheel and its neighbours; .ci/run runs them.
add_test(NAME python_test COMMAND Python::Interpreter -m pytest ${CMAKE_CURRENT_SOURCE_DIR}
    --ignore ${CMAKE_CURRENT_SOURCE_DIR}/installed)
set_tests_properties(python_test PROPERTIES TIMEOUT ${test_timeout} ENVIRONMENT_MODIFICATION
    "PYTHONPATH=set:${PROJECT_BINARY_DIR}/python;PATH=path_list_prepend:${PROJECT_BINARY_DIR}/bin")
