// Operators that read or write at indexes, which may come from the data.
#include <algorithm>

#include "ops/layout.h"
#include "ops/registry.h"
#include "primitives/binary.h"
#include "primitives/constant.h"
#include "primitives/gather.h"
#include "primitives/movement.h"
#include "primitives/tabulate.h"

namespace circlet {
namespace {

void require_gather_indexes(const Operand& indexes) {
  require_type(indexes, {TensorType::Int16, TensorType::Int32, TensorType::Int64});
}

// Empty unless the indexes are constant and few. The others are checked as the model runs.
Shape known_indexes(const Op& op, int position) {
  constexpr Index few = 4096;
  return op.input(position).count() <= few ? op.try_constant(position).value_or(Shape{}) : Shape{};
}

void check_known_indexes(const Op& op, int position, Index rows) {
  for (const Index index : known_indexes(op, position)) {
    require(index >= 0 && index < rows, index < 0 ? Code::BadOption : Code::ShapeMismatch,
            "an index is {}; expected one from 0 to {}", index, rows - 1);
  }
}

void require_leading_axes(const Operand& operand, const Operand& like, Index axes) {
  const Shape leading = axes_of(like.shape, 0, axes);
  require_rank(operand, static_cast<int>(axes), limits::rank);
  require_shape(operand, joined(leading, axes_of(operand.shape, axes)));
}

struct GatherAxes {
  int axis = 0;
  Index batch_axes = 0;
};

GatherAxes gather_axes(const Op& op) {
  const int axis = axis_in(op.options().integer("axis"), op.input(0).rank());
  const Index stated = op.options().integer("batch_dims");
  const Index batch_axes = stated < 0 ? stated + op.input(1).rank() : stated;
  const Index most = std::min(axis, op.input(1).rank());
  require(batch_axes >= 0 && batch_axes <= most, Code::BadOption, "batch_dims is {}; expected 0 to {}", stated, most);
  return {axis, batch_axes};
}

void configure_gather(Op& op) {
  const Operand table = op.input(0);
  const Operand indexes = op.input(1);
  require_same_type(op.output(), table);
  require_gather_indexes(indexes);
  require_rank(table, 1, limits::rank);
  const auto [axis, batch_axes] = gather_axes(op);
  require_leading_axes(indexes, table, batch_axes);
  check_known_indexes(op, 1, table.shape[axis]);
  op.set_shape(joined(joined(axes_of(table.shape, 0, axis), axes_of(indexes.shape, batch_axes)),
                      axes_of(table.shape, axis + 1)));
}

void lower_gather(Lowering& op) {
  const auto [axis, batch_axes] = gather_axes(op);
  const Value table = op.value(0);
  // A loop reads its step of a sequence this way. As a slice, the step's gradient is not the size of the sequence.
  const Shape known = batch_axes == 0 ? known_indexes(op, 1) : Shape{};
  if (!known.empty() && std::ranges::adjacent_find(known, [](Index a, Index b) { return b != a + 1; }) == known.end()) {
    op.set(slice(table, axis, known[0], std::ssize(known)));
    return;
  }
  const Shape& shape = table.shape();
  const Indexing indexing{.batch = element_count(axes_of(shape, 0, batch_axes)),
                          .outer = element_count(axes_of(shape, batch_axes, axis)),
                          .rows = shape[axis],
                          .picks = element_count(axes_of(op.input(1).shape, batch_axes)),
                          .inner = element_count(axes_of(shape, axis + 1))};
  op.set(gather(table, op.value(1), indexing, op.output_shape()));
}

// Inputs: the indexes and the table. A table of integers may give floats, which makes the lookup a hybrid one.
void configure_embedding_lookup(Op& op) {
  const Operand indexes = op.input(0);
  const Operand table = op.input(1);
  require_index_type(indexes);
  if (!table.tensor.has_scales() || !is_float(op.output().type())) require_same_type(op.output(), table);
  require_rank(indexes, 1);
  require_rank(table, 2, limits::rank);
  check_known_indexes(op, 0, table.shape[0]);
  op.set_shape(joined(indexes.shape, axes_of(table.shape, 1)));
}

void lower_embedding_lookup(Lowering& op) { op.set(gather(op.value(1), op.value(0), 0)); }

// Rows of a tensor whose first axes are taken as one.
struct Rows {
  Value indexes;
  Indexing indexing;
};

// `coordinates` is [picks, depth], in any shape. Each one is looked up in a table of its axis, which checks it.
Rows rows_at(Value coordinates, Index picks, Index depth, const Shape& shape) {
  Graph& graph = *coordinates.graph;
  const Shape indexed = axes_of(shape, 0, depth);
  const Indexing indexing{
      .rows = element_count(indexed), .picks = picks, .inner = element_count(axes_of(shape, depth))};
  if (depth == 1) return {coordinates, indexing};
  const Shape strides = dense_strides(indexed);
  Value rows = zeros(graph, {picks}, Element::Integer);
  for (Index axis = 0; axis < depth; ++axis) {
    const Value offsets =
        tabulate_integers(graph, shape[axis], [stride = strides[axis]](Index i) { return i * stride; });
    rows = rows + gather(offsets, view(coordinates, {{picks}, {depth}, axis}), 0);
  }
  return {rows, indexing};
}

Shape picks_of(const Shape& coordinates) { return axes_of(coordinates, 0, std::ssize(coordinates) - 1); }

Rows rows_at(Value coordinates, const Shape& shape) {
  return rows_at(coordinates, element_count(picks_of(coordinates.shape())), coordinates.shape().back(), shape);
}

// The shape of what coordinates, which lie along their last axis, pick from a tensor.
Shape picked_shape(const Operand& coordinates, const Shape& shape) {
  const Index depth = coordinates.shape.back();
  if (depth > std::ssize(shape)) {
    fail(Code::RankMismatch, "{} has indexes of {} coordinates; expected {} at most, for the shape {}",
         coordinates.label(), depth, shape.size(), to_string(shape));
  }
  return joined(picks_of(coordinates.shape), axes_of(shape, depth));
}

void configure_gather_nd(Op& op) {
  require_same_type(op.output(), op.input(0));
  require_gather_indexes(op.input(1));
  for (const int position : {0, 1}) require_rank(op.input(position), 1, limits::rank);
  op.set_shape(picked_shape(op.input(1), op.input(0).shape));
}

void lower_gather_nd(Lowering& op) {
  const Rows rows = rows_at(op.value(1), op.input(0).shape);
  op.set(gather(op.value(0), rows.indexes, rows.indexing, op.output_shape()));
}

// Inputs: coordinates, updates and the shape.
void configure_scatter_nd(Op& op) {
  require_same_type(op.output(), op.input(1));
  require_index_type(op.input(0));
  require_rank(op.input(0), 1, limits::rank);
  const Shape shape = shape_operand(op, 2);
  require_shape(op.input(1), picked_shape(op.input(0), shape));
  op.set_shape(shape);
}

// For bools, a sum is an "or".
Value scattered(const Lowering& op, Value updates, const Rows& rows) {
  const Value sums = scatter_add(updates, rows.indexes, rows.indexing, op.output_shape());
  return op.output().type() == TensorType::Bool ? minimum(sums, scalar(sums, 1)) : sums;
}

void lower_scatter_nd(Lowering& op) { op.set(scattered(op, op.value(1), rows_at(op.value(0), op.output_shape()))); }

Index sparse_count(const Op& op) { return op.input(0).rank() == 0 ? 1 : op.input(0).shape[0]; }

// Inputs: coordinates, the shape, one value for each place or for all, and the default.
void configure_sparse_to_dense(Op& op) {
  const Operand coordinates = op.input(0);
  const Operand values = op.input(2);
  require_index_type(coordinates);
  require_same_type(op.output(), values);
  require_scalar_like(op, 3, values);
  require_rank(coordinates, 0, 2);
  if (values.rank() > 0) require_shape(values, {sparse_count(op)});
  require_index_vector(op, 1, coordinates.rank() == 2 ? coordinates.shape[1] : 1);
  op.set_shape(shape_operand(op, 1));
}

void lower_sparse_to_dense(Lowering& op) {
  const Shape& shape = op.output_shape();
  const Index count = sparse_count(op);
  const Rows rows = rows_at(op.value(0), count, std::ssize(shape), shape);
  const Value ones = tabulate_reals(op.graph(), count, [](Index) { return 1.0F; });
  const Value values = op.input(2).rank() == 0 ? op.value(2) : scattered(op, op.value(2), rows);
  op.set(select(scatter_add(ones, rows.indexes, rows.indexing, shape), values, reshape(op.value(3), {})));
}

// Inputs: the data, and a segment for each index of its first axes.
void check_segments(const Op& op) {
  require_same_type(op.output(), op.input(0));
  require_index_type(op.input(1));
  require_leading_axes(op.input(0), op.input(1), op.input(1).rank());
}

void set_segment_count(Op& op, Index count) {
  op.set_shape(with_axis(axes_of(op.input(0).shape, op.input(1).rank()), 0, count));
}

void configure_segment_sum(Op& op) {
  check_segments(op);
  require_rank(op.input(1), 1);
  Index last = 0;
  for (const Index segment : op.constant(1)) {
    require(segment >= last && segment < limits::tensor_elements, Code::BadOption,
            "a segment is {}; expected one from {} to {}, as they are sorted", segment, last,
            limits::tensor_elements - 1);
    last = segment;
  }
  set_segment_count(op, op.input(1).count() == 0 ? 0 : last + 1);
}

void configure_unsorted_segment_sum(Op& op) {
  check_segments(op);
  const Index count = integer_operand(op, 2);
  require(count >= 0, Code::BadOption, "the number of segments is {}; expected 0 or more", count);
  set_segment_count(op, count);
}

Value segment_sums(const Lowering& op, Value data, Value segments) {
  return scattered(op, data, rows_at(segments, segments.count(), 1, op.output_shape()));
}

void lower_segment_sum(Lowering& op) { op.set(segment_sums(op, op.value(0), op.value(1))); }

// Rows with a negative segment are dropped.
void lower_unsorted_segment_sum(Lowering& op) {
  const Value segments = along_axis(op.value(1), 0, 2);
  const Value data = reshape(op.value(0), {segments.count(), element_count(axes_of(op.output_shape(), 1))});
  const Value zero = scalar(segments, 0);
  op.set(segment_sums(op, select(less(segments, zero), scalar(data, 0), data), maximum(segments, zero)));
}

}  // namespace

Family indexing_operators() {
  return {
      {.type = "GATHER",
       .inputs = 2,
       .configure = configure_gather,
       .lower = lower_gather,
       .parameters = {0},
       .quantization = {.tie = Tie{.looks_up = true}, .int8 = IntegerKernel{.version = 2}},
       .on_complex = OnComplex::ByParts},
      {.type = "EMBEDDING_LOOKUP",
       .inputs = 2,
       .configure = configure_embedding_lookup,
       .lower = lower_embedding_lookup,
       .parameters = {1},
       .quantization = {.tie = Tie{.inputs = {1}, .looks_up = true},
                        .reads_uint8_as_signed = true,
                        .int8 = IntegerKernel{.version = 3}}},
      {.type = "GATHER_ND",
       .inputs = 2,
       .configure = configure_gather_nd,
       .lower = lower_gather_nd,
       .quantization = {.tie = Tie{}, .int8 = IntegerKernel{.version = 1}},
       .on_complex = OnComplex::ByParts},
      {.type = "SCATTER_ND", .inputs = 3, .configure = configure_scatter_nd, .lower = lower_scatter_nd},
      {.type = "SPARSE_TO_DENSE",
       .inputs = 4,
       .configure = configure_sparse_to_dense,
       .lower = lower_sparse_to_dense,
       .limits = "A vector's values add up where an index repeats."},
      {.type = "SEGMENT_SUM",
       .inputs = 2,
       .configure = configure_segment_sum,
       .lower = lower_segment_sum,
       .limits = "The segments must not depend on the data."},
      {.type = "UNSORTED_SEGMENT_SUM",
       .inputs = 3,
       .configure = configure_unsorted_segment_sum,
       .lower = lower_unsorted_segment_sum},
  };
}

}  // namespace circlet
