#include "primitives/gather.h"

#include "primitives/gradient_rules.h"

namespace circlet {
namespace {

prim::Gather indexed(const Indexing& at, bool scatters) {
  return {at.batch, at.outer, at.rows, at.picks, at.inner, scatters};
}

Value add_gather(const prim::Gather& attributes, Value source, Value indexes, const Shape& shape, bool sums = false) {
  return source.graph->add({.primitive = make_primitive(attributes),
                            .inputs = {source.id, indexes.id},
                            .shape = shape,
                            .element = source.node().element,
                            .sums_samples = sums});
}

}  // namespace

Value gather(Value table, Value indexes, const Indexing& indexing, const Shape& shape) {
  return add_gather(indexed(indexing, false), table, indexes, shape);
}

Value scatter_add(Value picked, Value indexes, const Indexing& indexing, const Shape& shape) {
  return add_gather(indexed(indexing, true), picked, indexes, shape);
}

Value gather(Value table, Value indexes, int axis) {
  const std::span<const Index> sizes = table.shape();
  Shape shape = table.shape();
  shape.insert(shape.erase(shape.begin() + axis), indexes.shape().begin(), indexes.shape().end());
  return gather(
      table, indexes,
      {1, element_count(sizes.first(axis)), sizes[axis], indexes.count(), element_count(sizes.subspan(axis + 1))},
      shape);
}

void gradient_rule(const prim::Gather& gather, Backward& b) {
  const Value source = b.input(0);
  prim::Gather adjoint = gather;
  adjoint.scatters = !gather.scatters;
  const bool sums = adjoint.scatters && b.gradient.per_sample() && !source.per_sample();
  b.give(0, add_gather(adjoint, b.gradient, b.input(1), source.shape(), sums));
}

}  // namespace circlet
