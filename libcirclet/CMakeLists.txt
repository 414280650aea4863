file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
add_library(circlet_api STATIC ${sources})
add_library(circlet::circlet ALIAS circlet_api)
set_target_properties(circlet_api PROPERTIES OUTPUT_NAME circlet EXPORT_NAME circlet)
target_sources(circlet_api PUBLIC FILE_SET HEADERS BASE_DIRS include FILES include/circlet/circlet.h)
target_compile_features(circlet_api PUBLIC cxx_std_20)
target_compile_definitions(circlet_api PRIVATE CIRCLET_VERSION="${PROJECT_VERSION}")
target_link_libraries(circlet_api PRIVATE circlet_core)
circlet_group_by_folder(circlet_api)

# Here for the compiler's warnings and clang-tidy. scripts/check-package.sh builds it against the installed package.
add_executable(fine_tune EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/examples/fine_tune/fine_tune.cpp)
target_link_libraries(fine_tune PRIVATE circlet::circlet)

if(BUILD_TESTING)
  circlet_add_tests(api_tests circlet::circlet)
endif()
