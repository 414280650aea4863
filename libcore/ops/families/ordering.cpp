#include "ops/elementwise.h"
#include "ops/layout.h"
#include "ops/registry.h"
#include "primitives/gather.h"
#include "primitives/movement.h"
#include "primitives/ranking.h"

namespace circlet {
namespace {

int extreme_axis(const Op& op) { return axis_in(op.constant(1)[0], op.input(0).rank()); }

void configure_extreme(Op& op) {
  const Operand x = op.input(0);
  require_number(x);
  require_index_type(op.input(1));
  require_index_type(op.output());
  require_rank(x, 1, limits::rank);
  require_element_count(op.input(1), 1);
  const int axis = extreme_axis(op);
  const Shape shape = without_axis(x.shape, axis);
  require(x.shape[axis] > 0 || element_count(shape) == 0, Code::ShapeMismatch,
          "axis {} is empty; expected an element to choose", axis);
  op.set_shape(shape);
}

template <Order order>
void lower_extreme(Lowering& op) {
  const int axis = extreme_axis(op);
  Shape axis_last;
  for (int other = 0; other < op.input(0).rank(); ++other) {
    if (other != axis) axis_last.push_back(other);
  }
  axis_last.push_back(axis);
  op.set(ranking(transpose(op.value(0), axis_last), 1, order));
}

template <Order order>
OperatorDefinition extreme(std::string_view type, const QuantizationFacts& quantization = {}) {
  return {.type = type,
          .inputs = 2,
          .configure = configure_extreme,
          .lower = lower_extreme<order>,
          .has_gradient = false,
          .quantization = quantization};
}

void configure_top_k(Op& op) {
  const Operand x = op.input(0);
  require_number(x);
  require_same_type(op.output(0), x);
  for (const Operand& index : {op.input(1), op.output(1)}) {
    require_type(index, {TensorType::Int16, TensorType::Int32, TensorType::Int64});
  }
  require_rank(x, 1, limits::rank);
  require_element_count(op.input(1), 1);
  const Index k = op.constant(1)[0];
  require(k >= 0, Code::BadOption, "k is {}; expected 0 or more", k);
  require(k <= x.shape.back(), Code::ShapeMismatch, "k is {}; the last axis has {} elements", k, x.shape.back());
  Shape shape = x.shape;
  shape.back() = k;
  op.set_shape(shape, 0);
  op.set_shape(shape, 1);
}

void lower_top_k(Lowering& op) {
  const Value x = op.value(0);
  const Shape& shape = op.output_shape();
  const Value indexes = ranking(x, shape.back(), Order::LargestFirst);
  const Index rows = element_count(std::span(shape).first(shape.size() - 1));
  op.set(gather(x, indexes, {.batch = rows, .rows = x.shape().back(), .picks = shape.back()}, shape), 0);
  op.set(indexes, 1);
}

}  // namespace

Family ordering_operators() {
  return {
      extreme<Order::LargestFirst>("ARG_MAX", {.int8 = IntegerKernel{.version = 2}}),
      extreme<Order::SmallestFirst>("ARG_MIN", {.int8 = IntegerKernel{.version = 2}}),
      {.type = "TOPK_V2",
       .inputs = 2,
       .outputs = 2,
       .configure = configure_top_k,
       .lower = lower_top_k,
       .quantization = {.tie = Tie{}}},
  };
}

}  // namespace circlet
