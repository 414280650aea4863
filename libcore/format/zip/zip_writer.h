// Writes zips. New files are not compressed, which MediaPipe requires, and have a fixed date, so that the same files
// give the same bytes. Every call throws Error.
#pragma once

#include <string>
#include <vector>

#include "base/bytes.h"
#include "io/output_file.h"

namespace circlet {

struct ZipMember {
  std::string name;
  std::vector<Bytes> pieces;  // its content, end to end
};

// A model's appended zip without some files and with others, which take the place of any of their name. No bytes are a
// zip without files.
Bytes edit_zip(const Bytes& zip, const std::vector<std::string>& removed, const std::vector<ZipMember>& added);

// Streams at least one member into an empty file, without committing.
void write_zip(const std::vector<ZipMember>& members, const OutputFile& file);

}  // namespace circlet
