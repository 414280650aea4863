#include "quantize/simulate/quantized_values.h"

#include "base/one_of.h"
#include "graph/primitive.h"
#include "primitives/binary.h"
#include "primitives/constant.h"
#include "primitives/movement.h"
#include "primitives/narrowing.h"
#include "primitives/rounding.h"
#include "primitives/unary.h"
#include "primitives/update.h"
#include "quantize/scheme/quantization_rules.h"

namespace circlet {
namespace {

// Wider codes are too fine for float32 to round to.
bool is_coarse(const Tensor& tensor) { return tensor.quantized() && bits_per_element(tensor.type) <= 16; }

// Gives change(x as [any, channels, run], scales, zero points) the shape of x.
template <class Change>
Value by_channel(Value x, Tensor tensor, Change change) {
  if (!tensor.sparsity) tensor.shape = x.shape();
  const auto [grids, run] = channel_grids(tensor);
  std::vector<float> scales, zero_points;
  for (const Grid& grid : grids) {
    scales.push_back(grid.scale);
    zero_points.push_back(static_cast<float>(grid.zero_point));
  }
  const Shape column{std::ssize(grids), 1};
  const Value channels = reshape(x, {x.count() / run / column[0], column[0], run});
  return reshape(change(channels, constant(*x.graph, std::move(scales), column),
                        constant(*x.graph, std::move(zero_points), column)),
                 x.shape());
}

Value integer_codes(Value reals, const Tensor& tensor) { return convert(codes_of(reals, tensor), Element::Integer); }

Value rounded_by_channel(Value reals, const Tensor& tensor) {
  const CodeRange codes = code_range(tensor.type);
  const Grid whole_numbers{1, 0, codes};
  return by_channel(reals, tensor, [&](Value x, Value scales, Value zero_points) {
    return (rounded(x / scales + zero_points, {whole_numbers}) - zero_points) * scales;
  });
}

// A kernel that moves codes does not notice that its output's grid is another.
Value on_grid_of(const Tensor& output, Value value, const Tensor& input) {
  const auto has_channels = [](const Tensor& tensor) { return tensor.quantized() && !grid_of(tensor); };
  if (!output.quantized()) return input.quantized() ? integer_codes(value, input) : value;
  if (input.quantized() && (has_channels(input) || has_channels(output) || grid_of(input) == grid_of(output))) {
    return value;
  }
  return reals_of(codes_of(value, input), output);
}

// Alone among the operators that move codes, this one rescales them.
bool rescales_parts(const Op& op) {
  return op.model().type_of(op.file_operator()) == "CONCATENATION" && op.output().type() == TensorType::UInt8 &&
         op.output().tensor.quantized();
}

// Nodes compute integers in 64 bits, where a runtime's would wrap around in their own type.
bool can_overflow(std::string_view type) {
  return is_one_of(type, {"ABS", "ADD", "ADD_N", "CUMSUM", "MUL", "NEG", "POW", "REDUCE_PROD", "SQUARE",
                          "SQUARED_DIFFERENCE", "SUB", "SUM"});
}

bool reads_coarse(const Op& op) {
  for (int position = 0; position < op.input_count(); ++position) {
    if (op.has_input(position) && is_coarse(op.input(position).tensor)) return true;
  }
  return false;
}

bool shares_type_with_coarse(const Op& op, TensorType type) {
  for (int position = 0; position < op.input_count(); ++position) {
    if (op.has_input(position) && op.input(position).type() == type && is_coarse(op.input(position).tensor))
      return true;
  }
  return false;
}

kernels::Clamp narrower(kernels::Clamp a, kernels::Clamp b) {
  return {std::max(a.low, b.low), std::min(a.high, b.high)};
}

// Rounding moves a result that is held at a bound by up to half a step, and the gate must still find it there.
kernels::Clamp gate_within(kernels::Clamp bounds, const Grid& grid) {
  const float width = bounds.high - bounds.low;
  const float margin =
      std::isfinite(width) ? 0.51F * width / static_cast<float>(grid.codes.most - grid.codes.least) : 0;
  return {bounds.low == 0 ? 0 : bounds.low + margin, bounds.high - margin};
}

}  // namespace

Value reals_of(Value codes, const Tensor& tensor) {
  codes = convert(codes, Element::Real);
  if (!tensor.quantized() || codes.count() == 0) return codes;
  if (const std::optional<Grid> grid = grid_of(tensor)) {
    return affine(affine(codes, 1, -static_cast<double>(grid->zero_point)), grid->scale);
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

Value quantized_input(Value staged, const Tensor& tensor) {
  if (!tensor.quantized()) return staged;
  if (!staged.is_real()) return reals_of(staged, tensor);
  return is_coarse(tensor) ? rounded(staged, {*grid_of(tensor)}) : staged;
}

Value operand_for(const Op& op, int position, Value value) {
  const Tensor& tensor = op.input(position).tensor;
  if (!is_integer(tensor.type) || op.output_count() == 0) return value;
  const std::string& type = op.model().type_of(op.file_operator());
  const Tie* tie = tie_of(type, op.output().type());
  if (tie != nullptr && tie->inputs.contains(position)) {
    return rescales_parts(op) ? convert(value, Element::Real) : on_grid_of(op.output().tensor, value, tensor);
  }
  const OperatorDefinition& definition = *find_operator(type);
  const bool looks_up = type == "GATHER" || type == "EMBEDDING_LOOKUP";
  const bool is_index = tie != nullptr || (looks_up && !definition.parameters.contains(position));
  const bool has_weights = !definition.parameters.empty() && reads_coarse(op);
  if (tensor.quantized()) {
    const bool is_real = is_coarse(tensor) || has_weights || type == "QUANTIZE" || type == "DEQUANTIZE";
    return is_index || type == "CAST" || !is_real ? integer_codes(value, tensor) : value;
  }
  if (!is_index && (has_weights || shares_type_with_coarse(op, tensor.type))) {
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
  const std::string& type = op.model().type_of(op.file_operator());
  if (!tensor.quantized()) return !result.is_real() && can_overflow(type) ? narrowed(result, tensor.type) : result;
  if (type == "CAST" || !result.is_real()) return reals_of(result, tensor);
  if (!is_coarse(tensor)) return result;
  const std::optional<Grid> grid = grid_of(tensor);
  if (!grid) return type == "QUANTIZE" ? rounded_by_channel(result, tensor) : result;

  Rounding rounding{*grid};
  const Value last = behind_reshapes(result);
  if (const auto* unary = last.as<prim::Unary>();
      last.id >= first_node && unary != nullptr && unary->function.function == kernels::Unary::Clamp) {
    rounding.activation = {unary->function.a, unary->function.b};
    result = reshape(last.input(0), result.shape());
  }
  const Tie* tie = tie_of(type, tensor.type);
  if (tie != nullptr && !tie->interpolates && !rounding.activation.active() && !rescales_parts(op)) return result;

  rounding.can_saturate = (tie == nullptr || rounding.activation.active()) && !fixed_grid(type, TensorType::Int8);
  if (const int slot = scales_.range_of(output); slot != FreeScales::fixed) {
    const FreeRange& range = scales_.ranges[slot];
    rounding.activation = narrower(rounding.activation, range.bounds);
    rounding.open = gate_within(rounding.activation, *grid);
    return rounded_in_span(result, rounding, {spans_, slot, !range.is_hidden});
  }
  // The largest of the weights that a QUANTIZE rounds lie at the ends, where they would be stuck.
  const bool rounds_weights = type == "QUANTIZE" && !result.per_sample();
  const auto on_grid = [&](float bound) { return grid->real(grid->code(bound)); };
  if (rounding.can_saturate && !rounds_weights) {
    rounding.open = {on_grid(rounding.activation.low), on_grid(rounding.activation.high)};
  }
  return rounded(result, rounding);
}

}  // namespace circlet
