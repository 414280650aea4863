#include "compile/scored_outputs.h"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <set>
#include <utility>
#include <vector>

#include "backends/cpu/cpu_backend.h"
#include "base/one_of.h"
#include "compile/probabilities.h"
#include "edit/rewriting.h"
#include "model/producers.h"
#include "ops/checks.h"
#include "ops/layout.h"
#include "primitives/constant.h"
#include "primitives/fold.h"
#include "primitives/gather.h"
#include "primitives/movement.h"
#include "primitives/unary.h"

namespace circlet {
namespace {

bool only_converts(std::string_view type) {
  return is_one_of(type, {"CAST", "CEIL", "DEQUANTIZE", "FLOOR", "QUANTIZE", "ROUND"});
}

bool only_reshapes(std::string_view type) { return is_one_of(type, {"EXPAND_DIMS", "RESHAPE", "SQUEEZE"}); }

bool only_rearranges(std::string_view type) {
  return is_one_of(type, {"RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR", "SLICE", "STRIDED_SLICE", "TRANSPOSE"});
}

bool picks_class(std::string_view type) { return is_one_of(type, {"ARG_MAX", "ARG_MIN"}); }

// Follows tensors back through the operators that only convert or move their first input's elements.
class OutputTracer {
 public:
  OutputTracer(const Model& model, int subgraph)
      : model_(model), subgraph_(model.subgraphs[subgraph]), producers_(find_producers(subgraph_)) {}

  // Operators, from the tensor's producer back to the first of another kind, which is the last of them.
  std::vector<int> trail_of(int tensor) const {
    std::vector<int> trail;
    for (int op = producers_[tensor]; op >= 0 && (trail.empty() || op < trail.back());) {
      trail.push_back(op);
      if (!only_converts(type_at(op)) && !only_reshapes(type_at(op)) && !only_rearranges(type_at(op))) break;
      op = producers_[subgraph_.operators[op].inputs[0]];
    }
    return trail;
  }

  // The trail back to the earliest operator that stops the gradient; empty if none does.
  std::vector<int> trail_to_decision(int tensor) const {
    std::vector<int> trail = trail_of(tensor);
    while (!trail.empty() && !decides(trail.back())) trail.pop_back();
    return trail;
  }

  bool holds_probabilities(int tensor) const {
    const std::vector<int> trail = trail_of(tensor);
    return !trail.empty() && is_one_of(type_at(trail.back()), {"LOGISTIC", "SOFTMAX"});
  }

 private:
  const std::string& type_at(int op) const { return model_.type_of(subgraph_.operators[op]); }

  bool decides(int index) const {
    const Operator& op = subgraph_.operators[index];
    const std::string& type = type_at(index);
    const bool compares = is_one_of(type, {"GREATER", "GREATER_EQUAL"});
    if (!picks_class(type) && !compares && !is_one_of(type, {"CAST", "CEIL", "FLOOR", "ROUND"})) return false;

    const Tensor& from = subgraph_.tensors[op.inputs[0]];
    if (producers_[op.inputs[0]] < 0 || !(is_float(from.type) || from.quantized())) return false;
    if (type == "CAST") return is_float(from.type) && is_integer(subgraph_.tensors[op.outputs[0]].type);
    if (!picks_class(type) && !compares) return true;

    const Tensor& other = subgraph_.tensors[op.inputs[1]];  // an axis, or a threshold
    if (model_.data_of(other).empty() || element_count(other.shape) != 1) return false;
    return !compares || holds_probabilities(op.inputs[0]);
  }

