cmake_minimum_required(VERSION 3.28)
project(ConvertBuffer LANGUAGES CXX)

find_package(AprStudio 1.1 REQUIRED)
add_executable(convert_buffer convert_buffer.cpp)
target_link_libraries(convert_buffer PRIVATE AprStudio::engine)
