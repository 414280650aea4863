// An input is what follows a model in its file.
#include "format/zip/appended_zip.h"
#include "format/zip/zip_files.h"
#include "format/zip/zip_writer.h"
#include "harness.h"

namespace circlet::fuzz {

void read_input(const Bytes& input) {
  const Bytes zip = find_zip(input).bytes;
  if (zip.empty()) return;
  std::vector<std::string> names;
  for (const ZipListing::File& file : list_zip(zip).files) names.push_back(file.name);
  read_zip_lines(zip, names, 1 << 16);
  attempt([&] { append_zip(zip, 1000, [](std::span<const std::byte>) {}); });
  names.resize(names.size() / 2);
  list_zip(edit_zip(zip, names, {{"added.txt", {input}}}));
}

}  // namespace circlet::fuzz
