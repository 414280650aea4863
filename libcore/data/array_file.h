#pragma once

#include <string>

#include "data/array.h"

namespace circlet {

struct ArrayFile {
  Array array;
  // The file has no header: `array` is a row of bytes, for the caller to give a type and a shape.
  bool is_raw = false;
};

// Opens a .npy, IDX or raw file, gzipped or not, told apart by content. Throws Error at one that is damaged or plainly
// something else. `raw_type` is what a raw file would hold.
ArrayFile open_array_file(const std::string& path, TensorType raw_type);

}  // namespace circlet
