#include "compile/row_cutter.h"

#include "graph/primitive.h"
#include "primitives/movement.h"

namespace circlet {
namespace {

constexpr int deepest_cut = 64;  // several times what a mask takes; it bounds the recursion

// The same window once rows of `length` have been cut to its own, if it takes the start of each.
std::optional<Strided> on_cut_rows(Strided window, Index length) {
  if (window.shape.empty() || window.shape.back() >= length || window.offset % length != 0) return std::nullopt;
  const Index count = window.shape.back();
  if (count > 1 && window.strides.back() != 1) return std::nullopt;
  window.offset = window.offset / length * count;
  for (std::size_t axis = 0; axis + 1 < window.shape.size(); ++axis) {
    if (window.shape[axis] > 1 && window.strides[axis] % length != 0) return std::nullopt;
    window.strides[axis] = window.strides[axis] / length * count;
  }
  return window;
}

}  // namespace

Value RowCutter::view_of(Value x, const Strided& window, int depth) {
  const bool has_rows = x.is_constant() && x.rank() > 0 && x.count() > 0;
  const std::optional<Strided> shorter = has_rows ? on_cut_rows(window, x.shape().back()) : std::nullopt;
  return shorter ? view(cut(x, window.shape.back(), depth), *shorter) : view(x, window);
}

Value RowCutter::cut(Value x, Index count, int depth) {
  if (x.rank() == 0 || x.shape().back() == 1) return x;  // it is broadcast
  Value& known = cuts_[{x.id, count}];
  if (!known) known = depth < deepest_cut ? cut_anew(x, count, depth + 1) : slice(x, x.rank() - 1, 0, count);
  return known;
}

Value RowCutter::cut_anew(Value x, Index count, int depth) {
  Node node = x.node();
  node.shape.back() = count;
  if (const auto* earlier = node.as<prim::View>()) {
    return view_of(x.input(0), earlier->window.sliced(x.rank() - 1, 0, count), depth);
  }
  if (node.primitive->traits.is_alias) {
    return view_of(x.input(0), Strided::whole(x.shape()).sliced(x.rank() - 1, 0, count), depth);
  }
  if (const auto* binary = node.as<prim::Binary>()) {
    node.primitive = make_primitive(prim::Binary{binary->function, node.shape});
  } else if (!node.as<prim::Select>() && !node.as<prim::Unary>() && !node.as<prim::Convert>() &&
             !node.as<prim::Narrow>()) {
    return slice(x, x.rank() - 1, 0, count);
  }
  for (NodeId& input : node.inputs) input = cut(x.graph->value(input), count, depth).id;
  return x.graph->add(std::move(node));
}

}  // namespace circlet
