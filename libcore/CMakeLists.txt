find_package(FlatBuffers REQUIRED)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(libzip REQUIRED IMPORTED_TARGET libzip)
pkg_check_modules(libexif REQUIRED IMPORTED_TARGET libexif)
pkg_check_modules(libutf8proc REQUIRED IMPORTED_TARGET libutf8proc)
pkg_check_modules(kissfft-float REQUIRED IMPORTED_TARGET kissfft-float)
# Only their headers: they are loaded when a file needs them.
pkg_check_modules(rare_codecs REQUIRED libwebpdemux libtiff-4>=4.5 sndfile>=1.1 soxr libpcre2-8>=10.40 sentencepiece)
find_package(GIF 5.1 REQUIRED)
find_library(libcsv csv REQUIRED)
find_path(stb_headers stb_image_resize.h PATH_SUFFIXES stb REQUIRED)
find_package(Iconv REQUIRED)  # part of glibc, but a library of its own under conda
find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(pugixml REQUIRED)
# Programs take the archives of yaml-cpp and FlatBuffers, since every shared library adds to the start of every command.
# Debian's archives cannot go into a shared library.
set(into_program $<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>)
find_library(libyaml_cpp NAMES libyaml-cpp.a yaml-cpp REQUIRED)
find_library(libyaml_cpp_shared yaml-cpp REQUIRED)
find_path(yaml_cpp_headers yaml-cpp/yaml.h REQUIRED)
find_path(protozero_headers protozero/pbf_reader.hpp REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/libcore/(tests|fuzz|bench)/")
add_library(circlet_core STATIC ${sources})
target_include_directories(circlet_core PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/.>)
target_include_directories(circlet_core SYSTEM PRIVATE ${stb_headers} ${rare_codecs_INCLUDE_DIRS} ${GIF_INCLUDE_DIRS}
                                                       ${kissfft-float_INCLUDEDIR} ${yaml_cpp_headers})
target_link_libraries(circlet_core PUBLIC circlet_kernels fmt::fmt
                      PRIVATE ZLIB::ZLIB PkgConfig::libzip PkgConfig::libexif ${libcsv} JPEG::JPEG PNG::PNG
                              PkgConfig::libutf8proc $<LINK_ONLY:PkgConfig::kissfft-float> ${CMAKE_DL_LIBS}
                              $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> pugixml::pugixml
                              $<IF:${into_program},${libyaml_cpp},${libyaml_cpp_shared}> Threads::Threads
                              Iconv::Iconv)

# Files are read and written by reflection, so only the schema's binary form is compiled in.
file(GLOB schemas CONFIGURE_DEPENDS format/schema/*.fbs)
foreach(root model metadata)
  add_custom_command(OUTPUT ${root}_bfbs_generated.h DEPENDS ${schemas}
                     COMMAND flatbuffers::flatc --cpp --bfbs-gen-embed --no-warnings
                             ${CMAKE_CURRENT_SOURCE_DIR}/format/schema/${root}.fbs)
endforeach()
add_custom_command(OUTPUT bundle_generated.h DEPENDS format/schema/bundle.fbs
                   COMMAND flatbuffers::flatc --cpp --no-warnings ${CMAKE_CURRENT_SOURCE_DIR}/format/schema/bundle.fbs)
add_custom_target(schema-header DEPENDS model_bfbs_generated.h metadata_bfbs_generated.h bundle_generated.h)
add_dependencies(generated-headers schema-header)
add_dependencies(circlet_core schema-header)
target_include_directories(circlet_core PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(circlet_core PRIVATE $<IF:${into_program},flatbuffers::flatbuffers,flatbuffers::flatbuffers_shared>)
target_include_directories(circlet_core SYSTEM PRIVATE ${protozero_headers})

# Its loops convert every training sample, and GCC vectorizes them only at -O3.
set_source_files_properties(model/tensor_type.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)

# That check of UBSan would need the type's description from a library that is only loaded when it is needed.
set_source_files_properties(data/text/tokenizers/sentencepiece_library.cpp
                            PROPERTIES COMPILE_OPTIONS -fno-sanitize=vptr)

# The routines of exported C, as one text with a form feed after each file.
include(${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
file(GLOB portable_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/libkernels/portable/*.c)
circlet_embed_joined(circlet_core portable_routines ${portable_files})
set_source_files_properties(backends/c/routines.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

circlet_group_by_folder(circlet_core)

add_executable(write_large_model EXCLUDE_FROM_ALL bench/large_models.cpp)
target_link_libraries(write_large_model PRIVATE circlet_core)
add_executable(tokenize_texts EXCLUDE_FROM_ALL bench/tokenize_texts.cpp)
target_link_libraries(tokenize_texts PRIVATE circlet_core)

if(CIRCLET_FUZZ)
  target_compile_options(circlet_core PRIVATE -fsanitize=fuzzer-no-link)
  add_executable(fuzz_model fuzz/fuzz_model.cpp fuzz/model_edits.cpp)
  target_link_libraries(fuzz_model PRIVATE circlet_core -fsanitize=fuzzer)
  add_executable(split_seeds fuzz/split_seeds.cpp)
  target_link_libraries(split_seeds PRIVATE circlet_core)
  add_library(fuzz_harness OBJECT fuzz/readers/harness.cpp)
  target_link_libraries(fuzz_harness PUBLIC circlet_core -fsanitize=fuzzer)
  foreach(reader adapter zip metadata bundle checkpoint array npz csv picture sound tokenizer template jsonl)
    add_executable(fuzz_${reader} fuzz/readers/fuzz_${reader}.cpp)
    target_link_libraries(fuzz_${reader} PRIVATE fuzz_harness)
  endforeach()
  target_compile_definitions(fuzz_checkpoint PRIVATE CIRCLET_TESTDATA="${PROJECT_SOURCE_DIR}/testdata")
endif()

if(BUILD_TESTING)
  circlet_add_tests(core_tests circlet_core)
  pkg_check_modules(rare_encoders REQUIRED IMPORTED_TARGET libwebp libtiff-4)
  target_link_libraries(core_tests PRIVATE JPEG::JPEG PNG::PNG PkgConfig::rare_encoders ZLIB::ZLIB)
  circlet_add_test_program(allocation_tests tests/runtime/step_allocation_alone.cpp circlet_core)
endif()
