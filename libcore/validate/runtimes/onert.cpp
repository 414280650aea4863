// ONE's runtime, and its trainer onert_train.
#include <algorithm>

#include "validate/runtimes/conditions.h"
#include "validate/runtimes/sharing.h"

namespace circlet::profiles {
namespace {

std::string has_equal_strides(const Site& site) {
  const Index height = site.op.options.integer("stride_h");
  const Index width = site.op.options.integer("stride_w");
  return height == width ? "" : fmt::format("trains only equal strides, found {} and {}", height, width);
}

std::string joins_two_like_activations(const Site& site) {
  const Tensor* left = site.find(0);
  const Tensor* right = site.find(1);
  if (left == nullptr || right == nullptr) return {};
  if (left == right) return "trains only two different operands, found the same tensor twice";
  if (!site.model.data_of(*left).empty() || !site.model.data_of(*right).empty()) {
    return "trains only computed operands, found a constant";
  }
  if (left->shape == right->shape) return {};
  return fmt::format("trains only equal shapes, found {} and {}", to_string(left->shape), to_string(right->shape));
}

// The trainer puts the batch size in place of a -1 or of a leading 1.
std::string leaves_room_for_batch(const Site& site) {
  const Shape target = site.find(1) != nullptr ? integers_of(site, 1) : site.op.options.integers("new_shape");
  if (target.empty() || target[0] == 1 || std::ranges::count(target, -1) > 0) return {};
  return fmt::format("trains only a target shape that starts with 1 or holds -1, found {}", to_string(target));
}

std::string counts_axes_from_front(const Site& site) {
  if (site.op.options.flag("keep_dims")) return {};
  const Shape axes = integers_of(site, 1);
  if (std::ranges::none_of(axes, [](Index axis) { return axis < 0; })) return {};
  return fmt::format("needs keep_dims or axes that are not negative, found {}", to_string(axes));
}

std::vector<Diagnostic> check_interface(const Model& model, const Profile& profile) {
  std::vector<Diagnostic> found;
  const Subgraph& subgraph = model.subgraphs[0];
  const auto refuse = [&](int tensor, const std::string& limit) {
    const std::string place = tensor < 0 ? "" : tensor_label(model, 0, tensor) + ": ";
    found.push_back({Code::RuntimeLimit, fmt::format("{}{} trains {}", place, profile.name, limit), {0, -1, tensor}});
  };
  if (model.subgraphs.size() > 1) refuse(-1, fmt::format("one subgraph, found {}", model.subgraphs.size()));
  if (subgraph.outputs.size() > 1) {
    refuse(subgraph.outputs[1], fmt::format("one output, found {}", subgraph.outputs.size()));
  }
  for (const int input : subgraph.inputs) {
    const Tensor& tensor = subgraph.tensors[input];
    const Shape& shape = tensor.shape_signature.empty() ? tensor.shape : tensor.shape_signature;
    if (shape.empty() || (shape[0] != 1 && shape[0] != -1)) {
      refuse(input, fmt::format("only inputs whose first dimension is 1 or -1, found {}", to_string(shape)));
    }
  }
  for (int index = 0; index < std::ssize(subgraph.tensors); ++index) {
    if (subgraph.tensors[index].is_variable) refuse(index, "no model with a variable tensor");
  }
  return found;
}

Training onert_training() {
  constexpr std::string_view layers = "CONV_2D DEPTHWISE_CONV_2D FULLY_CONNECTED";
  constexpr std::string_view wrong = "gives wrong gradients";
  return {
      .operators =
          "ADD AVERAGE_POOL_2D CONV_2D DEPTHWISE_CONV_2D FULLY_CONNECTED MAX_POOL_2D MEAN MUL PAD RELU RELU6 "
          "RESHAPE SOFTMAX SUB",
      .layers = layers,
      .rules =
          {
              {"", type_in(0, "FLOAT32"), Code::RuntimeType},
              {layers, type_in(1, "FLOAT32"), Code::RuntimeType},
              {"", activation_in("NONE RELU RELU6")},
              {"FULLY_CONNECTED", rank_between(0, 2, 2)},
              {"CONV_2D", present(2)},
              {"CONV_2D DEPTHWISE_CONV_2D", options_are_one({"dilation_h_factor", "dilation_w_factor"})},
              {"DEPTHWISE_CONV_2D", has_equal_strides},
              {"ADD MUL SUB", joins_two_like_activations},
              {"PAD", rank_between(0, 0, 4)},
              {"RESHAPE", constant(1)},
              {"RESHAPE", leaves_room_for_batch},
              silently("SOFTMAX", wrong, options_are_one({"beta"})),
              silently("SOFTMAX", wrong, rank_between(0, 0, 2)),
              silently("MEAN", wrong, counts_axes_from_front),
          },
      .model_rules = {check_interface, find_shared_weights},
  };
}

}  // namespace

Profile onert() {
  return {
      .name = "onert",
      .kernels =
          {
              {"ABS ADD ADD_N ARG_MAX ARG_MIN AVERAGE_POOL_2D BATCH_MATMUL BATCH_TO_SPACE_ND CAST CONCATENATION "
               "CONV_2D COS DEPTH_TO_SPACE DEPTHWISE_CONV_2D DEQUANTIZE DIV ELU EMBEDDING_LOOKUP EQUAL EXP "
               "EXPAND_DIMS FILL FLOOR FLOOR_DIV FLOOR_MOD FULLY_CONNECTED GATHER GREATER GREATER_EQUAL "
               "HASHTABLE_LOOKUP IF L2_NORMALIZATION LEAKY_RELU LESS LESS_EQUAL LOG LOG_SOFTMAX LOGICAL_AND "
               "LOGICAL_NOT LOGICAL_OR LOGISTIC MAX_POOL_2D MAXIMUM MEAN MINIMUM MUL NEG NOT_EQUAL ONE_HOT PACK PAD "
               "PADV2 POW PRELU QUANTIZE RANGE RANK REDUCE_ANY REDUCE_MAX REDUCE_PROD RELU RELU6 RELU_N1_TO_1 RESHAPE "
               "RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR REVERSE_V2 ROUND RSQRT SELECT SELECT_V2 SHAPE SIN SLICE "
               "SOFTMAX SPACE_TO_BATCH_ND SPACE_TO_DEPTH SPLIT SPLIT_V SQRT SQUARE SQUARED_DIFFERENCE SQUEEZE "
               "STRIDED_SLICE SUB SUM TANH TILE TRANSPOSE TRANSPOSE_CONV UNIDIRECTIONAL_SEQUENCE_LSTM UNPACK WHILE "
               "ZEROS_LIKE"},
              {"ATTENTION BCQ_FULLY_CONNECTED BCQ_GATHER INSTANCE_NORM RMS_NORM ROPE"},
          },
      .unlisted = Severity::Warning,
      .custom_operators = "TFLite_Detection_PostProcess",
      .loads_plugins = true,
      .load_rules = {{"", type_not_in(0, "INT4"), Code::RuntimeType}, {"", type_not_in(1, "INT4"), Code::RuntimeType}},
      .run_rules =
          {
              {"", has_inline_data},
              {"CONV_2D", where(0, "FLOAT32", scale_per_channel(1, 0))},
              silently("DEQUANTIZE", "gives wrong outputs", at_most_one_scale(0)),
              {"INSTANCE_NORM", rank_between(0, 4, 4)},
          },
      .training = onert_training(),
  };
}

}  // namespace circlet::profiles
