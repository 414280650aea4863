// Temporary folders and small models for the tests of formats.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>

#include "base/diagnostic.h"
#include "catch.h"
#include "io/mapped_file.h"
#include "model/model.h"

namespace circlet::format_test {

class Folder {
 public:
  Folder() { REQUIRE(mkdtemp(path_.data()) != nullptr); }
  Folder(const Folder&) = delete;
  ~Folder() { std::filesystem::remove_all(path_); }

  std::string operator/(const std::string& name) const { return path_ + "/" + name; }
  auto file_count() const { return std::distance(std::filesystem::directory_iterator(path_), {}); }

 private:
  std::string path_ = std::filesystem::temp_directory_path() / "circlet-XXXXXX";
};

inline Bytes bytes_of(std::string_view text) { return Bytes(std::vector(text.begin(), text.end())); }
inline std::string text_of(const Bytes& bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }

// "code: message" of the Error that `action` throws, or "" if there is none.
template <class Action>
std::string error_of(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return std::string(info(error.code()).id) + ": " + error.what();
  }
  return "";
}

inline bool contains(const std::string& text, std::string_view part) { return text.find(part) != std::string::npos; }

// y = RELU(x + w), with shapes [2,2].
inline Model small_model() {
  Subgraph graph{.inputs = {0}, .outputs = {3}};
  for (const char* name : {"x", "w", "sum", "y"}) graph.tensors.push_back({.name = name, .shape = {2, 2}});
  graph.tensors[1].buffer = 1;
  graph.operators = {{.code = 0, .inputs = {0, 1}, .outputs = {2}}, {.code = 1, .inputs = {2}, .outputs = {3}}};
  return {.operator_codes = {{"ADD"}, {"RELU"}},
          .subgraphs = {graph},
          .buffers = {{}, {Bytes(std::vector<float>{1, 2, 3, 4})}}};
}

// Four values of a [4,4] matrix, in rows 0, 0, 2 and 3.
inline Sparsity sparse_rows() {
  const Sparsity::Dimension columns{true, 0, {TensorType::UInt8, {0, 2, 2, 3, 4}}, {TensorType::UInt16, {0, 3, 1, 2}}};
  return {.traversal_order = {0, 1}, .dimensions = {{.dense_size = 4}, columns}};
}

}  // namespace circlet::format_test
