// Run by the man-pages build target.
#include <cstdio>
#include <exception>
#include <span>

#include "cli/man_pages.h"
#include "commands/commands.h"
#include "io/output_file.h"

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::fputs("usage: write_man_pages FOLDER\n", stderr);
    return 2;
  }
  for (const auto& page : circlet::app::man_pages(circlet::app::all_commands())) {
    circlet::OutputFile file(std::string(argv[1]) + "/" + page.file_name);
    file.append(std::as_bytes(std::span(page.text)));
    file.commit();
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "write_man_pages: %s\n", error.what());
  return 1;
}
