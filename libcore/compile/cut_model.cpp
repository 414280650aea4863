#include "compile/cut_model.h"

#include "compile/split_constants.h"
#include "format/stale_metadata.h"

namespace circlet {
namespace {

template <class Visit>
void for_each_tensor_index(Subgraph& subgraph, Visit visit) {
  const auto visit_all = [&](std::vector<int>& indexes) {
    for (int& index : indexes) {
      if (index >= 0) visit(index);
    }
  };
  visit_all(subgraph.inputs);
  visit_all(subgraph.outputs);
  for (Operator& op : subgraph.operators) {
    for (std::vector<int>* indexes : {&op.inputs, &op.outputs, &op.intermediates}) visit_all(*indexes);
  }
}

// Returns each kept item's new index.
template <class T>
std::vector<int> keep_only(std::vector<T>& items, const std::vector<bool>& kept) {
  std::vector<int> renumbered(items.size(), -1);
  std::vector<T> left;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (!kept[i]) continue;
    renumbered[i] = static_cast<int>(left.size());
    left.push_back(std::move(items[i]));
  }
  items = std::move(left);
  return renumbered;
}

std::vector<Signature::Entry> signature_entries(std::span<const Port> ports, const std::vector<int>& renumbered) {
  std::vector<Signature::Entry> entries;
  for (const Port& port : ports) {
    const std::string& name = port.signature_name.empty() ? port.name : port.signature_name;
    entries.push_back({name.empty() ? fmt::format("tensor_{}", port.tensor) : name,
                       static_cast<std::uint32_t>(renumbered[port.tensor])});
  }
  return entries;
}

// A runtime may refuse a file for an operator code that it does not know, used or not.
void drop_unused_codes(Model& model) {
  std::vector<bool> used(model.operator_codes.size());
  for (const Subgraph& subgraph : model.subgraphs) {
    for (const Operator& op : subgraph.operators) used[op.code] = true;
  }
  const std::vector<int> renumbered = keep_only(model.operator_codes, used);
  for (Subgraph& subgraph : model.subgraphs) {
    for (Operator& op : subgraph.operators) op.code = renumbered[op.code];
  }
}

}  // namespace

Model cut_model(Model model, Entry entry, const Warn& warn) {
  const std::vector<int> users_before = count_buffer_users(model);
  drop_unread_inputs(model, entry);
  Subgraph& subgraph = model.subgraphs[entry.subgraph];
  subgraph.inputs = tensors_of(entry.inputs);
  subgraph.outputs = tensors_of(entry.outputs);
  keep_only(subgraph.operators, needed_operators(subgraph, subgraph.outputs));

  std::vector<bool> used(subgraph.tensors.size());
  for_each_tensor_index(subgraph, [&](int tensor) { used[tensor] = true; });
  const std::vector<int> renumbered = keep_only(subgraph.tensors, used);
  for_each_tensor_index(subgraph, [&](int& tensor) { tensor = renumbered[tensor]; });
  for (Signature& signature : model.signatures) {
    if (signature.subgraph != entry.subgraph) continue;
    signature.inputs = signature_entries(entry.inputs, renumbered);
    signature.outputs = signature_entries(entry.outputs, renumbered);
  }

  drop_unused_codes(model);
  drop_memory_plans(model, warn);
  drop_graph_descriptions(model, warn);
  const std::vector<int> users = count_buffer_users(model);
  for (std::size_t buffer = 0; buffer < users.size(); ++buffer) {
    if (users[buffer] == 0 && users_before[buffer] > 0) model.buffers[buffer] = {};
  }
  return model;
}

}  // namespace circlet
