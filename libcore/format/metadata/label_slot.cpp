#include "format/metadata/label_slot.h"

#include <algorithm>
#include <optional>
#include <ranges>

#include "base/one_of.h"

namespace circlet {
namespace {

// How many classes an ARG_MAX picks from, if the tensor holds its choices.
std::optional<Index> classes_behind(const Model& model, int tensor) {
  const Subgraph& graph = model.subgraphs[0];
  for (const Operator& op : std::views::reverse(graph.operators)) {
    if (op.outputs.empty() || op.outputs[0] != tensor) continue;
    if (op.inputs.empty() || op.inputs[0] < 0) break;
    tensor = op.inputs[0];
    const std::string& type = model.type_of(op);
    if (is_one_of(type, {"CAST", "EXPAND_DIMS", "RESHAPE", "RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR", "SLICE",
                         "SQUEEZE", "STRIDED_SLICE", "TRANSPOSE"})) {
      continue;
    }
    if (!is_one_of(type, {"ARG_MAX", "ARG_MIN"}) || op.inputs.size() < 2 || op.inputs[1] < 0) break;
    const Tensor& stored_axis = graph.tensors[op.inputs[1]];
    const Bytes bytes = model.data_of(stored_axis);
    if (!is_integer(stored_axis.type) || std::ssize(bytes) * 8 < bits_per_element(stored_axis.type)) break;
    Shape axis(1);
    decode(stored_axis.type, bytes.data(), std::span(axis));
    const Shape& scores = graph.tensors[tensor].shape;
    if (axis[0] < 0) axis[0] += std::ssize(scores);
    if (axis[0] < 0 || axis[0] >= std::ssize(scores)) break;
    return scores[axis[0]];
  }
  return std::nullopt;
}

}  // namespace

LabelSlot label_slot(const Model& model, const LabelPlace& place) {
  const Subgraph& graph = model.subgraphs[0];
  LabelSlot slot{.output = place.output, .role = place.of_values ? "value_labels" : "axis_labels"};
  if (place.output >= std::ssize(graph.outputs)) return slot;
  const Shape& shape = graph.tensors[graph.outputs[place.output]].shape;
  slot.shape = shape;
  if (place.lines > 0) {
    slot.is_of_detector = true;
    slot.counts = {place.lines, place.lines + (place.may_have_leading_line ? 1 : 0)};
    return slot;
  }
  if (const std::optional<Index> classes = classes_behind(model, graph.outputs[place.output])) {
    slot.role = "value_labels";
    slot.counts = {*classes};
    return slot;
  }
  if (shape.empty()) return slot;
  const bool is_picture = shape.size() == 4;
  slot.is_lone_score = shape.back() == 1 &&
                       (shape.size() <= 2 || element_count(shape) == 1 || (is_picture && shape[1] > 1 && shape[2] > 1));
  if (slot.is_lone_score) {
    slot.role = "value_labels";
    slot.counts = {2};
    return slot;
  }
  slot.counts = {shape.back(), element_count(shape)};
  // Channels may come first.
  if (is_picture && shape[1] < std::min(shape[2], shape[3])) slot.counts.push_back(std::max<Index>(shape[1], 2));
  return slot;
}

}  // namespace circlet
