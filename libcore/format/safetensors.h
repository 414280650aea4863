// Hugging Face's .safetensors files: a JSON header that names arrays, and then their bytes.
#pragma once

#include <map>
#include <string>

#include "base/bytes.h"
#include "base/shape.h"

namespace circlet {

struct Safetensors {
  struct Array {
    Shape shape;
    std::vector<float> values;
  };
  std::map<std::string, Array> arrays;
  std::map<std::string, std::string> metadata;
};

// Reads F32, F16 and BF16, and keeps no view of the file. Throws at damage and at any other type; messages name `path`.
Safetensors parse_safetensors(const Bytes& file, const std::string& path);

// As F32. All texts are valid UTF-8.
Bytes encode_safetensors(const Safetensors& content);

}  // namespace circlet
