find_package(ZLIB REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/libcore/tests/")
add_library(circlet_core STATIC ${sources})
target_include_directories(circlet_core PUBLIC .)
target_link_libraries(circlet_core PUBLIC circlet_kernels fmt::fmt PRIVATE ZLIB::ZLIB Threads::Threads)

if(BUILD_TESTING)
  circlet_add_tests(core_tests circlet_core)
endif()
