#include "quantize/simulate/quantized_values.h"

#include "graph/primitive.h"
#include "model/calls.h"
#include "primitives/binary.h"
#include "primitives/constant.h"
#include "primitives/movement.h"
#include "primitives/narrowing.h"
#include "primitives/rounding.h"
#include "primitives/unary.h"
#include "primitives/update.h"

namespace circlet {
namespace {

// Gives change(x as [any, channels, run], scales, zero points) the shape of x.
template <class Change>
Value by_channel(Value x, Tensor tensor, Change change) {
  if (!tensor.sparsity) tensor.shape = x.shape();
  const auto [qparams_list, run, are_blocks] = channel_qparams(tensor);
  std::vector<float> scales, zero_points;
  for (const QuantParams& qparams : qparams_list) {
    scales.push_back(qparams.scale);
    zero_points.push_back(static_cast<float>(qparams.zero_point));
  }
  const Shape column{std::ssize(qparams_list), 1};
  const Value channels = reshape(x, {x.count() / run / column[0], column[0], run});
  return reshape(change(channels, constant(*x.graph, std::move(scales), column),
                        constant(*x.graph, std::move(zero_points), column)),
                 x.shape());
}

Value integer_codes(Value reals, const Tensor& tensor) { return convert(codes_of(reals, tensor), Element::Integer); }

Value rounded_by_channel(Value reals, const Tensor& tensor) {
  const CodeRange codes = code_range(tensor.type);
  const QuantParams whole_numbers{1, 0, codes};
  return by_channel(reals, tensor, [&](Value x, Value scales, Value zero_points) {
    return (rounded(x / scales + zero_points, {whole_numbers}) - zero_points) * scales;
  });
}

bool rescales_parts(const Op& op, const Tie& tie) {
  return tie.rescales_uint8 && op.output().type() == TensorType::UInt8 && op.output().tensor.quantized();
}

// Of this type, if one is given.
bool reads_coarse(const Op& op, std::optional<TensorType> type = {}) {
  for (int position = 0; position < op.input_count(); ++position) {
    if (!op.has_input(position)) continue;
    const Tensor& tensor = op.input(position).tensor;
    if (is_coarse(tensor) && tensor.type == type.value_or(tensor.type)) return true;
  }
  return false;
}

// Whether the operand goes to a subgraph that has a scale for it too.
bool is_passed_with_scale(const Op& op, int position) {
  return std::ranges::any_of(calls_of(op.file_operator()), [&](const SubgraphCall& call) {
    const Subgraph& callee = op.model().subgraphs[call.subgraph];
    const Index argument = position - call.first_argument;
    return argument >= 0 && argument < std::ssize(callee.inputs) && callee.tensors[callee.inputs[argument]].quantized();
  });
}

kernels::Clamp narrower(kernels::Clamp a, kernels::Clamp b) {
  return {std::max(a.low, b.low), std::min(a.high, b.high)};
}

// Rounding moves a result that is held at a bound by up to half a step, and the gate must still find it there.
kernels::Clamp gate_within(kernels::Clamp bounds, const QuantParams& qparams) {
  const float width = bounds.high - bounds.low;
  const float margin =
      std::isfinite(width) ? 0.51F * width / static_cast<float>(qparams.codes.most - qparams.codes.least) : 0;
  return {bounds.low == 0 ? 0 : bounds.low + margin, bounds.high - margin};
}

}  // namespace

Value reals_of(Value codes, const Tensor& tensor) {
  codes = convert(codes, Element::Real);
  if (!tensor.quantized() || codes.count() == 0) return codes;
  if (const std::optional<QuantParams> qparams = qparams_of(tensor)) {
    return affine(affine(codes, 1, -static_cast<double>(qparams->zero_point)), qparams->scale);
  }
  return by_channel(codes, tensor, [](Value x, Value scales, Value zero_points) { return (x - zero_points) * scales; });
}

Value codes_of(Value reals, const Tensor& tensor) {
  reals = convert(reals, Element::Real);
  if (!tensor.quantized() || reals.count() == 0) return reals;
  return by_channel(reals, tensor, [](Value x, Value scales, Value zero_points) {
    return unary(kernels::Unary::Round, x / scales) + zero_points;
  });
}

Value reinterpreted_as(const Tensor& output, Value value, const Tensor& input) {
  const auto has_channels = [](const Tensor& tensor) { return tensor.quantized() && !qparams_of(tensor); };
  if (!output.quantized()) return input.quantized() ? integer_codes(value, input) : value;
  if (input.quantized() && (has_channels(input) || has_channels(output) || qparams_of(input) == qparams_of(output))) {
    return value;
  }
  return reals_of(codes_of(value, input), output);
}

Value quantized_input(Value staged, const Tensor& tensor) {
  if (!tensor.quantized()) return staged;
  if (!staged.is_real()) return reals_of(staged, tensor);
  return is_coarse(tensor) ? rounded(staged, {*qparams_of(tensor)}) : staged;
}

// Between operators, the value of a quantized tensor is the real numbers that its codes stand for, and that of a plain
// integer tensor is its integers. A runtime's kernel sees only the codes. Most kernels apply the scales, so a float
// lowering on the real numbers computes what they do. The cases below are the kernels that do not: each is handed what
// it would make of the codes.
Value operand_for(const Op& op, int position, Value value) {
  const Tensor& tensor = op.input(position).tensor;
  if (!is_integer(tensor.type) || tensor.has_block_scales() || op.output_count() == 0) return value;
  const OperatorDefinition& definition = *find_operator(op.model(), op.file_operator());
  const QuantizationFacts& facts = definition.quantization;

  // A kernel that moves codes copies them, and they then mean what the output's scale says, even if that is another.
  const Tie* tie = facts.tie_into(op.output().type());
  if (tie != nullptr && tie->inputs.contains(position)) {
    return rescales_parts(op, *tie) ? convert(value, Element::Real)
                                    : reinterpreted_as(op.output().tensor, value, tensor);
  }

  // Its other inputs say what to move: indexes, axes and sizes. Some writers give those a scale, which no kernel reads.
  const bool is_index = tie != nullptr || (facts.tie && facts.tie->looks_up && !facts.tie->inputs.contains(position));
  const bool is_quantized_layer = !definition.parameters.empty() && reads_coarse(op);
  if (tensor.quantized()) {
    // Wide codes stand for real numbers only as a layer's bias, in a conversion, or on their way to a subgraph.
    // Elsewhere they are shapes or counts.
    const bool is_real =
        is_coarse(tensor) || is_quantized_layer || facts.changes_precision() || is_passed_with_scale(op, position);
    return is_index || facts.recoding == Recoding::Cast || !is_real ? integer_codes(value, tensor) : value;
  }

  // Plain integers beside codes: nothing says what they stand for, so any result would be a guess.
  if (!is_index && (is_quantized_layer || reads_coarse(op, tensor.type))) {
    fail(Code::BadQuantization, "{} has no scale; expected one, as the other inputs have", op.input(position).label());
  }
  return value;
}

ResultRounder::ResultRounder(Graph& graph, const FreeScales& scales) : scales_(scales) {
  if (scales.ranges.empty()) return;
  std::vector<float> ends;
  for (const FreeRange& range : scales.ranges) {
    ends.insert(ends.end(), {range.initial.span().low, range.initial.span().high});
  }
  spans_ = variable(constant(graph, std::move(ends), {std::ssize(scales.ranges), 2}));
  reaches_ = zero_variable(graph, spans_.shape());
  keep(spans_);
  keep(reaches_);
}

Value ResultRounder::stored(const Op& op, TensorRef output, Value result, NodeId first_node) const {
  const Tensor& tensor = op.model().subgraphs[output.subgraph].tensors[output.tensor];
  const QuantizationFacts& facts = quantization_facts(op);
  const bool quantizes = facts.recoding == Recoding::Quantize;
  // Nodes compute integers in 64 bits, where a runtime's would wrap around in their own type.
  if (!tensor.quantized()) return !result.is_real() && facts.can_overflow ? narrowed(result, tensor.type) : result;
  if (facts.recoding == Recoding::Cast || !result.is_real()) return reals_of(result, tensor);
  if (!is_coarse(tensor)) return result;
  const std::optional<QuantParams> qparams = qparams_of(tensor);
  if (!qparams) return quantizes ? rounded_by_channel(result, tensor) : result;

  Rounding rounding{*qparams};
  const Value last = behind_reshapes(result);
  if (const auto* unary = last.as<prim::Unary>();
      last.id >= first_node && unary != nullptr && unary->function.function == kernels::Unary::Clamp) {
    rounding.activation = {unary->function.a, unary->function.b};
    result = reshape(last.input(0), result.shape());
  }
  const Tie* tie = facts.tie_into(tensor.type);
  if (tie != nullptr && !tie->interpolates && !rounding.activation.active() && !rescales_parts(op, *tie)) return result;

  rounding.can_saturate = (tie == nullptr || rounding.activation.active()) && !facts.fixed_output;
  if (const int slot = scales_.range_of(output); slot != FreeScales::fixed) {
    const FreeRange& range = scales_.ranges[slot];
    rounding.activation = narrower(rounding.activation, range.bounds);
    rounding.open = gate_within(rounding.activation, *qparams);
    return rounded_in_span(result, rounding, {spans_, slot, !range.is_hidden});
  }
  // The largest of the weights that a QUANTIZE rounds lie at the ends, where they would be stuck.
  const bool rounds_weights = quantizes && !result.per_sample();
  const auto nearest_step = [&](float bound) { return qparams->real(qparams->code(bound)); };
  if (rounding.can_saturate && !rounds_weights) {
    rounding.open = {nearest_step(rounding.activation.low), nearest_step(rounding.activation.high)};
  }
  return rounded(result, rounding);
}

}  // namespace circlet
