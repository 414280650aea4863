// An input is a file for `input`: .npy, IDX, text or raw, gzipped or not.
#include "data/files/array_file.h"
#include "harness.h"

namespace circlet::fuzz {

void read_input(const Bytes& input) {
  const std::string path = as_file(input);
  for (const TensorType type : {TensorType::Float32, TensorType::UInt8}) {
    attempt([&] { read_ends(open_array_file(path, {.type = type, .shape = {1, 4}}, ArrayUse::Input).array); });
  }
}

}  // namespace circlet::fuzz
