#include "primitives/movement.h"

#include "kernels/copy.h"

namespace circlet {
namespace {

class Reshape : public Primitive {
 public:
  Reshape() : Primitive({.name = "reshape", .differentiable = {0}, .is_alias = true}) {}
  void run(const Call& /*call*/) const override {}
  void gradient(Backward& b) const override { b.give(0, reshape(b.gradient, b.input(0).shape())); }
};

std::vector<Index> view_key(Value x, const Strided& window) {
  std::vector<Index> key{x.id, window.offset};
  key.insert(key.end(), window.shape.begin(), window.shape.end());
  key.insert(key.end(), window.strides.begin(), window.strides.end());
  return key;
}

Value add_view(Value x, const Strided& window) {
  if (element_count(window.shape) == x.count() && window.is_contiguous()) return reshape(x, window.shape);
  const Element element = x.node().element;
  return x.graph->add_shared(view_key(x, window), {.primitive = std::make_shared<View>(window, element),
                                                   .inputs = {x.id},
                                                   .shape = window.shape,
                                                   .element = element});
}

}  // namespace

View::View(Strided picked, Element element)
    : Primitive({.name = "view", .differentiable = {0}}),
      window(std::move(picked)),
      nest_{Strided::whole(window.shape), window},
      element_(element) {}

void View::run(const Call& call) const {
  with_type(element_, [&]<class T>(T) { kernels::copy(nest_.for_call(call), call.out<T>(), call.in<T>(0)); });
}

void View::gradient(Backward& b) const { b.give_part(0, b.gradient, window); }

Value behind_reshapes(Value x) {
  while (x.node().primitive->traits.is_alias) x = x.input(0);
  return x;
}

Value reshape(Value x, const Shape& shape) {
  static const auto primitive = std::make_shared<const Reshape>();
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
  if (const auto* earlier = source.as<View>(); earlier != nullptr && earlier->window.is_contiguous()) {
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

}  // namespace circlet
