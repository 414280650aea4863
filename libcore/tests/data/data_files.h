// What the tests of data share.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <numeric>

#include "catch.h"
#include "data/dataset.h"
#include "data/files/npy_header.h"
#include "data/find_classes.h"
#include "settings/flag_spelling.h"

namespace circlet::data_test {

using Floats = std::vector<float>;
using Ports = std::vector<Port>;
using Names = std::vector<std::string>;

// A folder of files that goes with the test.
class Files {
 public:
  Files() { REQUIRE(mkdtemp(folder_.data())); }
  ~Files() { std::filesystem::remove_all(folder_); }

  const std::string& folder() const { return folder_; }
  // Under a new name that starts with `name`.
  std::string add(const std::string& content, const std::string& name = "file") {
    return put(name + std::to_string(count_++), content);
  }
  std::string put(const std::string& name, const std::string& content) const {
    const std::filesystem::path path = folder_ + '/' + name;
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path, std::ios::binary) << content;
    return path;
  }

 private:
  std::string folder_ = std::filesystem::temp_directory_path() / "circlet-data-XXXXXX";
  int count_ = 0;
};

inline Port port(const Shape& shape, TensorType type = TensorType::Float32, const std::string& name = "x") {
  return {.name = name + ":0", .signature_name = name, .type = type, .shape = shape, .shape_signature = shape};
}

inline Floats counting(Index count, float first = 0) {
  Floats values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

inline std::string raw(const Floats& values, TensorType type = TensorType::Float32) {
  std::string bytes(values.size() * bits_per_element(type) / 8, '\0');
  encode(type, values, reinterpret_cast<std::byte*>(bytes.data()));
  return bytes;
}

inline std::string npy(const Shape& shape, const Floats& values, TensorType type = TensorType::Float32) {
  return npy_header(type, shape) + raw(values, type);
}

inline std::string npy(const Shape& shape) { return npy(shape, counting(element_count(shape))); }

inline Floats input(const Dataset& data, Index sample, Index elements, const EpochAugmentation& augmentation = {}) {
  Floats values(elements);
  data.read_input(0, sample, values, augmentation);
  return values;
}

inline std::vector<Index> labels_of(const Dataset& data, Index classes) {
  std::vector<Index> labels;
  Floats row(classes);
  for (Index sample = 0; sample < data.size(); ++sample) {
    data.read_target(0, sample, row);
    labels.push_back(std::ranges::max_element(row) - row.begin());
  }
  return labels;
}

inline void check_holds(const std::string& message, const std::string& words) {
  CAPTURE(message, words);
  CHECK(message.find(words) != message.npos);
}

template <class Action>
std::string refusal_of(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return with_flags(error.message());
  }
  return "no error";
}

template <class Action>
void check_refused(const Action& action, const std::string& words) {
  check_holds(refusal_of(action), words);
}

}  // namespace circlet::data_test
