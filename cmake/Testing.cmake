find_package(Catch2 REQUIRED)
include(Catch)

# Catch2 2 has no library of its own, and its headers differ from those of version 3: tests include "catch.h".
if(Catch2_VERSION VERSION_LESS 3)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/catch/catch.h CONTENT "#include <catch2/catch.hpp>\n")
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/catch/main.cpp CONTENT "#define CATCH_CONFIG_MAIN\n#include \"catch.h\"\n")
  add_library(circlet_catch STATIC ${PROJECT_BINARY_DIR}/catch/main.cpp)
  target_compile_options(circlet_catch PRIVATE -O0)
  target_include_directories(circlet_catch SYSTEM PUBLIC ${PROJECT_BINARY_DIR}/catch)
  target_link_libraries(circlet_catch PUBLIC Catch2::Catch2)
else()
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/catch/catch.h
       CONTENT "#include <catch2/catch_all.hpp>\nusing Catch::Approx;\n")
  add_library(circlet_catch INTERFACE)
  target_include_directories(circlet_catch SYSTEM INTERFACE ${PROJECT_BINARY_DIR}/catch)
  target_link_libraries(circlet_catch INTERFACE Catch2::Catch2WithMain)
endif()

function(circlet_add_test_program name sources)
  add_executable(${name} ${sources})
  target_include_directories(${name} PRIVATE tests)
  target_compile_definitions(${name} PRIVATE CIRCLET_TESTDATA="${PROJECT_SOURCE_DIR}/testdata")
  # Optimizing Catch2's macros costs more time than the tests take to run.
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE circlet_catch ${ARGN})
  catch_discover_tests(${name})
endfunction()

# Builds the sources under the calling directory's tests/ into one program, but for those named *_alone.cpp.
function(circlet_add_tests name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS tests/*.cpp)
  list(FILTER sources EXCLUDE REGEX "_alone\\.cpp$")
  circlet_add_test_program(${name} "${sources}" ${ARGN})
  circlet_group_by_folder(${name})
endfunction()
