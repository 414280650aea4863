#include "format/one/one_checkpoint.h"

#include <cstring>
#include <fstream>

#include "format/fixtures.h"
#include "jobs/export/apply_checkpoint.h"
#include "support/model_builder.h"

namespace circlet::format_test {
namespace {

using Blobs = std::vector<std::vector<float>>;  // by slot; an empty one is absent

// Without Adam's moments, for which onert gives the footer's offset and onert-micro gives 0.
std::string one_checkpoint_of(const Blobs& blobs) {
  const auto slots = static_cast<std::uint32_t>(blobs.size());
  std::vector<std::uint32_t> words{429 | 1 << 16, 0, 0, 0, slots};
  words.resize(5 + slots);
  for (std::size_t slot = 0; slot < slots; ++slot) {
    if (!blobs[slot].empty()) words[5 + slot] = 4 * words.size();
    for (const float value : blobs[slot]) std::memcpy(&words.emplace_back(), &value, sizeof value);
  }
  words[3] = 4 * words.size();
  if (std::ranges::count(blobs, std::vector<float>{}) == 0) words[1] = words[3];
  words.insert(words.end(), {20, 0});
  return text_of(Bytes(words));
}

// Tensors 0 to 6: x, then the weights, bias and output of each of two layers.
Model two_dense_layers(bool shares_weights = false) {
  test::ModelBuilder net;
  const auto layer = [&](int x, std::optional<int> shared) {
    const int weights = shared ? *shared : net.constant(test::filled({2, 2}));
    return net.op("FULLY_CONNECTED", {x, weights, net.constant(test::filled({2}))}, {"FullyConnectedOptions"});
  };
  net.output(layer(layer(net.input({1, 2}), {}), shares_weights ? std::optional(1) : std::nullopt));
  return net.model();
}

Model with_checkpoint(const Model& model, const std::string& checkpoint) {
  const Folder folder;
  std::ofstream(folder / "run.ckpt", std::ios::binary) << checkpoint;
  return apply_checkpoint(model, folder / "run.ckpt", [](const Diagnostic& warning) { FAIL(warning.message.text()); });
}

std::vector<float> operand_of(const Model& model, int op, int position) {
  const Subgraph& graph = model.subgraphs[0];
  const Bytes data = model.data_of(graph.tensors[graph.operators[op].inputs[position]]);
  std::vector<float> values(data.size() / sizeof(float));
  std::memcpy(values.data(), data.data(), data.size());
  return values;
}

// Each operator's constants are filled with its index plus 1.
Blobs onert_blobs(const Model& model) {
  Blobs blobs;
  for (const auto& [op, tensor] : onert_slots(model)) {
    blobs.emplace_back(element_count(model.subgraphs[0].tensors[tensor].shape), static_cast<float>(op + 1));
  }
  return blobs;
}

}  // namespace

TEST_CASE("onert's slots come in the order that onert_train wrote for such a graph") {
  Model model{.subgraphs = {{.tensors = std::vector<Tensor>(18), .inputs = {0}, .outputs = {17}}},
              .buffers = {{}, {bytes_of("data")}}};
  Subgraph& graph = model.subgraphs[0];
  int tensor = 0;
  for (const int constants : {2, 0, 2, 2, 0, 1, 2, 0}) {
    Operator op{.inputs = {tensor}};
    for (int i = 0; i < constants; ++i) graph.tensors[op.inputs.emplace_back(++tensor)].buffer = 1;
    op.outputs = {++tensor};
    graph.operators.push_back(op);
  }
  std::vector<int> order;
  for (const OperatorConstant& slot : onert_slots(model)) order.push_back(slot.tensor);
  CHECK(order == std::vector{5, 6, 8, 15, 2, 1, 14, 12, 9});
}

TEST_CASE("an onert checkpoint gives each operator its own values, whatever the model shares") {
  Model one_buffer = two_dense_layers();
  one_buffer.subgraphs[0].tensors[5].buffer = one_buffer.subgraphs[0].tensors[2].buffer;
  for (const Model& model : {two_dense_layers(), two_dense_layers(/*shares_weights=*/true), one_buffer}) {
    const Model trained = with_checkpoint(model, one_checkpoint_of(onert_blobs(model)));
    for (const int op : {0, 1}) {
      CHECK(operand_of(trained, op, 1) == std::vector(4, static_cast<float>(op + 1)));
      CHECK(operand_of(trained, op, 2) == std::vector(2, static_cast<float>(op + 1)));
    }
  }
}

TEST_CASE("an onert-micro checkpoint changes only the layers that it stores") {
  const Model trained =
      with_checkpoint(two_dense_layers(), one_checkpoint_of({{}, {}, {}, {}, {1, 2, 3, 4}, {5, 6}, {}}));
  CHECK(operand_of(trained, 0, 1) == std::vector<float>(4));
  CHECK(operand_of(trained, 1, 1) == std::vector<float>{1, 2, 3, 4});
  CHECK(operand_of(trained, 1, 2) == std::vector<float>{5, 6});
}

TEST_CASE("ONE's checkpoints of another model are refused") {
  const Model model = two_dense_layers();
  Blobs wider = onert_blobs(model);
  wider[2].resize(7);
  const std::pair<Blobs, std::string> cases[] = {
      {{{1}, {2}}, "expected 4 constants, found 2"},
      {wider, "found 28"},
      {{{}, {1}}, "expected 7 tensors, found 2"},
      {{{}, {}, {}, {1, 2}, {}, {}, {}}, "no layer's weight"},
      {{{}, {}, {}, {}, {1, 2, 3}, {5, 6}, {}}, "expected 16 bytes"},
      {{{}, {1, 2, 3, 4}, {5, 6}, {}, {}, {}, {}}, "found none"},
  };
  for (const auto& entry : cases) {
    const std::string error = error_of([&] { with_checkpoint(model, one_checkpoint_of(entry.first)); });
    CAPTURE(error, entry.second);
    CHECK(error.starts_with("checkpoint-mismatch"));
    CHECK(contains(error, entry.second));
  }
}

TEST_CASE("ONE's checkpoints are refused when cut short, damaged or diverged") {
  const Model model = two_dense_layers();
  const auto fault_of = [&](const std::string& file) { return error_of([&] { with_checkpoint(model, file); }); };
  Blobs blobs = onert_blobs(model);
  const std::string good = one_checkpoint_of(blobs);
  for (std::size_t size = 0; size < good.size(); ++size)
    CHECK(fault_of(good.substr(0, size)).starts_with("bad-checkpoint"));
  CHECK(fault_of(good + "x").starts_with("bad-checkpoint"));
  constexpr std::size_t reserved_byte = 3;
  for (std::size_t byte = 0; byte < 4 * (5 + blobs.size()); ++byte) {
    std::string damaged = good;
    damaged[byte] ^= 0x40;
    CAPTURE(byte);
    CHECK(fault_of(damaged).empty() == (byte == reserved_byte));
  }
  blobs[0][0] = std::numeric_limits<float>::quiet_NaN();
  CHECK(contains(fault_of(one_checkpoint_of(blobs)), "NaN"));
}

}  // namespace circlet::format_test