  const Model& model_;
  const Subgraph& subgraph_;
  std::vector<int> producers_;
};

// How an output is laid out, given what its decision gives.
struct Arrangement {
  Shape shape;
  std::vector<std::int64_t> sources;  // for each element, the decided one that it shows; empty if all stay in order
};

// Lowers the trail in a copy of the model, where the decision gives each element's own index.
Arrangement trace_arrangement(Model model, Entry entry, std::span<const int> trail, const Shape& decided) {
  const Index count = element_count(decided);
  require(count <= limits::folded_elements, Code::LimitExceeded, "an output has {} labels; the limit is {}", count,
          limits::folded_elements);
  Subgraph& subgraph = model.subgraphs[entry.subgraph];
  entry.outputs = {Port{subgraph.operators[trail.front()].outputs[0]}};
  bool keeps_order = true;
  for (const int index : trail) {
    Operator& op = subgraph.operators[index];
    subgraph.tensors[op.outputs[0]].type = TensorType::Float32;
    subgraph.tensors[op.outputs[0]].quantization.reset();
    const std::string type = model.type_of(op);
    keeps_order = keeps_order && !only_rearranges(type);
    if (only_converts(type)) op = {builtin_code(model, "CAST", 1), op.inputs, op.outputs};
    if (type != "RESIZE_BILINEAR") continue;
    op.code = builtin_code(model, "RESIZE_NEAREST_NEIGHBOR", 1);
    op.options.table = "ResizeNearestNeighborOptions";
  }

  std::vector<float> indexes(count);
  std::iota(indexes.begin(), indexes.end(), 0.0F);
  Tensor& start = subgraph.tensors[subgraph.operators[trail.back()].outputs[0]];
  start.shape = decided;
  start.buffer = add_buffer(model, Bytes(std::move(indexes)));
  subgraph.operators.erase(subgraph.operators.begin() + trail.back());

  Forward traced = lower(model, entry);
  const Value output = traced.graph.value(traced.outputs[0]);
  if (keeps_order) return {output.shape()};
  return {output.shape(), fold_integers(convert(output, Element::Integer), cpu::backend())};
}

// The scores that an ARG_MAX or an ARG_MIN reads, with the classes last and the best one largest.
Value class_scores(const Model& model, const Entry& entry, const Operator& op, Value scores) {
  const Tensor& stored_axis = model.subgraphs[entry.subgraph].tensors[op.inputs[1]];
  Shape given(1);
  decode(stored_axis.type, model.data_of(stored_axis).data(), std::span(given));
  const int axis = axis_in(given[0], scores.rank());

  if (!is_probability(scores) && OutputTracer(model, entry.subgraph).holds_probabilities(op.inputs[0])) {
    scores = log_of_probability(scores);  // resized ones, which the loss would take for logits
  }
  if (model.type_of(op) == "ARG_MIN") scores = -scores;
  if (axis == scores.rank() - 1) return scores;
  Shape order(scores.rank());
  std::iota(order.begin(), order.end(), 0);
  return transpose(scores, joined(without_axis(order, axis), {axis}));
}

Value arranged_like_output(const Model& model, const Entry& entry, int output, Value scores) {
  const std::vector<int> trail = OutputTracer(model, entry.subgraph).trail_to_decision(output);
  const Operator& decision = model.subgraphs[entry.subgraph].operators[trail.back()];
  scores.graph->work_on({entry.subgraph, trail.back()}, false);
  Shape decided = scores.shape(), classes;
  if (picks_class(model.type_of(decision))) {
    scores = class_scores(model, entry, decision, scores);
    decided = without_axis(scores.shape(), scores.rank() - 1);
    classes = {scores.shape().back()};
  }
  if (trail.size() == 1) return scores;

  Arrangement arrangement = trace_arrangement(model, entry, trail, decided);
  const Shape shape = joined(arrangement.shape, classes);
  if (arrangement.sources.empty()) return reshape(scores, shape);
  const Value sources = constant(*scores.graph, std::move(arrangement.sources), arrangement.shape);
  const Indexing rows{.rows = element_count(decided), .picks = sources.count(), .inner = element_count(classes)};
  return gather(scores, sources, rows, shape);
}

NodeId with_channels_last(Value scores) { return transpose(scores, {0, 2, 3, 1}).id; }

}  // namespace

Entry ahead_of_decisions(const Model& model, Entry entry) {
  const OutputTracer tracer(model, entry.subgraph);
  for (Port& output : entry.outputs) {
    const std::vector<int> trail = tracer.trail_to_decision(output.tensor);
    if (trail.empty()) continue;
    Port scored = output_port(model, entry.subgraph, model.subgraphs[entry.subgraph].operators[trail.back()].inputs[0]);
    scored.name = output.name;
    scored.signature_name = output.signature_name;
    scored.stands_for = output.tensor;
    output = std::move(scored);
  }
  return entry;
}

std::optional<Entry> ahead_of_post_processing(const Model& model, const Entry& entry) {
  const OutputTracer tracer(model, entry.subgraph);
  Entry ahead = entry;
  ahead.outputs.clear();
  std::set<int> passed;
  for (const Port& output : entry.outputs) {
    const std::vector<int> trail = tracer.trail_of(output.tensor);
    const Operator* op = trail.empty() ? nullptr : &model.subgraphs[entry.subgraph].operators[trail.back()];
    const OperatorDefinition* definition = op != nullptr ? find_operator(model, *op) : nullptr;
    if (definition == nullptr || definition->post_processes.empty()) {
      ahead.outputs.push_back(output);
    } else if (passed.insert(trail.back()).second) {
      for (std::size_t position = 0; position < op->inputs.size(); ++position) {
        if (!definition->post_processes.contains(position)) continue;
        ahead.outputs.push_back(output_port(model, entry.subgraph, op->inputs[position]));
      }
    }
  }
  return passed.empty() ? std::nullopt : std::optional(std::move(ahead));
}

void arrange_scored_outputs(const Model& model, const Entry& entry, Forward& forward) {
  for (std::size_t position = 0; position < entry.outputs.size(); ++position) {
    const int output = entry.outputs[position].stands_for;
    NodeId& node = forward.outputs[position];
    if (output < 0) continue;
    const Value scores = forward.graph.value(node);
    node = output == entry.outputs[position].tensor ? with_channels_last(scores)
                                                    : arranged_like_output(model, entry, output, scores).id;
  }
}

void put_classes_last(Entry& entry, Forward& forward) {
  Port& port = entry.outputs[0];
  forward.outputs[0] = with_channels_last(forward.graph.value(forward.outputs[0]));
  port.stands_for = port.tensor;
  port.shape = port.shape_signature = forward.graph[forward.outputs[0]].shape;
}

}  // namespace circlet
