// Man pages, written from the commands' declarations.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/command.h"

namespace circlet::app {

struct ManPage {
  std::string file_name;
  std::string text;
};

// circlet.1, and a page for each command.
std::vector<ManPage> man_pages(std::span<const Command> commands);

}  // namespace circlet::app
