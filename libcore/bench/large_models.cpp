// Writes the models on which scripts/time_large_models.sh times inspect and validate.
// Usage: write_large_model OUT OPERATORS WEIGHT_BYTES
#include <cstdio>
#include <string>

#include "base/diagnostic.h"
#include "format/flatbuffer/model_file.h"

namespace circlet {
namespace {

// A chain of ADDs, each with a constant in a buffer of its own.
Model chain_of_sums(int operators, Index weight_bytes) {
  const Shape shape{1, std::max<Index>(weight_bytes / operators / 4, 1)};
  // Overlapping slices: the writer would store identical ones once.
  const Bytes weights(std::vector<float>(shape[1] + operators, 0.5F));
  Model model{.operator_codes = {{"ADD"}}, .buffers = {{}}};
  Subgraph& graph = model.subgraphs.emplace_back();
  graph.tensors.push_back({.name = "input", .shape = shape});
  for (int op = 0; op < operators; ++op) {
    model.buffers.push_back({weights.slice(op * sizeof(float), shape[1] * sizeof(float))});
    graph.tensors.push_back({.name = fmt::format("weights{}", op), .shape = shape, .buffer = op + 1U});
    graph.tensors.push_back({.name = fmt::format("sum{}", op), .shape = shape});
    graph.operators.push_back({.inputs = {2 * op, 2 * op + 1}, .outputs = {2 * op + 2}});
  }
  graph.inputs = {0};
  graph.outputs = {2 * operators};
  return model;
}

}  // namespace
}  // namespace circlet

int main(int argc, char** argv) try {
  if (argc != 4) throw std::invalid_argument("usage: write_large_model OUT OPERATORS WEIGHT_BYTES");
  circlet::OutputFile file(argv[1]);
  write_model(circlet::chain_of_sums(std::stoi(argv[2]), std::stoll(argv[3])), circlet::format_of_path(argv[1]), file);
  file.commit();
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
