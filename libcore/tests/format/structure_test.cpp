#include "model/structure.h"

#include <cmath>

#include "base/limits.h"
#include "fixtures.h"

namespace circlet::format_test {
namespace {

Sparsity& make_sparse(Tensor& tensor) {
  tensor.shape = {4, 4};
  return tensor.sparsity.emplace(sparse_rows());
}

std::vector<float> through(TensorType type, std::vector<float> values) {
  std::vector<std::byte> stored(1 + values.size() * 8);
  encode(type, values, stored.data() + 1);
  decode(type, stored.data() + 1, values);
  return values;
}

}  // namespace

TEST_CASE("each structural fault is reported once") {
  Model model;
  const auto graph = [&]() -> Subgraph& { return model.subgraphs[0]; };
  const auto tensor = [&](int index) -> Tensor& { return graph().tensors[index]; };
  const auto op = [&](int index) -> Operator& { return graph().operators[index]; };
  const std::pair<std::string, std::function<void()>> cases[] = {
      {"", [&] { op(0).inputs.push_back(-1); }},
      {"", [&] { graph().inputs.clear(), tensor(0).is_variable = true; }},
      {"", [&] { graph().inputs.clear(), tensor(0).shape = {0}; }},
      {"", [&] { tensor(1).type = TensorType::Int4, tensor(1).shape = {31}; }},
      {"", [&] { make_sparse(tensor(1)); }},
      {"no-subgraph", [&] { model.subgraphs.clear(); }},
      {"bad-index", [&] { op(0).code = 2; }},
      {"bad-index", [&] { op(0).inputs[0] = -2; }},
      {"bad-index", [&] { op(0).outputs[0] = 4; }},
      {"bad-index", [&] { op(0).options = {"CallOnceOptions", {{"init_subgraph_index", 1}}}; }},
      {"bad-index", [&] { graph().inputs[0] = -1; }},
      {"bad-index", [&] { tensor(1).buffer = 2; }},
      {"bad-index", [&] { model.metadata = {{"note", 2}}; }},
      {"bad-index", [&] { model.signatures = {{"serve", 1}}; }},
      {"bad-index", [&] { model.signatures = {{"serve", 0, {{"in", 4}}}}; }},
      {"bad-shape", [&] { tensor(0).shape[0] = -1; }},
      {"bad-shape", [&] { tensor(0).shape_signature = {-1}; }},
      {"limit-exceeded", [&] { tensor(0).shape.resize(limits::rank + 1, 1); }},
      {"limit-exceeded", [&] { tensor(0).shape = {0, INT32_MAX, INT32_MAX, INT32_MAX}; }},
      {"buffer-size", [&] { tensor(1).shape = {3}; }},
      {"buffer-size", [&] { make_sparse(tensor(1)), tensor(1).type = TensorType::Int8; }},
      {"bad-sparsity", [&] { make_sparse(tensor(1)).traversal_order[1] = 0; }},
      {"bad-sparsity", [&] { make_sparse(tensor(1)).block_map = {0}; }},
      {"bad-sparsity", [&] { make_sparse(tensor(1)).dimensions[1].segments.values[1] = 3; }},
      {"bad-sparsity", [&] { make_sparse(tensor(1)).dimensions[1].indices.values[0] = 4; }},
      {"data-flow", [&] { std::swap(op(0), op(1)); }},
      {"data-flow", [&] { tensor(1).buffer = 0; }},
      {"data-flow", [&] { tensor(2).buffer = 1; }},
      {"data-flow", [&] { op(1).outputs.push_back(0); }},
      {"data-flow", [&] { op(1).outputs.push_back(2); }},
      {"data-flow", [&] { graph().operators.pop_back(); }},
  };
  for (const auto& entry : cases) {
    model = small_model();
    entry.second();
    std::string found;
    for (const Diagnostic& fault : check_structure(model)) found += info(fault.code).id;
    INFO("case " << &entry - cases);
    CHECK(found == entry.first);
  }
}

TEST_CASE("a structural fault names its place") {
  Model model = small_model();
  model.subgraphs[0].tensors[1].shape = {3};
  const Diagnostic fault = check_structure(model).at(0);
  CHECK(fault.message.text() == "tensor 1 ('w'): expected 12 bytes for FLOAT32 [3], found 16 in buffer 1");
  CHECK(fault.place.tensor == 1);
}

TEST_CASE("floats round or saturate in narrower types") {
  using Floats = std::vector<float>;
  CHECK(through(TensorType::Int8, {-200, -1.9, NAN, 200}) == Floats{-128, -1, 0, 127});
  CHECK(through(TensorType::Int32, {-INFINITY, 3e9}) == Floats{-0x1p31, 0x1p31});
  CHECK(through(TensorType::Int4, {-9, 3, 9}) == Floats{-8, 3, 7});
  CHECK(through(TensorType::UInt4, {-1, 9, 16}) == Floats{0, 9, 15});
  CHECK(through(TensorType::Bool, {0, 0.5, -2}) == Floats{0, 1, 1});
  CHECK(through(TensorType::BFloat16, {257, 259, -INFINITY}) == Floats{256, 260, -INFINITY});
  CHECK(through(TensorType::Float16, {2049, 2051, 65519, -65520, 0x1p-25, 0x3p-25}) ==
        Floats{2048, 2052, 65504, -INFINITY, 0, 0x1p-23});
  CHECK(std::isnan(through(TensorType::Float16, {NAN})[0]));
}

TEST_CASE("integers wrap, and the earlier of two nibbles is the low one") {
  std::byte stored{};
  std::vector<std::int64_t> values{17, -2};
  encode(TensorType::Int4, values, &stored);
  CHECK(stored == std::byte{0xe1});
  decode(TensorType::UInt4, &stored, values);
  CHECK(values == std::vector<std::int64_t>{1, 14});
}

}  // namespace circlet::format_test
