#include "quantize/convert/channel_groups.h"

#include <algorithm>
#include <map>
#include <string_view>

#include "base/disjoint_sets.h"
#include "ops/operator.h"
#include "quantize/scheme/real_values.h"
#include "select/parameters.h"
#include "select/split_constants.h"

namespace circlet {
namespace {

// Each commutes with a positive factor on the channels of its first input, if its result has as many.
constexpr std::string_view channelwise_types[] = {
    "RELU",    "LEAKY_RELU", "PRELU",       "MAX_POOL_2D",     "AVERAGE_POOL_2D",        "PAD",
    "RESHAPE", "SQUEEZE",    "EXPAND_DIMS", "RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR"};

// Ties the tensors that need the same factors, and pins those that can take none.
class ChannelTies {
 public:
  ChannelTies(const Model& model, int index, const std::vector<bool>& untouched)
      : model_(model),
        subgraph_(model.subgraphs[index]),
        sources_(stored_sources(model, subgraph_)),
        reads_(count_reads(model, subgraph_)),
        buffer_users_(count_buffer_users(model)),
        tied_(subgraph_.tensors.size()),
        is_pinned_(subgraph_.tensors.size(), true) {
    for (const Operator& op : subgraph_.operators) {
      for (const int output : op.outputs) {
        if (output >= 0) is_pinned_[output] = !is_activation(output) || channels(output) < 2;
      }
    }
    pin_all(subgraph_.outputs);
    for (std::size_t position = 0; position < subgraph_.operators.size(); ++position) {
      const Operator& op = subgraph_.operators[position];
      if ((position < untouched.size() && untouched[position]) || !follow(op)) {
        pin_all(op.inputs);
        pin_all(op.outputs);
      }
    }
    // One operand of a product passes its factors on. By now it shows which of them can.
    for (const Operator* op : products_) {
      const int carrier = is_pinned(op->inputs[0]) ? 1 : 0;
      tie(op->inputs[carrier], op->outputs[0]);
      pin(op->inputs[1 - carrier]);
    }
  }

  std::vector<ChannelGroup> groups() {
    std::map<int, ChannelGroup> by_root;
    for (int tensor = 0; tensor < std::ssize(subgraph_.tensors); ++tensor) {
      if (is_pinned(tensor)) continue;
      ChannelGroup& group = by_root[tied_.root_of(tensor)];
      group.channels = channels(tensor);
      group.activations.push_back(tensor);
    }
    for (const auto& [activation, role, constant] : duties_) {
      if (!is_pinned(activation)) (by_root[tied_.root_of(activation)].*role).push_back(constant);
    }
    std::vector<ChannelGroup> found;
    for (auto& [root, group] : by_root) {
      if (!group.depthwise_weights.empty() || !group.mixing_weights.empty()) found.push_back(std::move(group));
    }
    return found;
  }

 private:
  using Role = std::vector<ChannelConstant> ChannelGroup::*;
  struct Duty {
    int activation;
    Role role;
    ChannelConstant constant;
  };

  // False if the operator lets no factor in or out.
  bool follow(const Operator& op) {
    if (op.inputs.empty() || op.outputs.size() != 1) return false;
    constexpr int relu = 1;
    if (op.options.integer("fused_activation_function") > relu) pin(op.outputs[0]);
    const std::string& type = model_.type_of(op);
    if (const std::optional<WeightedLayer>& layer = quantization_facts(model_, op).layer) {
      return follow_layer(op, type, *layer);
    }
    if (type == "ADD" || type == "SUB") return follow_sum(op);
    if (type == "MUL") return follow_product(op);
    const bool is_channelwise = std::ranges::count(channelwise_types, type) > 0 || (type == "MEAN" && keeps_last(op));
    if (!is_channelwise || op.inputs.size() > 2) return false;  // a third is what to pad with
    tie(op.inputs[0], op.outputs[0]);
    pin_all(std::span(op.inputs).subspan(1));
    return true;
  }

