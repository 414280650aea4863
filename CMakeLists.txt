cmake_minimum_required(VERSION 3.25)
project(circlet VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Inspect, validate, plan, train and export .circle and .tflite models")

option(CIRCLET_WERROR "Treat compiler warnings as errors" OFF)
option(CIRCLET_FUZZ "Build the libFuzzer targets; needs Clang" OFF)
option(CIRCLET_KERNELS_ONLY "Build only libkernels, which needs few libraries, as when cross-compiling" OFF)
option(BUILD_TESTING "Build the tests" ON)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
# So that the libraries can go into a shared one. Hidden symbols keep their calls as direct as in a program.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

# Designated initializers leave fields at their defaults on purpose, and indexes are signed.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -Wno-sign-compare
                    $<$<BOOL:${CIRCLET_WERROR}>:-Werror>)

# Installed programs keep finding libraries outside the system's folders, such as a conda environment's. OpenBLAS is
# looked for there too.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

include(GNUInstallDirs)
include(cmake/Unity.cmake)
find_package(Threads REQUIRED)

if(BUILD_TESTING)
  enable_testing()
  include(cmake/Testing.cmake)
endif()

add_custom_target(generated-headers)
add_subdirectory(libkernels)
if(CIRCLET_KERNELS_ONLY)
  return()
endif()

find_package(fmt REQUIRED)
if(fmt_VERSION VERSION_GREATER_EQUAL 12.2)
  add_compile_definitions(FMT_DEPRECATED_HEAVY_CORE)  # keeps fmt::format in <fmt/core.h>
endif()
add_subdirectory(libcore)
add_subdirectory(libcirclet)
add_subdirectory(apps)

include(cmake/Install.cmake)
include(cmake/Package.cmake)
