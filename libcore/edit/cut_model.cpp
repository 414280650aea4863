#include "edit/cut_model.h"

#include "edit/cut_metadata.h"
#include "format/metadata/stale_metadata.h"
#include "model/drop_unused.h"

namespace circlet {
namespace {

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
  drop_unread_inputs(model, entry);
  cut_metadata(model, entry, warn);
  Subgraph& subgraph = model.subgraphs[entry.subgraph];
  subgraph.inputs = tensors_of(entry.inputs);
  subgraph.outputs = tensors_of(entry.outputs);
  keep_operators(subgraph, needed_operators(subgraph, subgraph.outputs));
  for (Signature& signature : model.signatures) {
    if (signature.subgraph != entry.subgraph) continue;
    signature.inputs = signature_entries(entry.inputs);
    signature.outputs = signature_entries(entry.outputs);
  }

  drop_unused_tensors(model, entry.subgraph);
  drop_unused_codes(model);
  drop_memory_plans(model, warn);
  drop_operator_lists(model, warn);
  empty_abandoned_buffers(model, users_before);
  return model;
}

}  // namespace circlet
