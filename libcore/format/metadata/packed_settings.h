// The settings that Ultralytics packs into a model's zip: JSON, or a Python dict as text, with the classes in `names`.
#pragma once

#include <string>
#include <vector>

#include "format/zip/zip_writer.h"

namespace circlet {

struct PackedSettings {
  std::string file;
  std::vector<std::string> class_names;
  std::string before_names, after_names;  // the rest of the text
  bool is_json = false;
  bool is_numbered = false;  // a dict from numbers to names, and not a list
};

// Those of the zip's files that are such settings. Damage is skipped.
std::vector<PackedSettings> find_packed_settings(const Bytes& zip);

// The file with other classes, and all else as it was.
ZipMember with_class_names(const PackedSettings& settings, const std::vector<std::string>& names);

}  // namespace circlet
