file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(circlet_c SHARED ${sources})
add_library(circlet::c ALIAS circlet_c)
set_target_properties(circlet_c PROPERTIES SOVERSION 0 EXPORT_NAME c
                                           LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_include_directories(circlet_c PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                            $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_definitions(circlet_c PRIVATE CIRCLET_VERSION="${PROJECT_VERSION}")
target_link_libraries(circlet_c PRIVATE circlet_app)
target_link_options(circlet_c PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
circlet_group_by_folder(circlet_c)

if(BUILD_TESTING)
  circlet_add_tests(c_api_tests circlet_c Threads::Threads)
endif()
