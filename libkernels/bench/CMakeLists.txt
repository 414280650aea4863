add_executable(kernel_bench EXCLUDE_FROM_ALL main.cpp peak.cpp)
target_include_directories(kernel_bench PRIVATE . ../src)
target_compile_definitions(kernel_bench PRIVATE $<TARGET_PROPERTY:circlet_kernels,COMPILE_DEFINITIONS>)
target_link_libraries(kernel_bench PRIVATE circlet_kernels hwy::hwy fmt::fmt)
