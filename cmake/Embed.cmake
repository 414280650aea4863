# Compiles text files into a target. For page.css, "embedded/page_css.h" defines circlet::embedded::page_css.
function(circlet_embed_text target)
  foreach(path IN LISTS ARGN)
    cmake_path(GET path FILENAME name)
    string(MAKE_C_IDENTIFIER ${name} identifier)
    file(READ ${path} text)
    file(CONFIGURE OUTPUT embedded/${identifier}.h @ONLY CONTENT [[
#pragma once
namespace circlet::embedded {
inline constexpr const char* @identifier@ = R"embedded(@text@)embedded";
}
]])
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  target_include_directories(${target} SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

# Likewise one text of this name from all the files, each followed by a form feed.
function(circlet_embed_joined target name)
  string(ASCII 12 form_feed)
  set(joined "")
  foreach(path IN LISTS ARGN)
    file(READ ${path} text)
    string(APPEND joined "${text}${form_feed}")
  endforeach()
  file(CONFIGURE OUTPUT ${name} @ONLY CONTENT "@joined@")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  circlet_embed_text(${target} ${CMAKE_CURRENT_BINARY_DIR}/${name})
endfunction()
