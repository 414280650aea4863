#include "edit/cut_model.h"

#include <algorithm>

#include "base/diagnostic.h"
#include "base/one_of.h"
#include "edit/rewriting.h"
#include "format/metadata/data_record.h"
#include "format/metadata/stale_metadata.h"
#include "model/drop_unused.h"
#include "select/entry.h"

namespace circlet {
namespace {

// Logits have the classes of the scores that are made from them.
KeptPorts::Output as_kept_output(const Model& model, const Port& port) {
  const Subgraph& graph = model.subgraphs[0];
  std::vector<bool> has_classes(graph.tensors.size());
  has_classes[port.tensor] = true;
  for (const Operator& op : graph.operators) {
    if (op.inputs.empty() || op.outputs.empty() || op.inputs[0] < 0 || op.outputs[0] < 0) continue;
    if (has_classes[op.inputs[0]] && is_one_of(model.type_of(op), {"DEQUANTIZE", "LOGISTIC", "LOG_SOFTMAX", "QUANTIZE",
                                                                   "RESHAPE", "SOFTMAX", "SQUEEZE"})) {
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

// Keeps what describes the entry's inputs and outputs. Call it while the graph is still whole.
void cut_metadata(Model& model, const Entry& entry, const Warn& warn) {
  cut_record(model, entry, warn);
  if (entry.subgraph != 0) return;
  const std::vector<int>& inputs = model.subgraphs[0].inputs;
  KeptPorts kept;
  for (const Port& port : entry.inputs) kept.inputs.push_back(std::ranges::find(inputs, port.tensor) - inputs.begin());
  for (const Port& port : entry.outputs) kept.outputs.push_back(as_kept_output(model, port));
  keep_port_cards(model, kept, warn);
}

std::vector<Signature::Entry> signature_entries(std::span<const Port> ports) {
  std::vector<Signature::Entry> entries;
  for (const Port& port : ports) {
    const std::string& name = port.signature_name.empty() ? port.name : port.signature_name;
    entries.push_back(
        {name.empty() ? fmt::format("tensor_{}", port.tensor) : name, static_cast<std::uint32_t>(port.tensor)});
  }
  return entries;
}

}  // namespace

Model cut_model(Model model, Entry entry, const Warn& warn) {
  const std::vector<int> users_before = count_buffer_users(model);
  entry.streams = true;  // so that what the next call needs stays
  drop_unread_inputs(model, entry);
  cut_metadata(model, entry, warn);
  Subgraph& subgraph = model.subgraphs[entry.subgraph];
  subgraph.inputs = tensors_of(entry.inputs);
  subgraph.outputs = tensors_of(entry.outputs);
  keep_operators(subgraph, operators_to_run(model, entry));
  for (Signature& signature : model.signatures) {
    if (signature.subgraph != entry.subgraph) continue;
    signature.inputs = signature_entries(entry.inputs);
    signature.outputs = signature_entries(entry.outputs);
  }

  drop_unused_tensors(model, entry.subgraph);
  finish_rewrite(model, users_before, warn);
  return model;
}

}  // namespace circlet
