// ONE's runtime for microcontrollers. What the format itself demands is left to the operators' configure checks.
#include <algorithm>

#include "validate/runtimes/conditions.h"
#include "validate/runtimes/sharing.h"

namespace circlet::profiles {
namespace {

std::string fits_operand_storage(const Site& site) {
  constexpr std::size_t most_inputs = 6;
  constexpr std::size_t most_outputs = 5;
  constexpr std::size_t most_dimensions = 6;
  if (site.op.inputs.size() > most_inputs || site.op.outputs.size() > most_outputs) {
    return fmt::format("takes at most {} inputs and {} outputs, found {} and {}", most_inputs, most_outputs,
                       site.op.inputs.size(), site.op.outputs.size());
  }
  for (int operand = result; operand < std::ssize(site.op.inputs); ++operand) {
    const Tensor* tensor = site.find(operand);
    if (tensor != nullptr && tensor->shape.size() > most_dimensions) {
      return fmt::format("takes at most {} dimensions, found {}", most_dimensions, to_string(tensor->shape));
    }
  }
  return {};
}

Message joins_one_quantization(const Site& site) {
  Message fault;
  for (int operand = 0; fault.empty() && operand < std::ssize(site.op.inputs); ++operand) {
    fault = one_scale({operand, result})(site);
    if (fault.empty()) fault = quantized_as_result(operand)(site);
  }
  return fault;
}

Index count_of(const Site& site, int operand) {
  const Tensor* tensor = site.find(operand);
  return tensor != nullptr ? element_count(tensor->shape) : 0;
}

// Dimension `axis`, or the last one for -1; 1 where there is none.
Index size_of(const Site& site, int operand, int axis) {
  const Tensor* tensor = site.find(operand);
  if (tensor == nullptr || tensor->shape.empty() || axis >= std::ssize(tensor->shape)) return 1;
  return axis < 0 ? tensor->shape.back() : tensor->shape[axis];
}

// An output that is declared with one element marks a shape that comes at run time.
Message has_known_target(const Site& site) { return count_of(site, result) == 1 ? "" : constant(1)(site); }

std::string has_short_indexes(const Site& site) {
  const Index length = size_of(site, 1, -1);
  return length <= 5 ? "" : fmt::format("takes indexes of at most 5 coordinates, found {}", length);
}

std::string splits_evenly(const Site& site) {
  const auto shape = [&](int tensor) { return tensor < 0 ? Shape{} : site.subgraph.tensors[tensor].shape; };
  for (const int output : site.op.outputs) {
    if (shape(output) == shape(site.op.outputs[0])) continue;
    return fmt::format("needs equal parts, found {} and {}", to_string(shape(site.op.outputs[0])),
                       to_string(shape(output)));
  }
  return {};
}

Message has_zero_at_zero(const Site& site) {
  const Tensor* tensor = site.find(0);
  if (tensor == nullptr || !tensor->quantization || tensor->quantization->zero_point.empty()) return {};
  const Index zero = tensor->quantization->zero_point[0];
  return zero == 0 ? quantized_as_result(0)(site) : fmt::format("needs a zero point of 0, found {}", zero);
}

std::string has_one_row(const Site& site) {
  const Index rows = count_of(site, result) / std::max<Index>(size_of(site, result, -1), 1);
  return rows == 1 ? "" : fmt::format("needs one row, found {}", rows);
}

std::string has_one_image(const Site& site) {
  return size_of(site, 0, 0) == 1 ? "" : fmt::format("needs a batch of 1, found {}", size_of(site, 0, 0));
}

bool is_pointwise(const Site& site) { return size_of(site, 1, 1) == 1 && size_of(site, 1, 2) == 1; }

std::string has_no_padding(const Site& site) {
  const bool same = site.op.options.integer("padding") == 0;
  return same && !is_pointwise(site) ? "needs VALID padding, found SAME" : "";
}

std::string passes_gradient_back(const Site& site) {
  if (!site.follows_weights || (is_pointwise(site) && size_of(site, 1, 0) == 1)) return {};
  return fmt::format("needs a single 1x1 filter, found {} of {}x{}", size_of(site, 1, 0), size_of(site, 1, 1),
                     size_of(site, 1, 2));
}

std::string has_separate_windows(const Site& site) {
  const Options& options = site.op.options;
  const Shape window{options.integer("filter_height"), options.integer("filter_width")};
  const Shape strides{options.integer("stride_h"), options.integer("stride_w")};
  const auto overlaps = [&](int axis) { return window[axis] > strides[axis] && size_of(site, result, axis + 1) > 1; };
  if (!overlaps(0) && !overlaps(1)) return {};
  return fmt::format("needs windows that do not overlap, found {} at strides {}", to_string(window),
                     to_string(strides));
}

std::string keeps_every_element(const Site& site) {
  if (count_of(site, 0) != count_of(site, result)) {
    return fmt::format("needs all {} elements kept, found {}", count_of(site, 0), count_of(site, result));
  }
  const Shape strides = integers_of(site, 3);
  if (std::ranges::none_of(strides, [](Index stride) { return stride < 0; })) return {};
  return fmt::format("needs the elements in their order, found strides {}", to_string(strides));
}

std::vector<Kernel> onert_micro_kernels() {
  return {
      {"ABS ADD_N ARG_MAX ARG_MIN BATCH_MATMUL BATCH_TO_SPACE_ND CAST CEIL COS ELU EXP FLOOR FLOOR_DIV FLOOR_MOD GRU "
       "L2_NORMALIZATION L2_POOL_2D LOG LOG_SOFTMAX MAXIMUM MINIMUM NEG ROUND SIN SPACE_TO_BATCH_ND SPLIT_V SQRT "
       "SQUARE",
       "FLOAT32"},
      {"GATHER_ND QUANTIZE", "FLOAT32", Purpose::Load},
      {"SELECT_V2 TRANSPOSE_CONV", "FLOAT32", Purpose::Run, result},
      {"AVERAGE_POOL_2D CONV_2D DEPTHWISE_CONV_2D LEAKY_RELU LOGISTIC MAX_POOL_2D MEAN PAD RELU RELU6 RSQRT SOFTMAX "
       "SPACE_TO_DEPTH SQUARED_DIFFERENCE SUM SVDF TANH TRANSPOSE UNPACK ZEROS_LIKE",
       "FLOAT32 INT8"},
      {"SPLIT", "FLOAT32 INT8", Purpose::Run, result},
      {"GATHER", "FLOAT32 INT8 INT32", Purpose::Load},
      {"STRIDED_SLICE", "FLOAT32 INT8 INT32"},
      {"ADD CONCATENATION MUL PACK REDUCE_MAX REDUCE_PROD SUB", "FLOAT32 INT8 INT32 INT64"},
      {"DIV EQUAL GREATER GREATER_EQUAL LESS_EQUAL NOT_EQUAL SLICE", "FLOAT32 INT32 INT64"},
      {"LESS", "FLOAT32 INT8 UINT8 INT32 INT64"},
      {"FILL", "FLOAT32 INT32", Purpose::Run, result},
      {"FULLY_CONNECTED", "FLOAT32 INT8 INT16"},
      {"DEQUANTIZE", "INT8"},
      {"EXPAND_DIMS LOGICAL_AND LOGICAL_NOT LOGICAL_OR RESHAPE SHAPE WHILE"},
  };
}

std::vector<Rule> load_rules() {
  return {
      {"ADD_N ARG_MAX ARG_MIN", type_not_in(0, "INT8 INT16"), Code::RuntimeType},
      {"ARG_MAX ARG_MIN SHAPE", type_in(result, "INT32"), Code::RuntimeType},
      {"ARG_MAX ARG_MIN BATCH_TO_SPACE_ND GATHER GATHER_ND MEAN PAD REDUCE_MAX REDUCE_PROD SLICE SPACE_TO_BATCH_ND "
       "SPLIT_V STRIDED_SLICE SUM TRANSPOSE",
       type_in(1, "INT32"), Code::RuntimeType},
      {"BATCH_TO_SPACE_ND SLICE SPACE_TO_BATCH_ND SPLIT_V STRIDED_SLICE", type_in(2, "INT32"), Code::RuntimeType},
      {"BATCH_MATMUL CONV_2D DEPTHWISE_CONV_2D", same_type(1, 0), Code::RuntimeType},
      {"BATCH_MATMUL DEPTHWISE_CONV_2D", same_type(result, 0), Code::RuntimeType},
      {"TRANSPOSE_CONV", same_type(1, 2), Code::RuntimeType},
      {"SVDF", where(0, "FLOAT32", same_type(1, 0)), Code::RuntimeType},
      {"FULLY_CONNECTED", where(1, "FLOAT32 UINT8 INT16", same_type(1, 0)), Code::RuntimeType},
      {"FULLY_CONNECTED", where(1, "UINT8 INT16", type_in(2, "INT32")), Code::RuntimeType},
      {"FULLY_CONNECTED", where(1, "INT8", type_in(0, "FLOAT32 INT8")), Code::RuntimeType},
      {"FULLY_CONNECTED", where(1, "INT8", type_in(result, "FLOAT32 INT8")), Code::RuntimeType},
      {"", fits_operand_storage},
      {"ABS AVERAGE_POOL_2D CEIL COS ELU EXP FLOOR L2_NORMALIZATION L2_POOL_2D LEAKY_RELU LOG LOG_SOFTMAX LOGISTIC "
       "MAX_POOL_2D NEG RELU RELU6 ROUND RSQRT SIN SOFTMAX SQRT SQUARE TANH ZEROS_LIKE",
       one_scale({0, result})},
      {"ADD BATCH_MATMUL DIV FLOOR_DIV FLOOR_MOD MUL SQUARED_DIFFERENCE SUB", one_scale({0, 1, result})},
      {"FULLY_CONNECTED", where(0, "INT8 UINT8 INT16", one_scale({0, 1, result}))},
      {"CONV_2D", scale_per_channel(1, 0)},
      {"DEPTHWISE_CONV_2D", scale_per_channel(1, 3)},
      {"DEPTHWISE_CONV_2D", activation_in("NONE RELU RELU6 RELU_N1_TO_1")},
      {"CONCATENATION", activation_in("NONE")},
      {"CONCATENATION", where(0, "INT8 INT16", joins_one_quantization)},
      {"GATHER", quantized_as_result(0)},
      {"GATHER_ND", has_short_indexes},
      {"BATCH_TO_SPACE_ND SPACE_TO_BATCH_ND", rank_between(0, 3, 4)},
      {"SLICE", rank_between(0, 0, 5)},
      {"EXPAND_DIMS", constant(1)},
      {"SPLIT", constant(0)},
      {"SPLIT_V", constant(2)},
      {"RESHAPE", has_known_target},
  };
}

std::vector<Rule> run_rules() {
  constexpr std::string_view wrong = "gives wrong outputs";
  return {
      {"CAST", type_in(result, "INT8 INT16 INT32"), Code::RuntimeType},
      {"QUANTIZE", type_in(result, "INT8"), Code::RuntimeType},
      {"FULLY_CONNECTED", type_in(1, "FLOAT32 INT8 INT16"), Code::RuntimeType},
      {"", has_inline_data},
      silently("DEQUANTIZE", wrong, at_most_one_scale(0)),
      silently("SPLIT_V", wrong, splits_evenly),
      silently("LOGISTIC", wrong, quantized_as_result(0)),
      silently("LEAKY_RELU RELU", wrong, where(0, "INT8", has_zero_at_zero)),
      silently("RELU6", wrong, where(0, "INT8", always("ignores the scale and zero point of INT8"))),
  };
}

Training onert_micro_training() {
  constexpr std::string_view wrong = "gives wrong gradients";
  constexpr std::string_view layers = "CONV_2D FULLY_CONNECTED GRU";
  return {
      .operators = "CONV_2D FULLY_CONNECTED GRU MAX_POOL_2D RESHAPE SOFTMAX STRIDED_SLICE",
      .layers = layers,
      .skips_frozen_start = true,
      .rules =
          {
              {"", type_in(0, "FLOAT32"), Code::RuntimeType},
              {layers, type_in(1, "FLOAT32"), Code::RuntimeType},
              {"CONV_2D FULLY_CONNECTED", activation_in("NONE RELU")},
              {"MAX_POOL_2D", activation_in("NONE")},
              {"FULLY_CONNECTED SOFTMAX", rank_between(0, 2, 2)},
              {"SOFTMAX", has_one_row},
              silently("SOFTMAX", wrong, options_are_one({"beta"})),
              silently("FULLY_CONNECTED", wrong, has_one_row),
              silently("CONV_2D", wrong, has_one_image),
              silently("CONV_2D", wrong, has_no_padding),
              silently("CONV_2D", wrong,
                       options_are_one({"stride_h", "stride_w", "dilation_h_factor", "dilation_w_factor"})),
              silently("CONV_2D", "gives the layers ahead wrong gradients", passes_gradient_back),
              silently("MAX_POOL_2D", wrong, has_separate_windows),
              silently("STRIDED_SLICE", wrong, keeps_every_element),
              silently("GRU", wrong, always("has a sign error in the update gate, and no flow through time")),
          },
      .model_rules = {find_shared_weights, find_branches},
  };
}

}  // namespace

Profile onert_micro() {
  return {.name = "onert-micro",
          .kernels = onert_micro_kernels(),
          .load_rules = load_rules(),
          .run_rules = run_rules(),
          .training = onert_micro_training()};
}

}  // namespace circlet::profiles
