#include "model/drop_unused.h"

#include <algorithm>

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

// Likewise for the tensors that hold this one's blockwise scales and zero points.
template <class Change>
void change_scale_indexes(Tensor& tensor, Change change) {
  if (!tensor.quantization) return;
  for (Options::Field& field : tensor.quantization->details.fields) {
    auto* index = std::get_if<std::int64_t>(&field.value);
    if (index == nullptr || *index < 0 || std::ranges::count(scale_tensor_fields, field.name) == 0) continue;
    *index = change(static_cast<int>(*index));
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

void keep_buffers(Model& model, const std::vector<bool>& kept) {
  const std::vector<int> renumbered = keep_only(model.buffers, kept);
  const auto renumber = [&](auto& buffer) {
    if (static_cast<std::size_t>(buffer) < renumbered.size()) buffer = renumbered[buffer];
  };
  for (Subgraph& subgraph : model.subgraphs) {
    for (Tensor& tensor : subgraph.tensors) renumber(tensor.buffer);
  }
  for (Metadata& entry : model.metadata) renumber(entry.buffer);
  for (int& buffer : model.metadata_buffers) renumber(buffer);
}

void keep_tensors(Model& model, int subgraph, const std::vector<bool>& kept) {
  std::vector<Tensor>& tensors = model.subgraphs[subgraph].tensors;
  const std::vector<int> renumbered = keep_only(tensors, kept);
  redirect_tensors(model, subgraph, renumbered);
  for (Tensor& tensor : tensors) change_scale_indexes(tensor, [&](int index) { return renumbered[index]; });
}

void drop_unused_tensors(Model& model, int subgraph) {
  std::vector<Tensor>& tensors = model.subgraphs[subgraph].tensors;
  std::vector<bool> used(tensors.size());
  std::vector<int> pending;
  const auto use = [&](int tensor) {
    if (!used[tensor]) pending.push_back(tensor);
    used[tensor] = true;
    return tensor;
  };
  change_tensor_indexes(model, subgraph, use);
  while (!pending.empty()) {
    Tensor& tensor = tensors[pending.back()];
    pending.pop_back();
    change_scale_indexes(tensor, use);
  }
  keep_tensors(model, subgraph, used);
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
