// Run by the generated-docs build target.
#include <cstdio>
#include <exception>
#include <span>

#include "docs/generated_docs.h"
#include "io/output_file.h"

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::fputs("usage: write_docs SOURCE_FOLDER\n", stderr);
    return 2;
  }
  for (const auto& page : circlet::app::generated_docs(argv[1])) {
    circlet::OutputFile file(page.path);
    file.append(std::as_bytes(std::span(page.text)));
    file.commit();
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "write_docs: %s\n", error.what());
  return 1;
}
