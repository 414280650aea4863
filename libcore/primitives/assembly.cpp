#include <array>

#include "kernels/copy.h"
#include "kernels/reduce.h"
#include "primitives/concatenated_parts.h"
#include "primitives/movement.h"

namespace circlet {
namespace {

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
      in_order_ = in_order_ && piece.where.is_contiguous() && piece.where.offset == placed;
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

  // The output is its inputs' elements, one input after another.
  bool is_chain() const { return covered_ && in_order_; }
  const Strided& place_of(int input) const { return places_[input]; }
  Index start_of(int input) const { return places_[input].offset; }
  int input_at(Index element) const {
    return static_cast<int>(std::ranges::upper_bound(places_, element, {}, &Strided::offset) - places_.begin()) - 1;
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
  bool in_order_ = true;
};

Value add_assembly(const Shape& shape, std::span<const Piece> pieces, float fill, bool adds) {
  const Piece& first = pieces[0];
  Node node{.primitive = std::make_shared<Assembly>(shape, pieces, fill, adds),
            .shape = shape,
            .element = first.value.node().element};
  for (const Piece& piece : pieces) node.inputs.push_back(piece.value.id);
  return first.value.graph->add(std::move(node));
}

const Assembly* as_chain(Value value) {
  const auto* assembly = value.as<Assembly>();
  return assembly != nullptr && assembly->is_chain() ? assembly : nullptr;
}

Value chain(std::span<const Value> parts, const Shape& shape) {
  std::vector<Piece> pieces;
  Index position = 0;
  for (const Value part : parts) {
    pieces.push_back({part, {{part.count()}, {1}, position}});
    position += part.count();
  }
  return assemble(shape, pieces);
}

}  // namespace

Value whole_parts_of(Value x, Index& first, const Shape& shape) {
  const Index count = element_count(shape);
  while (const Assembly* parts = as_chain(x)) {
    const int low = parts->input_at(first);
    const int high = parts->input_at(first + count - 1);
    if (low == high) {
      first -= parts->start_of(low);
      x = behind_reshapes(x.input(low));
      continue;
    }
    const bool is_aligned =
        first == parts->start_of(low) && first + count == parts->start_of(high) + x.input(high).count();
    if (is_aligned && high == low + 1 && count < x.count()) {
      first = 0;
      return chain(std::array{x.input(low), x.input(high)}, shape);
    }
    break;
  }
  return x;
}

Value flatten_concatenations(Value x) {
  std::vector<Value> parts;
  int chains = 0;
  for (std::vector<Value> pending{x}; !pending.empty();) {
    const Value next = behind_reshapes(pending.back());
    pending.pop_back();
    if (as_chain(next) == nullptr) {
      parts.push_back(next);
      continue;
    }
    // More chains than nodes means that they share parts, which flattening would multiply.
    if (++chains > x.graph->size() || std::ssize(pending) > x.graph->size()) return x;
    for (auto input = std::ssize(next.node().inputs); input-- > 0;)
      pending.push_back(next.input(static_cast<int>(input)));
  }
  return chains > 1 ? chain(parts, x.shape()) : x;
}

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

std::vector<Value> concatenated_parts(Value x, int axis) {
  const auto* assembly = x.as<Assembly>();
  if (assembly == nullptr) return {};
  std::vector<Value> parts;
  Index position = 0;
  for (int i = 0; i < std::ssize(x.node().inputs); ++i) {
    const Value part = parts.emplace_back(x.input(i));
    if (part.rank() != x.rank()) return {};
    const Strided expected = Strided::whole(x.shape()).sliced(axis, position, part.shape()[axis]);
    const Strided& place = assembly->place_of(i);
    if (part.shape() != expected.shape || place.shape != expected.shape) return {};
    if (place.strides != expected.strides || place.offset != expected.offset) return {};
    position += part.shape()[axis];
  }
  return position == x.shape()[axis] ? parts : std::vector<Value>{};
}

Value pad(Value x, const Shape& before, const Shape& after, float fill) {
  Shape shape = x.shape();
  for (int axis = 0; axis < x.rank(); ++axis) shape[axis] += before[axis] + after[axis];
  Piece piece{x, Strided::whole(shape)};
  for (int axis = 0; axis < x.rank(); ++axis) piece.where = piece.where.sliced(axis, before[axis], x.shape()[axis]);
  return assemble(shape, {&piece, 1}, fill);
}

}  // namespace circlet
