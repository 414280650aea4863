#include "quantize/convert/integer_choice.h"

#include <algorithm>
#include <cmath>

#include "select/front_end.h"

namespace circlet {
namespace {

// BERT's, which is the smallest in common use.
constexpr float least_mask = 1e4F;

bool any_marked(const std::vector<int>& tensors, const std::vector<bool>& marks) {
  return std::ranges::any_of(tensors, [&](int tensor) { return tensor >= 0 && marks[tensor]; });
}

void mark_all(const std::vector<int>& tensors, std::vector<bool>& marks) {
  for (const int tensor : tensors) marks[tensor] = true;
}

// By tensor. What is computed from a mask counts too, since the calibration data may happen to mask nothing.
std::vector<bool> find_masks(const CalibratedGraph& graph) {
  std::vector<bool> masks(graph.subgraph.tensors.size());
  for (int tensor = 0; tensor < std::ssize(masks); ++tensor) {
    const auto [low, high] = graph.range_of(tensor);
    if (low > high) continue;
    const bool is_huge =
        graph.is_constant(tensor) ? std::max(-low, high) >= least_mask : -low >= least_mask && high < -low / 256;
    masks[tensor] = is_huge || !std::isfinite(high - low);
  }
  for (const Operator& op : graph.subgraph.operators) {
    const QuantizationFacts& facts = graph.facts_of(op);
    const bool passes_on =
        facts.formula == Formula::Sum || facts.formula == Formula::Product || (facts.tie && !facts.tie->picks_extreme);
    if (passes_on && any_marked(op.inputs, masks)) mark_all(graph.reals_among(op.outputs), masks);
  }
  return masks;
}

// The inputs where a rounding error has no bound: at a pole, such as a variance of zero, or at a jump.
std::vector<int> delicate_inputs(const CalibratedGraph& graph, const Operator& op) {
  const QuantizationFacts& facts = graph.facts_of(op);
  const bool truncates = facts.recoding == Recoding::Cast && !graph.is_real(op.outputs[0]);
  std::vector<int> inputs;
  for (std::size_t position = 0; position < op.inputs.size(); ++position) {
    if (truncates || facts.delicate_inputs.contains(position)) inputs.push_back(op.inputs[position]);
  }
  return inputs;
}

// By tensor: those inputs, and the sums and copies that they are made from.
std::vector<bool> find_delicate(const CalibratedGraph& graph) {
  std::vector<bool> delicate(graph.subgraph.tensors.size());
  for (auto op = graph.subgraph.operators.rbegin(); op != graph.subgraph.operators.rend(); ++op) {
    mark_all(graph.reals_among(delicate_inputs(graph, *op)), delicate);
    if (!any_marked(op->outputs, delicate)) continue;
    const QuantizationFacts& facts = graph.facts_of(*op);
    const std::vector<int> inputs = graph.reals_among(op->inputs);
    const bool scales = (facts.formula == Formula::Product || facts.formula == Formula::Quotient) &&
                        std::ranges::any_of(inputs, [&](int tensor) { return graph.is_constant(tensor); });
    if (scales || facts.tie || facts.passes_on_errors) mark_all(inputs, delicate);
  }
  return delicate;
}

class Obstacles {
 public:
  explicit Obstacles(const CalibratedGraph& graph)
      : graph_(graph), masks_(find_masks(graph)), delicate_(find_delicate(graph)) {}

  std::optional<FloatReason> of(const Operator& op) const {
    const QuantizationFacts& facts = graph_.facts_of(op);
    // Clamps, which are 1 to 3, are the only activations that integer kernels fuse.
    const std::optional<IntegerKernel>& kernel = graph_.kernel_of(op);
    if (!kernel || op.options.integer("fused_activation_function") > (kernel->fuses_clamp ? 3 : 0)) {
      return FloatReason::NoIntegerForm;
    }
    for (const std::vector<int>* operands : {&op.inputs, &op.outputs}) {
      for (const int tensor : graph_.reals_among(*operands)) {
        const kernels::Extremes& range = graph_.range_of(tensor);
        if (range.empty()) return FloatReason::NotCalibrated;
        const bool is_weight = facts.layer && graph_.is_constant(tensor);
        if (is_weight ? !std::isfinite(range.high - range.low) : masks_[tensor]) return FloatReason::HugeValues;
      }
    }
    if (facts.layer && !has_constant_weights(op, *facts.layer)) return FloatReason::ComputedWeights;
    return any_marked(op.outputs, delicate_) ? std::optional(FloatReason::NeedsPrecision) : std::nullopt;
  }

 private:
  bool has_constant_weights(const Operator& op, const WeightedLayer& layer) const {
    const auto is_stored = [&](int tensor) { return graph_.is_real(tensor) && graph_.is_constant(tensor); };
    return is_stored(op.inputs[1]) && (!layer.has_bias(op) || is_stored(op.inputs[layer.bias]));
  }

  const CalibratedGraph& graph_;
  std::vector<bool> masks_, delicate_;
};

// One that only moves or compares its values gains nothing by itself, unless they are a table of weights.
bool gains_from_integers(const CalibratedGraph& graph, const Operator& op) {
  const std::optional<Tie>& tie = graph.facts_of(op).tie;
  if (tie && tie->looks_up) {
    return std::ranges::any_of(graph.reals_among(op.inputs), [&](int tensor) { return graph.is_constant(tensor); });
  }
  return !tie && !graph.reals_among(op.outputs).empty();
}

}  // namespace

std::vector<OperatorChoice> choose_integer_operators(const CalibratedGraph& graph,
                                                     std::span<const std::optional<FloatReason>> ruled_out) {
  const std::vector<Operator>& operators = graph.subgraph.operators;
  const Obstacles obstacles(graph);
  const std::vector<bool> front_end = find_front_end(graph.model, graph.subgraph);
  std::vector<OperatorChoice> choices(operators.size());

  std::vector<bool> written_as_codes(graph.subgraph.tensors.size());
  for (std::size_t index = 0; index < operators.size(); ++index) {
    const Operator& op = operators[index];
    const std::vector<int> results = graph.reals_among(op.outputs);
    if (graph.only_decodes(op) || (results.empty() && graph.reals_among(op.inputs).empty())) continue;
    std::optional<FloatReason> reason = ruled_out[index] ? ruled_out[index] : obstacles.of(op);
    if (front_end[index]) reason = FloatReason::FrontEnd;
    if (!reason && !gains_from_integers(graph, op) && !any_marked(op.inputs, written_as_codes)) {
      reason = FloatReason::AmongFloats;
    }
    choices[index] = {!reason, reason};
    if (!reason) mark_all(results, written_as_codes);
  }

  // What only leads up to an integer operator joins it, so that the model turns to codes as early as it can.
  std::vector<bool> read_as_codes(graph.subgraph.tensors.size());
  for (std::size_t index = operators.size(); index-- > 0;) {
    const Operator& op = operators[index];
    OperatorChoice& choice = choices[index];
    if (choice.stays_float == FloatReason::AmongFloats && any_marked(op.outputs, read_as_codes)) choice = {true};
    if (choice.in_integers) mark_all(graph.reals_among(op.inputs), read_as_codes);
  }
  return choices;
}

}  // namespace circlet
