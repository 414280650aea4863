find_package(hwy REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
add_library(circlet_kernels STATIC ${sources})
target_include_directories(circlet_kernels PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> PRIVATE src)
# Each kernel is compiled once a target. These add build time, and no machine that the others do not serve.
set(disabled_targets "HWY_SSSE3|HWY_SSE4|HWY_AVX3_DL|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128")
if(hwy_VERSION VERSION_GREATER 1.0.3)
  # Later versions keep adding flavours of AVX-512, in the bits below HWY_AVX3.
  string(APPEND disabled_targets "|(HWY_AVX3-1)")
endif()
target_compile_definitions(circlet_kernels PRIVATE "HWY_DISABLED_TARGETS=(${disabled_targets})")
target_compile_options(circlet_kernels PRIVATE -ffp-contract=off -fno-math-errno $<$<CONFIG:Release>:-O2>)
target_link_libraries(circlet_kernels PRIVATE hwy::hwy Threads::Threads ${CMAKE_DL_LIBS})

if(NOT CIRCLET_KERNELS_ONLY)
  add_subdirectory(bench)
endif()

if(BUILD_TESTING)
  circlet_add_tests(kernel_tests circlet_kernels hwy::hwy)
endif()
