#include <algorithm>

#include "model/calls.h"
#include "quantize/simulate/shared_weights.h"
#include "select/entry.h"
#include "validate/findings.h"

namespace circlet {
namespace {

// Whether it may matter although nothing reads its outputs.
bool has_effects(const Model& model, const Subgraph& subgraph, const Operator& op) {
  const auto is_state = [&](int tensor) {
    return tensor >= 0 &&
           (subgraph.tensors[tensor].is_variable || subgraph.tensors[tensor].type == TensorType::Resource);
  };
  return op.outputs.empty() || model.type_of(op) == "CUSTOM" || !calls_of(op).empty() ||
         std::ranges::any_of(op.inputs, is_state);
}

void find_in_subgraph(const Model& model, int index, bool is_entry, std::vector<Diagnostic>& found) {
  const Subgraph& subgraph = model.subgraphs[index];
  std::vector<int> roots = subgraph.outputs;
  for (const Operator& op : subgraph.operators) {
    if (!has_effects(model, subgraph, op)) continue;
    std::ranges::copy_if(op.inputs, std::back_inserter(roots), [](int tensor) { return tensor >= 0; });
    std::ranges::copy(op.outputs, std::back_inserter(roots));
  }
  const std::vector<bool> needed = needed_operators(subgraph, roots);

  std::vector<bool> read(subgraph.tensors.size()), used(subgraph.tensors.size());
  for (const int root : roots) used[root] = true;
  for (std::size_t o = 0; o < needed.size(); ++o) {
    for (const int tensor : subgraph.operators[o].inputs) {
      if (tensor < 0) continue;
      read[tensor] = true;
      if (needed[o]) used[tensor] = true;
    }
  }

  // A dead branch is reported once, at its end.
  for (int o = 0; o < std::ssize(needed); ++o) {
    const std::vector<int>& outputs = subgraph.operators[o].outputs;
    if (needed[o] || outputs.empty() || std::ranges::any_of(outputs, [&](int tensor) { return read[tensor]; }))
      continue;
    found.push_back({Code::DeadOperator,
                     operator_label(model, index, o) + ": nothing reads its result",
                     {index, o},
                     Severity::Warning});
  }
  // A loop's condition and a branch take whatever their caller passes.
  if (!is_entry) return;
  for (const int input : subgraph.inputs) {
    if (used[input]) continue;
    used[input] = true;
    found.push_back({Code::UnusedInput,
                     tensor_label(model, index, input) + ": it is an input, but no output depends on it",
                     {.subgraph = index, .tensor = input},
                     Severity::Warning});
  }
}

}  // namespace

std::vector<Diagnostic> find_unused_parts(const Model& model) {
  std::vector<bool> is_entry(model.subgraphs.size());
  for (const int entry : entry_subgraphs(model)) is_entry[entry] = true;
  std::vector<Diagnostic> found;
  for (int index = 0; index < std::ssize(is_entry); ++index) find_in_subgraph(model, index, is_entry[index], found);
  return found;
}

}  // namespace circlet
