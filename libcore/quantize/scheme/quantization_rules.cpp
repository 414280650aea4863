#include "quantize/scheme/quantization_rules.h"

#include <algorithm>
#include <cmath>

namespace circlet {
namespace {

constexpr WeightedLayer weighted_layers[] = {{"CONV_2D"},
                                             {.type = "DEPTHWISE_CONV_2D", .channel_axis = 3},
                                             {"FULLY_CONNECTED"},
                                             {.type = "TRANSPOSE_CONV", .input = 2, .bias = 3}};

// For INT8. UINT8 has the same range, so its zero point is 128 higher.
struct FixedRange {
  std::string_view type;
  float scale;
  Index zero_point;
};
constexpr FixedRange fixed_ranges[] = {{"L2_NORMALIZATION", 1.0F / 128, 0},
                                       {"LOGISTIC", 1.0F / 256, -128},
                                       {"LOG_SOFTMAX", 1.0F / 16, 127},
                                       {"SOFTMAX", 1.0F / 256, -128},
                                       {"TANH", 1.0F / 128, 0}};

constexpr std::string_view activation_field = "fused_activation_function";

struct FusingOperator {
  std::string_view type, options;
};
constexpr FusingOperator fusing_operators[] = {{"ADD", "AddOptions"},
                                               {"CONV_2D", "Conv2DOptions"},
                                               {"DEPTHWISE_CONV_2D", "DepthwiseConv2DOptions"},
                                               {"FULLY_CONNECTED", "FullyConnectedOptions"},
                                               {"MUL", "MulOptions"},
                                               {"SUB", "SubOptions"},
                                               {"TRANSPOSE_CONV", "TransposeConvOptions"}};

constexpr Tie ties[] = {{.type = "AVERAGE_POOL_2D", .interpolates = true},
                        {"BATCH_TO_SPACE_ND"},
                        {"BROADCAST_TO"},
                        {"CONCATENATION", InputSet::all()},
                        {"DENSIFY"},
                        {"DEPTH_TO_SPACE"},
                        {"DYNAMIC_UPDATE_SLICE", {0, 1}},
                        {"EMBEDDING_LOOKUP", {1}},
                        {"EXPAND_DIMS"},
                        {"FILL", {1}},
                        {"GATHER"},
                        {"GATHER_ND"},
                        {"MAXIMUM", InputSet::all()},
                        {"MAX_POOL_2D"},
                        {"MINIMUM", InputSet::all()},
                        {"MIRROR_PAD"},
                        {"PACK", InputSet::all()},
                        {"PAD"},
                        {"PADV2", {0, 2}},
                        {"REDUCE_MAX"},
                        {"REDUCE_MIN"},
                        {"RESHAPE"},
                        {.type = "RESIZE_BILINEAR", .interpolates = true},
                        {"RESIZE_NEAREST_NEIGHBOR"},
                        {"REVERSE_SEQUENCE"},
                        {"REVERSE_V2"},
                        {"SELECT", {1, 2}},
                        {"SELECT_V2", {1, 2}},
                        {"SLICE"},
                        {"SPACE_TO_BATCH_ND"},
                        {"SPACE_TO_DEPTH"},
                        {"SPLIT", {1}},
                        {"SPLIT_V"},
                        {"SQUEEZE"},
                        {"STRIDED_SLICE"},
                        {"TILE"},
                        {"TOPK_V2"},
                        {"TRANSPOSE"},
                        {"UNPACK"}};

template <class Rule, std::size_t Count>
const Rule* rule_for(const Rule (&rules)[Count], std::string_view type) {
  const Rule* found = std::ranges::find(rules, type, &Rule::type);
  return found == std::end(rules) ? nullptr : found;
}

}  // namespace

const WeightedLayer* weighted_layer(std::string_view type) { return rule_for(weighted_layers, type); }

std::vector<Grid> bias_grids(float input_scale, std::span<const float> weight_scales, TensorType type) {
  std::vector<Grid> grids;
  grids.reserve(weight_scales.size());
  for (const float scale : weight_scales) grids.push_back({input_scale * scale, 0, code_range(type)});
  return grids;
}

std::optional<Grid> fixed_grid(std::string_view type, TensorType output) {
  const FixedRange* range = rule_for(fixed_ranges, type);
  if (range == nullptr || bits_per_element(output) != 8) return std::nullopt;
  return Grid{range->scale, range->zero_point + (output == TensorType::UInt8 ? 128 : 0), code_range(output)};
}

bool may_have_dropped_clamp(const Model& model, const Operator& op) {
  return rule_for(fusing_operators, model.type_of(op)) != nullptr && !op.options.flag(activation_field);
}

kernels::Clamp dropped_clamp(const Grid& grid) {
  const auto [low, high] = grid.span();
  if (low != 0) return {};
  return std::abs(high - 6) < grid.scale ? kernels::Clamp{0, high} : kernels::Clamp{.low = 0};
}

bool restore_dropped_clamp(const Model& model, const Subgraph& subgraph, Operator& op) {
  if (!may_have_dropped_clamp(model, op)) return false;
  const std::optional<Grid> grid = grid_of(subgraph.tensors[op.outputs[0]]);
  const kernels::Clamp bounds = grid ? dropped_clamp(*grid) : kernels::Clamp{};
  if (!bounds.active()) return false;
  const std::string_view table = rule_for(fusing_operators, model.type_of(op))->options;
  if (op.options.table != table) op.options = {table};
  std::erase_if(op.options.fields, [](const Options::Field& field) { return field.name == activation_field; });
  const bool ends_at_six = std::isfinite(bounds.high);
  // Named and copied, since GCC 12 warns falsely about moving the variant of a temporary.
  const Options::Field clamp{activation_field, std::int64_t{ends_at_six ? 3 : 1}, ends_at_six ? "RELU6" : "RELU"};
  op.options.fields.push_back(clamp);
  return true;
}

const Tie* tie_of(std::string_view type, TensorType output) {
  // A lookup into floats dequantizes.
  return is_integer(output) ? rule_for(ties, type) : nullptr;
}

}  // namespace circlet
