#include "edit/class_trace.h"

#include <algorithm>

#include "base/one_of.h"
#include "base/strided.h"
#include "edit/axis_cuts.h"
#include "edit/shape_mending.h"
#include "ops/checks.h"
#include "ops/layout.h"
#include "ops/registry.h"
#include "select/parameters.h"

namespace circlet {
namespace {

// Each channel of its result comes from the same one of its first input.
bool keeps_channels(std::string_view type) {
  return is_one_of(type, {"AVERAGE_POOL_2D",
                          "CAST",
                          "DEQUANTIZE",
                          "EXP",
                          "FAKE_QUANT",
                          "LOGISTIC",
                          "LOG_SOFTMAX",
                          "MAX_POOL_2D",
                          "MIRROR_PAD",
                          "PAD",
                          "PADV2",
                          "QUANTIZE",
                          "RELU",
                          "RELU6",
                          "RELU_0_TO_1",
                          "RESIZE_BILINEAR",
                          "RESIZE_NEAREST_NEIGHBOR",
                          "SOFTMAX",
                          "TANH",
                          "TILE"});
}

class ClassTracer {
 public:
  ClassTracer(const Model& model, int subgraph, Index classes)
      : model_(model),
        subgraph_(model.subgraphs[subgraph]),
        sources_(trained_sources(model, subgraph_)),
        trace_{subgraph, classes} {}

  ClassTrace run(int scores, ClassAxis place) && {
    reach(scores, place, 1);
    for (index_ = static_cast<int>(subgraph_.operators.size()) - 1; index_ >= 0; --index_) {
      for (int output = 0; output < std::ssize(op().outputs); ++output) {
        const int tensor = op().outputs[output];
        if (!trace_.axes.contains(tensor)) continue;
        try {
          step_back(output, trace_.axes.at(tensor), shares_.at(tensor));
        } catch (const Error& error) {
          fail(Code::NoHead, "the classes cannot be followed back through {}: {}",
               operator_label(model_, trace_.subgraph, index_), error.message());
        }
      }
    }
    require(!trace_.predictors.empty(), Code::NoHead, "no layer leads to the scores");
    std::ranges::reverse(trace_.predictors);
    return std::move(trace_);
  }

 private:
  const Operator& op() const { return subgraph_.operators[index_]; }
  const Shape& shape_of(int tensor) const { return subgraph_.tensors[tensor].shape; }
  bool is_stored(int tensor) const { return !model_.data_of(subgraph_.tensors[sources_[tensor]]).empty(); }

  void reach(int tensor, ClassAxis place, float share) {
    const Shape& shape = shape_of(tensor);
    require(!is_stored(tensor) && std::ranges::count(subgraph_.inputs, tensor) == 0, Code::NoHead,
            "they come from {}; expected a layer", tensor_label(model_, trace_.subgraph, tensor));
    require(place.axis >= 0 && place.axis < std::ssize(shape) && place.period > 0 && shape[place.axis] > 0 &&
                shape[place.axis] % (place.period * place.run) == 0,
            Code::NoHead, "no axis of {} holds {} classes", to_string(shape), trace_.classes);
    require(trace_.axes.try_emplace(tensor, place).first->second == place, Code::NoHead, "they lie in two places of {}",
            tensor_label(model_, trace_.subgraph, tensor));
    shares_[tensor] = share;
  }

  void step_back(int output, ClassAxis place, float share) {
    const std::string& type = model_.type_of(op());
    const Shape& result = shape_of(op().outputs[output]);
    const OperatorDefinition* definition = find_operator(model_, op());
    if (definition != nullptr && definition->units_axis >= 0) return reach_layer(*definition, place, share);
    if (const std::optional<int> operand = cut_operand(model_, op()))
      return step_into_cut(*operand, output, place, share);
    if (is_one_of(type, {"EXPAND_DIMS", "RESHAPE", "SQUEEZE"})) return step_into_reshape(place, share);
    if (is_one_of(type, {"ADD", "DIV", "MAXIMUM", "MINIMUM", "MUL", "SUB"})) return step_into_operands(place, share);
    if (type == "CONCATENATION") return step_into_parts(place, share);
    const int input = op().inputs.at(0);
    if (type == "TRANSPOSE") {
      const Shape order = stored_indexes(model_, subgraph_, op(), 1);
      require(order.size() == result.size(), Code::NoHead, "its order is computed as the model runs");
      place.axis = axis_in(order[place.axis], static_cast<int>(order.size()));
    } else if (type == "DEPTH_TO_SPACE") {
      require(place.axis == 3, Code::NoHead, "they are not its channels");
    } else {
      require(keeps_channels(type), Code::NoHead,
              "expected a dense or convolution layer, or an operator that keeps them apart");
      require(shape_of(input).size() == result.size() && shape_of(input)[place.axis] == result[place.axis],
              Code::NoHead, "it changes their axis");
      if (is_one_of(type, {"LOGISTIC", "SOFTMAX"})) trace_.activations.push_back(index_);
    }
    reach(input, place, share);
  }

