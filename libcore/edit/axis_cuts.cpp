#include "edit/axis_cuts.h"

#include <algorithm>

#include "base/one_of.h"
#include "edit/shape_mending.h"
#include "ops/checks.h"
#include "ops/layout.h"

namespace circlet {
namespace {

Shape required_indexes(const Model& model, const Subgraph& subgraph, const Operator& op, int position) {
  Shape values = stored_indexes(model, subgraph, op, position);
  require(!values.empty(), Code::NoHead, "where it cuts is computed as the model runs");
  return values;
}

bool has_mask_bit(const Operator& op, std::string_view mask, int subscript) {
  return (op.options.integer(mask) >> subscript & 1) != 0;
}

// Of a STRIDED_SLICE, with -1 for none.
struct SubscriptMap {
  std::vector<int> by_input_axis;
  std::vector<int> input_axes;  // by output axis
};

SubscriptMap map_subscripts(const Operator& op, int count, int rank) {
  int taken = 0;
  for (int i = 0; i < count; ++i) {
    if (!has_mask_bit(op, "ellipsis_mask", i) && !has_mask_bit(op, "new_axis_mask", i)) ++taken;
  }
  SubscriptMap map;
  const auto take = [&](int subscript, bool stays) {
    if (stays) map.input_axes.push_back(static_cast<int>(map.by_input_axis.size()));
    map.by_input_axis.push_back(subscript);
  };
  for (int i = 0; i < count; ++i) {
    if (has_mask_bit(op, "ellipsis_mask", i)) {
      for (int skipped = taken; skipped < rank; ++skipped) take(-1, true);
    } else if (has_mask_bit(op, "new_axis_mask", i)) {
      map.input_axes.push_back(-1);
    } else {
      take(i, !has_mask_bit(op, "shrink_axis_mask", i));
    }
  }
  while (std::ssize(map.by_input_axis) < rank) take(-1, true);
  return map;
}

Index border_at(Index position, Index size) {
  return std::clamp<Index>(position < 0 ? position + size : position, 0, size);
}

int split_axis(const Model& model, const Subgraph& subgraph, const Operator& op) {
  const auto rank = static_cast<int>(subgraph.tensors[op.outputs[0]].shape.size());
  return axis_in(required_indexes(model, subgraph, op, model.type_of(op) == "SPLIT" ? 0 : 2)[0], rank);
}

void move_strided_slice(Model& model, int subgraph, int index, int axis, Index old_size,
                        const std::function<Index(Index)>& moved) {
  const Subgraph& graph = model.subgraphs[subgraph];
  const Operator& op = graph.operators[index];
  const Shape begins = required_indexes(model, graph, op, 1), ends = required_indexes(model, graph, op, 2);
  const auto rank = static_cast<int>(graph.tensors[op.inputs[0]].shape.size());
  const int at = map_subscripts(op, static_cast<int>(begins.size()), rank).by_input_axis[axis];
  if (at < 0) return;
  const Index size = moved(old_size), begin = has_mask_bit(op, "begin_mask", at) ? 0 : border_at(begins[at], old_size);
  if (!has_mask_bit(op, "begin_mask", at) && border_at(begins[at], size) != moved(begin)) {
    set_stored_index(model, subgraph, index, 1, at, moved(begin));
  }
  if (has_mask_bit(op, "end_mask", at)) return;
  if (op.options.flag("offset"))
    return set_stored_index(model, subgraph, index, 2, at, moved(begin + ends[at]) - moved(begin));
  const Index end = moved(border_at(ends[at], old_size));
  if (border_at(ends[at], size) != end) set_stored_index(model, subgraph, index, 2, at, end);
}

}  // namespace

std::optional<int> cut_operand(const Model& model, const Operator& op) {
  if (model.type_of(op) == "SPLIT") return 1;
  return is_one_of(model.type_of(op), {"SLICE", "SPLIT_V", "STRIDED_SLICE"}) ? std::optional(0) : std::nullopt;
}

AxisCut cut_behind(const Model& model, const Subgraph& subgraph, const Operator& op, int output, int axis) {
  const std::string& type = model.type_of(op);
  if (type == "SLICE") return {axis, required_indexes(model, subgraph, op, 1)[axis]};
  if (type != "STRIDED_SLICE") {
    AxisCut cut{axis};
    for (int earlier = 0; earlier < output && axis == split_axis(model, subgraph, op); ++earlier) {
      cut.first += subgraph.tensors[op.outputs[earlier]].shape.at(axis);
    }
    return cut;
  }
  const Shape begins = required_indexes(model, subgraph, op, 1), steps = required_indexes(model, subgraph, op, 3);
  const Shape& shape = subgraph.tensors[op.inputs[0]].shape;
  const SubscriptMap map = map_subscripts(op, static_cast<int>(begins.size()), static_cast<int>(shape.size()));
  const int from = map.input_axes.at(axis);
  require(from >= 0, Code::NoHead, "it adds their axis");
  const int at = map.by_input_axis[from];
  if (at < 0) return {from};
  require(steps[at] == 1, Code::NoHead, "its stride over them is {}; expected 1", steps[at]);
  return {from, has_mask_bit(op, "begin_mask", at) ? 0 : border_at(begins[at], shape[from])};
}

void move_cuts(Model& model, int subgraph, int op, int axis, Index old_size, const std::function<Index(Index)>& moved) {
  const Subgraph& graph = model.subgraphs[subgraph];
  const Operator& cut = graph.operators[op];
  const std::string& type = model.type_of(cut);
  if (type == "STRIDED_SLICE") return move_strided_slice(model, subgraph, op, axis, old_size, moved);
  if (type == "SLICE") {
    const Index begin = required_indexes(model, graph, cut, 1)[axis],
                size = required_indexes(model, graph, cut, 2)[axis];
    set_stored_index(model, subgraph, op, 1, axis, moved(begin));
    if (size != -1) set_stored_index(model, subgraph, op, 2, axis, moved(begin + size) - moved(begin));
    return;
  }
  if (split_axis(model, graph, cut) != axis) return;
  Index begin = 0;
  for (int part = 0; part < std::ssize(cut.outputs); ++part) {
    const Index end = begin + graph.tensors[cut.outputs[part]].shape.at(axis), size = moved(end) - moved(begin);
    if (type == "SPLIT_V") set_stated_size(model, subgraph, op, 1, part, size);
    require(type == "SPLIT_V" || size * std::ssize(cut.outputs) == moved(old_size), Code::NoHead,
            "its parts have to be of one size");
    begin = end;
  }
}

}  // namespace circlet
