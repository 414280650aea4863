#include "primitives/movement.h"

#include "graph/nest.h"
#include "primitives/gradient_rules.h"

namespace circlet {
namespace {

std::vector<Index> view_key(Value x, const Strided& window) {
  std::vector<Index> key{x.id, window.offset};
  key.insert(key.end(), window.shape.begin(), window.shape.end());
  key.insert(key.end(), window.strides.begin(), window.strides.end());
  return key;
}

Value add_view(Value x, const Strided& window) {
  if (element_count(window.shape) == x.count() && window.is_contiguous()) return reshape(x, window.shape);
  require_few_loops(window);
  return x.graph->add_shared(view_key(x, window), {.primitive = make_primitive(prim::View{window}),
                                                   .inputs = {x.id},
                                                   .shape = window.shape,
                                                   .element = x.node().element});
}

}  // namespace

Value behind_reshapes(Value x) {
  while (x.node().primitive->traits.is_alias) x = x.input(0);
  return x;
}

Value reshape(Value x, const Shape& shape) {
  static const auto primitive = make_primitive(prim::Reshape{});
  if (x.shape() == shape) return x;
  return x.graph->add_shared(view_key(x, Strided::whole(shape)),
                             {.primitive = primitive, .inputs = {x.id}, .shape = shape, .element = x.node().element});
}

// A loop writes a row of a list as concat(list[:i], row, list[i+1:]). Taking a run of elements from where they came
// from makes that cost one row a turn, not the whole list.
Value view(Value x, const Strided& window) {
  const Index count = element_count(window.shape);
  if (count == 0 || count == x.count() || !window.is_contiguous()) return add_view(x, window);
  Strided run = window;
  Value source = whole_parts_of(behind_reshapes(x), run.offset, window.shape);
  if (const auto* earlier = source.as<prim::View>(); earlier != nullptr && earlier->window.is_contiguous()) {
    run.offset += earlier->window.offset;
    source = source.input(0);
  }
  return add_view(source, run);
}

Value transpose(Value x, const Shape& order) { return view(x, Strided::whole(x.shape()).permuted(order)); }

Value slice(Value x, int axis, Index first, Index count) {
  return view(x, Strided::whole(x.shape()).sliced(axis, first, count));
}

Value broadcast_to(Value x, const Shape& shape) { return view(x, Strided::whole(x.shape()).broadcast(shape)); }

void gradient_rule(const prim::Reshape& /*reshape*/, Backward& b) {
  b.give(0, reshape(b.gradient, b.input(0).shape()));
}

void gradient_rule(const prim::View& view, Backward& b) { b.give_part(0, b.gradient, view.window); }

}  // namespace circlet
