#include "quantize/convert/integer_params.h"

#include <algorithm>

#include "base/disjoint_sets.h"
#include "quantize/convert/kernel_limits.h"

namespace circlet {
namespace {

// Groups of tensors that share their qparams. A group's facts are those of its root.
class TiedGroups {
 public:
  explicit TiedGroups(const CalibratedGraph& graph)
      : graph_(graph), tied_(graph.subgraph.tensors.size()), readers_(graph.subgraph.tensors.size()) {
    for (const Operator& op : graph.subgraph.operators) {
      for (const int input : graph.reals_among(op.inputs)) ++readers_[input];
    }
    for (const int output : graph.subgraph.outputs) ++readers_[output];
    for (int tensor = 0; tensor < std::ssize(graph.subgraph.tensors); ++tensor) {
      groups_.push_back({graph.range_of(tensor)});
    }
  }

  QuantParams qparams_for(int tensor) {
    const Group& group = group_of(tensor);
    if (group.fixed) return *group.fixed;
    QuantParams qparams = activation_qparams(group.range, graph_.activation_type());
    qparams.scale = std::max(qparams.scale, group.least_scale);
    return qparams;
  }

  void apply_rules(const Operator& op) {
    const QuantizationFacts& facts = graph_.facts_of(op);
    if (facts.tie) return tie(op);
    if (facts.may_skip_rescaling) return clamp_early(op);
    if (!facts.fixed_output) return;
    const TensorType type = graph_.activation_type();
    group_of(op.outputs[0]).fixed =
        type == TensorType::Int16 ? QuantParams{fixed_int16_scale, 0, code_range(type)} : facts.fixed_qparams(type);
  }

  void bound_scales(const Operator& op) {
    if (graph_.is_real(op.inputs[0])) coarsen(op.inputs[0], input_scales_taken(graph_, op).low);
    coarsen(op.outputs[0], least_result_scale(graph_, op, [&](int tensor) { return qparams_for(tensor); }));
  }

 private:
  struct Group {
    kernels::Extremes range;
    std::optional<QuantParams> fixed;
    float least_scale = 0;
    bool is_shared = false;
  };

  // Constants, and inputs whose fixed qparams the others do not have, stay out: they are converted to the group's.
  void tie(const Operator& op) {
    const std::vector<int> inputs = graph_.reals_among(op.inputs);
    const int result = op.outputs[0];
    for (const int output : op.outputs) join(result, output);
    const std::optional<QuantParams> fixed = group_of(inputs.at(0)).fixed;
    if (fixed && std::ranges::all_of(inputs, [&](int input) { return group_of(input).fixed == fixed; })) {
      group_of(result).fixed = fixed;
      return;
    }
    for (const int input : inputs) {
      group_of(result).range.include(graph_.range_of(input));
      if (!graph_.is_constant(input) && !group_of(input).fixed) join(result, input);
    }
  }

  // An input that nothing else needs is written with the clamp's qparams at once. Any other is converted to them.
  void clamp_early(const Operator& op) {
    Group& input = group_of(op.inputs[0]);
    if (readers_[op.inputs[0]] > 1 || input.is_shared || input.fixed) return;
    input.range = {};
    join(op.outputs[0], op.inputs[0]);
  }

  void coarsen(int tensor, float scale) {
    group_of(tensor).least_scale = std::max(group_of(tensor).least_scale, scale);
  }

  Group& group_of(int tensor) { return groups_[tied_.root_of(tensor)]; }
  void join(int a, int b) {
    group_of(a).range.include(group_of(b).range);
    tied_.join(a, b);
    group_of(a).is_shared = true;
  }

  const CalibratedGraph& graph_;
  DisjointSets tied_;
  std::vector<Group> groups_;
  std::vector<int> readers_;  // by tensor
};

}  // namespace

std::vector<QuantParams> choose_tensor_qparams(const CalibratedGraph& graph, std::span<const OperatorChoice> choices) {
  TiedGroups groups(graph);
  // A scale that is raised may be an earlier operator's input, through a tie.
  for (const auto step : {&TiedGroups::apply_rules, &TiedGroups::bound_scales, &TiedGroups::bound_scales}) {
    for (std::size_t op = 0; op < choices.size(); ++op) {
      if (choices[op].in_integers) (groups.*step)(graph.subgraph.operators[op]);
    }
  }
  std::vector<QuantParams> qparams_list(graph.subgraph.tensors.size());
  for (int tensor = 0; tensor < std::ssize(qparams_list); ++tensor) qparams_list[tensor] = groups.qparams_for(tensor);
  return qparams_list;
}

QuantParams activation_qparams(kernels::Extremes values, TensorType type) {
  const CodeRange codes = code_range(type);
  const bool is_wide = type == TensorType::Int16;
  // One bit of sixteen costs nothing, and holds what the calibration data did not show.
  if (is_wide && !values.empty()) values = {2 * values.low, 2 * values.high};
  // Values that are all zero say nothing of their size.
  return qparams_covering(values, codes, is_wide).value_or(QuantParams{1 / static_cast<float>(codes.most), 0, codes});
}

}  // namespace circlet
