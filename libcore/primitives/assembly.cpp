// The part of movement.h that is about assemblies.
#include <array>

#include "graph/nest.h"
#include "primitives/gradient_rules.h"
#include "primitives/movement.h"

namespace circlet {
namespace {

Value add_assembly(const Shape& shape, std::span<const Piece> pieces, float fill, bool adds) {
  const Value first = pieces[0].value;
  Node node{.shape = shape, .element = first.node().element};
  prim::Assembly assembly{.fill = fill, .adds = adds};
  Index placed = 0;
  bool in_order = true;
  for (const Piece& piece : pieces) {
    require_few_loops(piece.where);
    node.inputs.push_back(piece.value.id);
    assembly.places.push_back(piece.where);
    in_order = in_order && piece.where.is_contiguous() && piece.where.offset == placed;
    placed += element_count(piece.where.shape);
  }
  assembly.is_covered = !adds && placed == node.count();
  assembly.is_chain = assembly.is_covered && in_order;
  node.primitive = make_primitive(std::move(assembly));
  return first.graph->add(std::move(node));
}

// The input of a chain that holds this element.
int input_at(const prim::Assembly& chain, Index element) {
  const auto after = std::ranges::upper_bound(chain.places, element, {}, &Strided::offset);
  return static_cast<int>(after - chain.places.begin()) - 1;
}

const prim::Assembly* as_chain(Value value) {
  const auto* assembly = value.as<prim::Assembly>();
  return assembly != nullptr && assembly->is_chain ? assembly : nullptr;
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
  while (const prim::Assembly* parts = as_chain(x)) {
    const int low = input_at(*parts, first);
    const int high = input_at(*parts, first + count - 1);
    if (low == high) {
      first -= parts->places[low].offset;
      x = behind_reshapes(x.input(low));
      continue;
    }
    const bool is_aligned =
        first == parts->places[low].offset && first + count == parts->places[high].offset + x.input(high).count();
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
  const auto* assembly = x.as<prim::Assembly>();
  if (assembly == nullptr) return {};
  std::vector<Value> parts;
  Index position = 0;
  for (int i = 0; i < std::ssize(x.node().inputs); ++i) {
    const Value part = parts.emplace_back(x.input(i));
    if (part.rank() != x.rank()) return {};
    const Strided expected = Strided::whole(x.shape()).sliced(axis, position, part.shape()[axis]);
    const Strided& place = assembly->places[i];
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

void gradient_rule(const prim::Assembly& assembly, Backward& b) {
  for (int i = 0; i < std::ssize(assembly.places); ++i) {
    if (b.needs(i)) b.give(i, reshape(view(b.gradient, assembly.places[i]), b.input(i).shape()));
  }
}

}  // namespace circlet
