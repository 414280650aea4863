#include "primitives/movement.h"

#include "kernels/copy.h"
#include "kernels/reduce.h"

namespace circlet {
namespace {

class Reshape : public Primitive {
 public:
  Reshape() : Primitive({.name = "reshape", .differentiable = {0}, .is_alias = true}) {}
  void run(const Call& /*call*/) const override {}
  void gradient(Backward& b) const override { b.give(0, reshape(b.gradient, b.input(0).shape())); }
};

class Assembly : public Primitive {
 public:
  Assembly(const Shape& shape, std::span<const Piece> pieces, float fill, bool adds)
      : Primitive({.name = "assemble", .differentiable = InputSet::all()}),
        element_(pieces[0].value.node().element),
        count_(element_count(shape)),
        fill_(fill),
        adds_(adds) {
    Index placed = 0;
    for (const Piece& piece : pieces) {
      places_.push_back(piece.where);
      nests_.push_back({piece.where, Strided::whole(piece.where.shape)});
      placed += element_count(piece.where.shape);
    }
    covered_ = !adds && placed == count_;
  }

  void run(const Call& call) const override {
    with_type(element_, [&]<class T>(T) { covered_ ? copy_pieces<T>(call) : fill_and_place<T>(call); });
  }

  void gradient(Backward& b) const override {
    for (int i = 0; i < std::ssize(places_); ++i) {
      if (b.needs(i)) b.give(i, reshape(view(b.gradient, places_[i]), b.input(i).shape()));
    }
  }

 private:
  template <class T>
  void copy_pieces(const Call& call) const {
    for (int i = 0; i < std::ssize(nests_); ++i) {
      kernels::Loop loop = nests_[i].for_samples(call.samples, {call.output.stride, call.inputs[i].stride});
      if (call.part.count > 1) loop.narrow(call.part);
      kernels::copy(loop, call.out<T>(), call.in<T>(i));
    }
  }

  // Pieces overwrite the fill, so threads can share this only by samples.
  template <class T>
  void fill_and_place(const Call& call) const {
    const kernels::Range samples = call.part.of(call.samples);
    if (samples.size() == 0) return;
    T* out = call.out<T>(samples.begin);
    std::fill_n(out, count_ * samples.size(), static_cast<T>(fill_));
    for (int i = 0; i < std::ssize(nests_); ++i) {
      const kernels::Loop loop = nests_[i].for_samples(samples.size(), {call.output.stride, call.inputs[i].stride});
      const T* in = call.in<T>(i, samples.begin);
      adds_ ? kernels::reduce(kernels::Reduction::Sum, loop, out, in) : kernels::copy(loop, out, in);
    }
  }

  std::vector<Strided> places_;
  std::vector<Nest> nests_;
  Element element_;
  Index count_;
  float fill_;
  bool adds_;
  bool covered_ = false;
};

Value add_assembly(const Shape& shape, std::span<const Piece> pieces, float fill, bool adds) {
  const Piece& first = pieces[0];
  Node node{.primitive = std::make_shared<Assembly>(shape, pieces, fill, adds),
            .shape = shape,
            .element = first.value.node().element};
  for (const Piece& piece : pieces) node.inputs.push_back(piece.value.id);
  return first.value.graph->add(std::move(node));
}

std::vector<Index> view_key(Value x, const Strided& window) {
  std::vector<Index> key{x.id, window.offset};
  key.insert(key.end(), window.shape.begin(), window.shape.end());
  key.insert(key.end(), window.strides.begin(), window.strides.end());
  return key;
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

Value view(Value x, const Strided& window) {
  if (element_count(window.shape) == x.count() && window.is_contiguous()) return reshape(x, window.shape);
  const Element element = x.node().element;
  return x.graph->add_shared(view_key(x, window), {.primitive = std::make_shared<View>(window, element),
                                                   .inputs = {x.id},
                                                   .shape = window.shape,
                                                   .element = element});
}

Value transpose(Value x, const Shape& order) { return view(x, Strided::whole(x.shape()).permuted(order)); }

Value slice(Value x, int axis, Index first, Index count) {
  return view(x, Strided::whole(x.shape()).sliced(axis, first, count));
}

Value broadcast_to(Value x, const Shape& shape) { return view(x, Strided::whole(x.shape()).broadcast(shape)); }

Value assemble(const Shape& shape, std::span<const Piece> pieces, float fill) {
  const Piece& first = pieces[0];
  if (pieces.size() == 1 && first.value.count() == element_count(shape) && first.where.is_contiguous()) {
    return reshape(first.value, shape);
  }
  return add_assembly(shape, pieces, fill, false);
}

Value sum_pieces(const Shape& shape, std::span<const Piece> pieces) {
  if (pieces.size() == 1 && !pieces[0].where.repeats()) return assemble(shape, pieces);
  return add_assembly(shape, pieces, 0, true);
}

Value concatenate(std::span<const Value> parts, int axis) {
  Shape shape = parts[0].shape();
  shape[axis] = 0;
  for (const Value part : parts) shape[axis] += part.shape()[axis];
  const Strided whole = Strided::whole(shape);
  std::vector<Piece> pieces;
  Index position = 0;
  for (const Value part : parts) {
    const Index length = part.shape()[axis];
    if (length > 0) pieces.push_back({part, whole.sliced(axis, position, length)});
    position += length;
  }
  return pieces.empty() ? parts[0] : assemble(shape, pieces);
}

Value pad(Value x, const Shape& before, const Shape& after, float fill) {
  Shape shape = x.shape();
  for (int axis = 0; axis < x.rank(); ++axis) shape[axis] += before[axis] + after[axis];
  Piece piece{x, Strided::whole(shape)};
  for (int axis = 0; axis < x.rank(); ++axis) piece.where = piece.where.sliced(axis, before[axis], x.shape()[axis]);
  return assemble(shape, {&piece, 1}, fill);
}

}  // namespace circlet
