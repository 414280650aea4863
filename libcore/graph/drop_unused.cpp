#include "graph/drop_unused.h"

namespace circlet {
namespace {

// Replaces each reference to one of the subgraph's tensors with change(it).
template <class Change>
void change_tensor_indexes(Model& model, int index, Change change) {
  const auto change_all = [&](std::vector<int>& tensors) {
    for (int& tensor : tensors) {
      if (tensor >= 0) tensor = change(tensor);
    }
  };
  Subgraph& subgraph = model.subgraphs[index];
  change_all(subgraph.inputs);
  change_all(subgraph.outputs);
  for (Operator& op : subgraph.operators) {
    for (std::vector<int>* tensors : {&op.inputs, &op.outputs, &op.intermediates}) change_all(*tensors);
  }
  for (Signature& signature : model.signatures) {
    if (signature.subgraph != index) continue;
    for (std::vector<Signature::Entry>* entries : {&signature.inputs, &signature.outputs}) {
      for (Signature::Entry& entry : *entries) entry.tensor = change(static_cast<int>(entry.tensor));
    }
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

}  // namespace

void keep_operators(Subgraph& subgraph, const std::vector<bool>& kept) { keep_only(subgraph.operators, kept); }

void redirect_tensors(Model& model, int subgraph, std::span<const int> replacement) {
  change_tensor_indexes(model, subgraph, [&](int tensor) { return replacement[tensor]; });
}

void drop_unused_tensors(Model& model, int subgraph) {
  std::vector<Tensor>& tensors = model.subgraphs[subgraph].tensors;
  std::vector<bool> used(tensors.size());
  change_tensor_indexes(model, subgraph, [&](int tensor) {
    used[tensor] = true;
    return tensor;
  });
  redirect_tensors(model, subgraph, keep_only(tensors, used));
}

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

void empty_abandoned_buffers(Model& model, std::span<const int> users_before) {
  const std::vector<int> users = count_buffer_users(model);
  for (std::size_t buffer = 0; buffer < users_before.size(); ++buffer) {
    if (users[buffer] == 0 && users_before[buffer] > 0) model.buffers[buffer] = {};
  }
}

}  // namespace circlet
