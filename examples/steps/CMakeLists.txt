cmake_minimum_required(VERSION 3.25)
project(steps LANGUAGES C CXX)  # the package also describes the C++ library

find_package(circlet 0.1 REQUIRED)

add_executable(steps steps.c)
target_link_libraries(steps PRIVATE circlet::c)
