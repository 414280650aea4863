// The man pages, and the tables in docs/ that come from declarations in the code.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace circlet::app {

struct GeneratedPage {
  std::string path;
  std::string text;
};

// What each such file of the source tree should hold.
std::vector<GeneratedPage> generated_docs(const std::string& source_folder);

// Replaces what lies between the lines "<!-- begin generated: NAME -->" and "<!-- end generated: NAME -->".
// Throws if they are missing.
GeneratedPage with_section(GeneratedPage page, std::string_view name, std::string_view section);

}  // namespace circlet::app
