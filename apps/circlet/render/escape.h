// Any bytes as text in a markup language. What a terminal cannot show becomes "\x1b" here too.
#pragma once

#include <string>
#include <string_view>

#include "render/json.h"

namespace circlet::app {

// For HTML and SVG: between tags, or in a quoted attribute.
std::string xml_text(std::string_view text);

// For a quoted label in Graphviz's DOT.
std::string dot_text(std::string_view text);

// The same value, in a form that cannot end the <script> element that holds it.
std::string script_text(const Json& json);

// A quoted CSV field. An apostrophe goes before text that a spreadsheet would take for a formula.
std::string csv_text(std::string_view text);

// For a data: URI.
std::string base64_text(std::string_view bytes);

// One word of a shell's command line, quoted if it has to be. Its bytes stay as they are.
std::string shell_word(const std::string& word);

// For the path of a URI. Slashes stay.
std::string uri_text(std::string_view path);

}  // namespace circlet::app