  void reach_layer(const OperatorDefinition& definition, ClassAxis place, float share) {
    const Shape& result = shape_of(op().outputs[0]);
    require(is_stored(op().inputs.at(1)), Code::NoHead, "its weights are computed as the model runs");
    const Shape& weights = shape_of(sources_[op().inputs[1]]);
    require(place.axis + 1 == std::ssize(result) && definition.units_axis < std::ssize(weights) &&
                weights[definition.units_axis] == result.back() && element_count(weights) > 0,
            Code::NoHead, "they do not lie along its units");
    Predictor predictor{index_, definition.units_axis, -1, definition.type == "DEPTHWISE_CONV_2D", share};
    for (int position = 2; position < std::ssize(op().inputs); ++position) {
      const int operand = op().inputs[position];
      if (definition.biases.contains(position) && operand >= 0 && is_stored(operand)) predictor.bias = position;
    }
    trace_.predictors.push_back(predictor);
    if (!predictor.is_filter) return;
    require(!shape_of(op().inputs[0]).empty() && shape_of(op().inputs[0]).back() == result.back(), Code::NoHead,
            "it multiplies its channels");
    reach(op().inputs[0], place, 0);
  }

  void step_into_reshape(ClassAxis place, float share) {
    const Shape &from = shape_of(op().inputs[0]), &to = shape_of(op().outputs[0]);
    std::optional<ClassAxis> before = after_reshape(to, place, from);
    if (place.period == 1 && !from.empty() && from.back() == 1 && (!before || before->axis + 1 != std::ssize(from))) {
      before = ClassAxis{static_cast<int>(from.size()) - 1};
      trace_.transposing_reshape = index_;
    }
    if (!before) fail(Code::NoHead, "no axis of {} holds {} classes", to_string(from), trace_.classes);
    reach(op().inputs[0], *before, share);
  }

  // Neither a constant nor what is broadcast over the classes has a predictor.
  void step_into_operands(ClassAxis place, float share) {
    const Shape& result = shape_of(op().outputs[0]);
    std::vector<std::pair<int, int>> operands;  // a tensor, and its axis
    for (const int input : op().inputs) {
      const auto axis = static_cast<int>(place.axis + std::ssize(shape_of(input)) - std::ssize(result));
      if (!is_stored(input) && axis >= 0 && shape_of(input)[axis] == result[place.axis])
        operands.emplace_back(input, axis);
    }
    require(!operands.empty(), Code::NoHead, "no operand that is computed holds them");
    if (model_.type_of(op()) == "ADD") share /= static_cast<float>(operands.size());
    for (const auto& [input, axis] : operands) {
      place.axis = axis;
      reach(input, place, model_.type_of(op()) == "SUB" && input == op().inputs[1] ? 0 : share);
    }
  }

  void step_into_parts(ClassAxis place, float share) {
    const Shape& result = shape_of(op().outputs[0]);
    const auto size_of = [&](int part) {
      return shape_of(part).size() == result.size() ? shape_of(part)[place.axis] : -1;
    };
    const auto has_whole_periods = [&](int part) { return size_of(part) % (place.period * place.run) == 0; };
    if (std::ranges::all_of(op().inputs, has_whole_periods)) {
      for (const int part : op().inputs) reach(part, place, share);
      return;
    }
    Index first = place.first;
    for (const int part : op().inputs) {
      if (result[place.axis] == place.period && first >= 0 && first + trace_.classes <= size_of(part)) {
        return reach(part, {place.axis, size_of(part), first}, share);
      }
      first -= size_of(part);
    }
    fail(Code::NoHead, "it joins them from several parts");
  }

  void step_into_cut(int operand, int output, ClassAxis place, float share) {
    const int input = op().inputs[operand];
    const AxisCut cut = cut_behind(model_, subgraph_, op(), output, place.axis);
    const Index size = shape_of(op().outputs[output])[place.axis];
    require(cut.axis < std::ssize(shape_of(input)), Code::NoHead, "the shape of its input is unknown");
    place.axis = cut.axis;
    if (size == place.period)
      return reach(input, {cut.axis, shape_of(input)[cut.axis], cut.first + place.first}, share);
    require(cut.first % (place.period * place.run) == 0, Code::NoHead, "it cuts between them");
    reach(input, place, share);
  }

  const Model& model_;
  const Subgraph& subgraph_;
  std::vector<int> sources_;
  ClassTrace trace_;
  std::map<int, float> shares_;  // by tensor, as Predictor::bias_share
  int index_ = 0;
};

}  // namespace

ClassTrace trace_classes(const Model& model, int subgraph, int scores, ClassAxis place, Index classes) {
  return ClassTracer(model, subgraph, classes).run(scores, place);
}

// The distance between two classes' elements stays. Of the axes that a single class fits, the last without a run is it.
std::optional<ClassAxis> after_reshape(const Shape& from, ClassAxis place, const Shape& to) {
  const Index distance = dense_strides(from)[place.axis] * place.run;
  const Shape strides = dense_strides(to);
  std::optional<ClassAxis> found;
  for (int axis = 0; axis < std::ssize(to) && distance > 0; ++axis) {
    if (strides[axis] == 0 || distance % strides[axis] != 0) continue;
    const Index run = distance / strides[axis];
    if (to[axis] % (place.period * run) != 0 || (found && found->run < run)) continue;
    found = ClassAxis{axis, place.period, place.first, run};
  }
  return found;
}

}  // namespace circlet
