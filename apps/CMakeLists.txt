find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(pugixml REQUIRED)
find_package(spdlog REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(libutf8proc REQUIRED IMPORTED_TARGET libutf8proc)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS circlet/*.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(circlet_app STATIC ${sources})
target_include_directories(circlet_app PUBLIC circlet)
target_include_directories(circlet_app SYSTEM PRIVATE ${protozero_headers})
target_link_libraries(circlet_app PUBLIC circlet_core PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json spdlog::spdlog
                                                              tomlplusplus::tomlplusplus pugixml::pugixml
                                                              PkgConfig::libutf8proc)
set_source_files_properties(circlet/program.cpp circlet/commands/validate/verdict_sarif.cpp
                            PROPERTIES COMPILE_DEFINITIONS CIRCLET_VERSION="${PROJECT_VERSION}")
# CLI11 runs for microseconds, and optimizing it would double its compile time.
set_source_files_properties(circlet/cli/parser.cpp PROPERTIES COMPILE_OPTIONS -O0)

circlet_group_by_folder(circlet_app)

include(${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
file(GLOB_RECURSE web_files CONFIGURE_DEPENDS circlet/*.css circlet/*.js)
circlet_embed_text(circlet_app ${web_files})

add_executable(circlet circlet/main.cpp)
target_link_libraries(circlet PRIVATE circlet_app)

add_subdirectory(c_api)
add_subdirectory(mpi)

add_executable(write_docs EXCLUDE_FROM_ALL write_docs.cpp)
target_link_libraries(write_docs PRIVATE circlet_app)
add_custom_target(generated-docs COMMAND write_docs ${PROJECT_SOURCE_DIR} COMMENT "Writing the generated docs")

if(BUILD_TESTING)
  find_package(ZLIB REQUIRED)
  circlet_add_tests(app_tests circlet_app nlohmann_json::nlohmann_json pugixml::pugixml ZLIB::ZLIB)
  target_include_directories(app_tests SYSTEM PRIVATE ${protozero_headers})
  target_compile_definitions(app_tests PRIVATE CIRCLET_SOURCE="${PROJECT_SOURCE_DIR}"
                                               CIRCLET_PROGRAM="$<TARGET_FILE:circlet>")
  add_dependencies(app_tests circlet)
  if(TARGET circlet-mpi)
    add_dependencies(app_tests circlet-mpi)
    target_compile_definitions(app_tests PRIVATE CIRCLET_HAS_MPI)
  endif()
endif()
