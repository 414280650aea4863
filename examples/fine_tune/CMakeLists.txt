cmake_minimum_required(VERSION 3.25)
project(fine_tune LANGUAGES CXX)

find_package(circlet 0.1 REQUIRED)

add_executable(fine_tune fine_tune.cpp)
target_link_libraries(fine_tune PRIVATE circlet::circlet)