  bool follow_layer(const Operator& op, const std::string& type, const WeightedLayer& layer) {
    const bool is_depthwise = type == "DEPTHWISE_CONV_2D";
    if (!is_depthwise && type != "CONV_2D" && type != "FULLY_CONNECTED" && type != "TRANSPOSE_CONV") return false;
    const int input = op.inputs[layer.input], weights = op.inputs[1], result = op.outputs[0];
    if (!is_own_constant(weights) || subgraph_.tensors[weights].shape.size() < 2) return false;
    const Shape& shape = subgraph_.tensors[weights].shape;
    const Index units = is_depthwise ? shape.back() : shape[0];
    if (is_depthwise && channels(input) > 0 && units % channels(input) == 0) {
      duties_.push_back({input, &ChannelGroup::depthwise_weights, {weights, units / channels(input)}});
    } else if (!is_depthwise && channels(input) == shape.back()) {
      duties_.push_back({input, &ChannelGroup::mixing_weights, {weights}});
    } else {
      pin(input);
    }
    if (channels(result) != units) pin(result);
    duties_.push_back({result, &ChannelGroup::gains, {weights, is_depthwise ? 1 : element_count(shape) / units}});
    if (layer.has_bias(op)) add_offset(result, op.inputs[layer.bias]);
    return true;
  }

  bool follow_sum(const Operator& op) {
    for (const int input : op.inputs) {
      if (is_activation(input)) {
        tie(input, op.outputs[0]);
      } else {
        add_offset(op.outputs[0], input);
      }
    }
    return true;
  }

  bool follow_product(const Operator& op) {
    const int result = op.outputs[0];
    if (is_activation(op.inputs[0]) && is_activation(op.inputs[1])) {
      products_.push_back(&op);
      return true;
    }
    const int position = is_activation(op.inputs[0]) ? 0 : 1;
    const int input = op.inputs[position], gain = op.inputs[1 - position];
    if (is_own_constant(gain) && channels(gain) == channels(result)) {
      pin(input);
      duties_.push_back({result, &ChannelGroup::gains, {gain}});
    } else {
      tie(input, result);
    }
    return true;
  }

  // Converters share one bias of zeros among layers, which no factor changes.
  void add_offset(int activation, int constant) {
    if (is_own_constant(constant) && channels(constant) == channels(activation)) {
      duties_.push_back({activation, &ChannelGroup::offsets, {constant}});
    } else if (!is_stored(constant) || std::ranges::any_of(values_of(constant), [](float x) { return x != 0; })) {
      pin(activation);
      pin(constant);
    }
  }

  bool keeps_last(const Operator& reduction) const {
    if (!is_stored(reduction.inputs[1])) return false;
    const auto last = static_cast<float>(std::ssize(subgraph_.tensors[reduction.inputs[0]].shape) - 1);
    return std::ranges::none_of(values_of(reduction.inputs[1]), [&](float axis) { return axis == -1 || axis == last; });
  }

  // 0 where the file leaves that open.
  Index channels(int index) const {
    const Tensor& tensor = subgraph_.tensors[index];
    const bool is_open = !tensor.shape_signature.empty() && tensor.shape_signature.back() < 0;
    return tensor.shape.empty() || is_open ? 0 : tensor.shape.back();
  }
  bool is_stored(int index) const {
    return !subgraph_.tensors[index].is_variable && !model_.data_of(subgraph_.tensors[index]).empty();
  }
  bool is_activation(int index) const {
    const Tensor& tensor = subgraph_.tensors[index];
    return tensor.type == TensorType::Float32 && !tensor.is_variable && !is_stored(sources_[index]);
  }
  bool is_own_constant(int index) const {
    const Tensor& tensor = subgraph_.tensors[index];
    return is_stored(index) && tensor.type == TensorType::Float32 && !tensor.sparsity && tensor.compression == 0 &&
           reads_[index] == 1 && buffer_users_[tensor.buffer] == 1;
  }
  std::vector<float> values_of(int constant) const {
    return dense_reals(model_, subgraph_, subgraph_.tensors[constant]);
  }

  bool is_pinned(int tensor) { return is_pinned_[tied_.root_of(tensor)]; }
  void pin(int tensor) {
    if (tensor >= 0) is_pinned_[tied_.root_of(tensor)] = true;
  }
  void pin_all(std::span<const int> tensors) {
    for (const int tensor : tensors) pin(tensor);
  }
  void tie(int first, int second) {
    const bool pins = is_pinned(first) || is_pinned(second) || channels(first) != channels(second);
    tied_.join(first, second);
    if (pins) pin(first);
  }

  const Model& model_;
  const Subgraph& subgraph_;
  std::vector<int> sources_, reads_, buffer_users_;
  DisjointSets tied_;
  std::vector<bool> is_pinned_;  // by root
  std::vector<Duty> duties_;
  std::vector<const Operator*> products_;  // of two activations
};

}  // namespace

std::vector<ChannelGroup> find_channel_groups(const Model& model, int subgraph, const std::vector<bool>& untouched) {
  return ChannelTies(model, subgraph, untouched).groups();
}

}  // namespace circlet
