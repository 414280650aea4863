#include "validate/runtimes/sharing.h"

#include <map>

namespace circlet::profiles {

std::vector<Diagnostic> find_shared_weights(const Model& model, const Profile& profile) {
  struct Use {
    int op = 0;
    int tensor = 0;
    bool trains = false;
  };
  const Subgraph& subgraph = model.subgraphs[0];
  std::map<std::uint32_t, std::vector<Use>> uses;  // by buffer
  for (int index = 0; index < std::ssize(subgraph.operators); ++index) {
    const Operator& op = subgraph.operators[index];
    const bool is_layer = is_listed(profile.training.layers, model.type_of(op));
    for (int operand = 0; operand < std::ssize(op.inputs); ++operand) {
      const int tensor = op.inputs[operand];
      if (tensor < 0 || model.data_of(subgraph.tensors[tensor]).empty()) continue;
      const bool trains = is_layer && operand > 0 && subgraph.tensors[tensor].type == TensorType::Float32;
      std::vector<Use>& list = uses[subgraph.tensors[tensor].buffer];
      list.push_back({index, tensor, trains});
      if (trains && !list.front().trains) std::swap(list.front(), list.back());
    }
  }
  std::vector<Diagnostic> found;
  for (const auto& [buffer, list] : uses) {
    if (list.size() < 2 || !list[0].trains) continue;
    const Use& use = list[0];
    const Use& other = list[1];
    const std::string sharing =
        use.tensor == other.tensor
            ? fmt::format("is also read by {}", operator_label(model, 0, other.op))
            : fmt::format("shares buffer {} with {}", buffer, tensor_label(model, 0, other.tensor));
    found.push_back(
        {Code::RuntimeWrongResult,
         fmt::format("{}: {} silently saves wrong weights unless each use has its own: {} {}",
                     operator_label(model, 0, use.op), profile.name, tensor_label(model, 0, use.tensor), sharing),
         {0, use.op, use.tensor}});
  }
  return found;
}

std::vector<Diagnostic> find_branches(const Model& model, const Profile& profile) {
  const Subgraph& subgraph = model.subgraphs[0];
  std::map<int, int> readers;  // of each tensor that depends on a layer
  for (const Operator& op : subgraph.operators) {
    bool has_gradient = is_listed(profile.training.layers, model.type_of(op));
    for (const int input : op.inputs) {
      if (const auto entry = readers.find(input); entry != readers.end()) {
        ++entry->second;
        has_gradient = true;
      }
    }
    for (const int output : op.outputs) {
      if (has_gradient && output >= 0) readers.emplace(output, 0);
    }
  }
  std::vector<Diagnostic> found;
  for (const auto& [tensor, count] : readers) {
    if (count < 2) continue;
    found.push_back(
        {Code::RuntimeWrongResult,
         fmt::format("{}: {} silently gives wrong gradients: it needs a tensor to have one reader, found {}",
                     tensor_label(model, 0, tensor), profile.name, count),
         {0, -1, tensor}});
  }
  return found;
}

}  // namespace circlet::profiles
