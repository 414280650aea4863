// Makes small seeds of a model of any size: its zip, and itself with only its ports and metadata.
// Usage: split_seeds MODEL ZIP_OUT METADATA_OUT
#include <cstdio>
#include <stdexcept>

#include "format/flatbuffer/model_file.h"
#include "format/zip/appended_zip.h"
#include "jobs/check/check.h"

namespace circlet {
namespace {

Model hollow(const Model& model) {
  Model kept{.format = model.format, .version = model.version, .buffers = {{}}, .appended_zip = model.appended_zip};
  const Subgraph& whole = model.subgraphs[0];
  Subgraph& graph = kept.subgraphs.emplace_back();
  const auto add = [&](int tensor) {
    graph.tensors.emplace_back(whole.tensors[tensor]).buffer = 0;
    return static_cast<int>(graph.tensors.size()) - 1;
  };
  for (const int tensor : whole.inputs) graph.inputs.push_back(add(tensor));
  for (const int tensor : whole.outputs) graph.outputs.push_back(add(tensor));
  kept.operator_codes = {{"CUSTOM", "hollow"}};
  graph.operators.push_back({.inputs = graph.inputs, .outputs = graph.outputs});
  for (const Metadata& entry : model.metadata) {
    kept.metadata.emplace_back(entry).buffer = static_cast<std::uint32_t>(kept.buffers.size());
    kept.buffers.push_back(model.buffers[entry.buffer]);
  }
  return kept;
}

void split(const Model& model, const std::string& zip_path, const std::string& metadata_path) {
  if (!model.appended_zip.empty()) {
    OutputFile zip(zip_path);
    append_zip(model.appended_zip, 0, [&](std::span<const std::byte> bytes) { zip.append(bytes); });
    zip.commit();
  }
  OutputFile metadata(metadata_path);
  write_model(hollow(model), model.format, metadata);
  metadata.commit();
}

}  // namespace
}  // namespace circlet

int main(int argc, char** argv) try {
  if (argc != 4) throw std::invalid_argument("usage: split_seeds MODEL ZIP_OUT METADATA_OUT");
  circlet::split(circlet::load_model(argv[1]), argv[2], argv[3]);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
