#include "edit/cut_metadata.h"

#include <algorithm>
#include <array>

#include "format/metadata/data_record.h"
#include "format/metadata/stale_metadata.h"

namespace circlet {
namespace {

// Logits have the classes of the scores that are made from them.
KeptPorts::Output as_kept_output(const Model& model, const Port& port) {
  constexpr std::array keep_classes{"SOFTMAX",    "LOG_SOFTMAX", "LOGISTIC", "QUANTIZE",
                                    "DEQUANTIZE", "RESHAPE",     "SQUEEZE"};
  const Subgraph& graph = model.subgraphs[0];
  std::vector<bool> has_classes(graph.tensors.size());
  has_classes[port.tensor] = true;
  for (const Operator& op : graph.operators) {
    if (op.inputs.empty() || op.outputs.empty() || op.inputs[0] < 0 || op.outputs[0] < 0) continue;
    if (has_classes[op.inputs[0]] && std::ranges::count(keep_classes, model.type_of(op)) > 0) {
      has_classes[op.outputs[0]] = true;
    }
  }
  auto old = std::ranges::find(graph.outputs, port.tensor);
  if (old == graph.outputs.end()) old = std::ranges::find_if(graph.outputs, [&](int t) { return has_classes[t]; });
  if (old == graph.outputs.end()) return {port.name};
  return {port.name, old - graph.outputs.begin(), *old == port.tensor};
}

void cut_record(Model& model, const Entry& entry, const Warn& warn) {
  const std::vector<int>& inputs = model.subgraphs[entry.subgraph].inputs;
  DataRecord record = stored_record(model, warn);
  if (record.empty() || record.subgraph != entry.subgraph || entry.inputs.size() == inputs.size()) return;
  record.arrays.raw_ranges.clear();
  if (entry.inputs.empty() || entry.inputs[0].tensor != inputs[0]) record = {record.subgraph, record.arrays};
  store_record(model, record);
}

}  // namespace

void cut_metadata(Model& model, const Entry& entry, const Warn& warn) {
  cut_record(model, entry, warn);
  if (entry.subgraph != 0) return;
  const std::vector<int>& inputs = model.subgraphs[0].inputs;
  KeptPorts kept;
  for (const Port& port : entry.inputs) kept.inputs.push_back(std::ranges::find(inputs, port.tensor) - inputs.begin());
  for (const Port& port : entry.outputs) kept.outputs.push_back(as_kept_output(model, port));
  keep_port_cards(model, kept, warn);
}

}  // namespace circlet
