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
