#include "edit/tail.h"

#include <utility>

#include "base/one_of.h"
#include "model/producers.h"
#include "ops/registry.h"
#include "quantize/simulate/dropped_clamp.h"
#include "select/parameters.h"

namespace circlet {
namespace {

// A narrower output is taken for a few values, such as a bounded regression's, whatever its activation.
constexpr Index least_embedding_width = 8;

Index last_size(const Tensor& tensor) { return tensor.shape.empty() ? 1 : tensor.shape.back(); }

// Goes from an operator to the one that computes its first operand that is no constant.
class BackwardWalk {
 public:
  BackwardWalk(const Model& model, const Entry& entry)
      : model_(model),
        subgraph_(model.subgraphs[entry.subgraph]),
        producers_(find_producers(subgraph_)),
        sources_(trained_sources(model, subgraph_)),
        index_(entry.outputs.empty() ? -1 : producers_[entry.outputs[0].tensor]) {}

  int index() const { return index_; }  // -1 at the model's input
  const Operator& op() const { return subgraph_.operators[index_]; }

  // Returns the operator that it leaves.
  int move_back() {
    const auto computed = std::ranges::find_if_not(op().inputs, [&](int tensor) { return is_stored(tensor); });
    return std::exchange(index_, computed == op().inputs.end() ? -1 : producers_[*computed]);
  }

  bool is_at(std::initializer_list<std::string_view> types) const {
    return index_ >= 0 && is_one_of(model_.type_of(op()), types);
  }
  bool is_at_head() const {
    return index_ >= 0 && head_units_axis(model_, subgraph_, op()) && is_stored(op().inputs[1]) &&
           element_count(subgraph_.tensors[op().inputs[1]].shape) > 0 &&
           subgraph_.tensors[op().inputs[1]].shape == subgraph_.tensors[sources_[op().inputs[1]]].shape;
  }
  bool is_at_reshape_or_conversion() const {
    return is_at({"DEQUANTIZE", "EXPAND_DIMS", "QUANTIZE", "RESHAPE", "SQUEEZE"});
  }
  bool is_at_ending() const { return is_at({"LOGISTIC", "RELU", "RELU6", "SOFTMAX", "TANH"}); }
  bool is_at_scale_or_offset() const {
    return (is_at({"ADD", "DIV", "MUL", "SUB"}) && is_stored(op().inputs[1])) ||
           (is_at({"ADD", "MUL"}) && is_stored(op().inputs[0]));
  }

 private:
  bool is_stored(int tensor) const {
    return tensor < 0 || !model_.data_of(subgraph_.tensors[sources_[tensor]]).empty();
  }

  const Model& model_;
  const Subgraph& subgraph_;
  std::vector<int> producers_, sources_;
  int index_;
};

// An unknown operator may be a layer too.
BackwardWalk walk_to_last_layer(const Model& model, const Entry& entry) {
  BackwardWalk walk(model, entry);
  for (; walk.index() >= 0 && !walk.is_at_head(); walk.move_back()) {
    const OperatorDefinition* definition = find_operator(model, walk.op());
    if (definition == nullptr || definition->units_axis >= 0) break;
  }
  return walk;
}

bool clamps(const Model& model, const Subgraph& subgraph, const Operator& op) {
  if (op.options.flag("fused_activation_function")) return true;
  const std::optional<QuantParams> qparams = qparams_of(subgraph.tensors[op.outputs[0]]);
  return qparams && may_have_dropped_clamp(model, op) && dropped_clamp(*qparams).active();
}

}  // namespace

Tail read_tail(const Model& model, const Entry& entry) {
  const Subgraph& subgraph = model.subgraphs[entry.subgraph];
  BackwardWalk walk(model, entry);
  Tail tail;
  while (walk.is_at_reshape_or_conversion()) tail.between.push_back(walk.move_back());
  if (walk.is_at_ending()) {
    tail.ending = walk.move_back();
    std::swap(tail.after, tail.between);
  }
  while (walk.is_at_reshape_or_conversion() || walk.is_at_scale_or_offset() ||
         walk.is_at({"AVERAGE_POOL_2D", "MEAN"})) {
    tail.between.push_back(walk.move_back());
  }
  std::ranges::reverse(tail.between);
  std::ranges::reverse(tail.after);
  tail.source = walk.index();

  const auto width_of = [&](int op) { return last_size(subgraph.tensors[subgraph.operators[op].outputs[0]]); };
  tail.is_plain_head = walk.is_at_head() &&
                       std::ranges::all_of(tail.between, [&](int op) { return width_of(op) == width_of(tail.source); });
  return tail;
}

int find_ending(const Model& model, const Entry& entry) {
  BackwardWalk walk(model, entry);
  while (walk.is_at_reshape_or_conversion()) walk.move_back();
  return walk.is_at_ending() ? walk.index() : -1;
}

bool is_embedder(const Model& model, const Entry& entry) {
  const Subgraph& subgraph = model.subgraphs[entry.subgraph];
  const Tail tail = read_tail(model, entry);
  if (tail.source < 0 || !entry.outputs[0].takes_reals()) return false;
  if (last_size(subgraph.tensors[entry.outputs[0].tensor]) < least_embedding_width) return false;

  const auto type_of = [&](int op) { return model.type_of(subgraph.operators[op]); };
  if (tail.ending >= 0) return !is_one_of(type_of(tail.ending), {"LOGISTIC", "SOFTMAX"});
  const Operator& source = subgraph.operators[tail.source];
  if (!head_units_axis(model, subgraph, source)) {
    return !is_one_of(type_of(tail.source), {"CUSTOM", "LOGISTIC", "LOG_SOFTMAX", "RESIZE_BILINEAR",
                                             "RESIZE_NEAREST_NEIGHBOR", "SOFTMAX", "TRANSPOSE"});
  }
  // A last layer without an activation may be a projection and not logits, but a head in its place loses nothing.
  const auto op_clamps = [&](int op) { return clamps(model, subgraph, subgraph.operators[op]); };
  return op_clamps(tail.source) || std::ranges::any_of(tail.between, op_clamps);
}

int find_head(const Model& model, const Entry& entry) {
  const BackwardWalk walk = walk_to_last_layer(model, entry);
  if (walk.is_at_head()) return walk.index();
  if (walk.index() < 0) fail(Code::NoHead, "no dense or 1x1 convolution layer leads to the output");
  fail(Code::NoHead, "the output comes from {}; expected a dense or 1x1 convolution layer",
       operator_label(model, entry.subgraph, walk.index()));
}

bool has_head(const Model& model, const Entry& entry) { return walk_to_last_layer(model, entry).is_at_head(); }

std::optional<int> head_units_axis(const Model& model, const Subgraph& subgraph, const Operator& op) {
  if (op.inputs.size() < 2 || op.inputs[1] < 0) return std::nullopt;
  const std::string& type = model.type_of(op);
  const Shape& weights = subgraph.tensors[op.inputs[1]].shape;
  if (type == "FULLY_CONNECTED" || (type == "CONV_2D" && weights.size() == 4 && weights[1] == 1 && weights[2] == 1))
    return 0;
  if (type == "BATCH_MATMUL" && weights.size() == 2) return op.options.flag("adjoint_rhs") ? 0 : 1;
  return std::nullopt;
}

}  // namespace circlet
