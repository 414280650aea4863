// Operators that compare, or take bools.
#include <algorithm>

#include "ops/checks.h"
#include "ops/registry.h"
#include "primitives/binary.h"
#include "primitives/constant.h"
#include "primitives/movement.h"
#include "primitives/reduction.h"
#include "primitives/unary.h"

namespace circlet {
namespace {

using BinaryFunction = kernels::Binary;

void require_bool(const Operand& operand) { require_type(operand, {TensorType::Bool}); }

void configure_comparison(Op& op) {
  require_same_type(op.input(1), op.input(0));
  require_bool(op.output());
  op.set_shape(broadcast_operands(op.input(0), op.input(1)));
}

void configure_logical(Op& op) {
  require_bool(op.input(0));
  configure_comparison(op);
}

// `left` is the input that the function takes first.
template <BinaryFunction function, int left = 0>
OperatorDefinition predicate(std::string_view type, const QuantizationFacts& quantization = {},
                             void (*configure)(Op&) = configure_comparison) {
  return {.type = type,
          .inputs = 2,
          .configure = configure,
          .lower = [](Lowering& op) { op.set(binary(function, op.value(left), op.value(1 - left))); },
          .has_gradient = false,
          .quantization = quantization};
}

void configure_not(Op& op) {
  require_bool(op.input(0));
  configure_like_input(op);
}

void check_select_types(const Op& op) {
  require_bool(op.input(0));
  require_same_type(op.input(2), op.input(1));
  require_same_type(op.output(), op.input(1));
}

// Converters mix the ranks of single elements, and the output then keeps the shape that it declares.
bool selects_one_element(const Op& op) {
  return op.input(0).count() == 1 && op.input(1).count() == 1 && op.input(2).count() == 1 && op.output().count() == 1;
}

// The condition is a scalar, has an element for each row, or has the operands' shape.
void configure_select(Op& op) {
  check_select_types(op);
  if (selects_one_element(op)) return op.set_shape(op.output().shape);
  const Operand condition = op.input(0);
  const Shape& shape = op.input(1).shape;
  require_shape(op.input(2), shape);
  if (condition.rank() > 0) require_shape(condition, condition.rank() == 1 && !shape.empty() ? Shape{shape[0]} : shape);
  op.set_shape(shape);
}

void lower_select(Lowering& op) {
  Shape leading = op.input(0).shape;
  leading.resize(op.input(1).rank(), 1);
  op.set(select(reshape(op.value(0), leading), op.value(1), op.value(2)));
}

void configure_select_v2(Op& op) {
  check_select_types(op);
  if (selects_one_element(op)) return op.set_shape(op.output().shape);
  const Shape shape = broadcast_operands(op.input(1), op.input(2));
  broadcast_operands(op.input(1), op.input(0));
  op.set_shape(*broadcast_shapes(shape, broadcast_operands(op.input(2), op.input(0))));
}

std::vector<float> bucket_boundaries(const Op& op) {
  const auto* stored = std::get_if<std::vector<double>>(op.options().find("boundaries"));
  require(stored != nullptr, Code::BadOption, "it has no boundaries; expected a list");
  return {stored->begin(), stored->end()};
}

void configure_bucketize(Op& op) {
  require_type(op.input(0), {TensorType::Float32, TensorType::Float64, TensorType::Int32, TensorType::Int64});
  require_type(op.output(), {TensorType::Int32});
  require(std::ranges::is_sorted(bucket_boundaries(op)), Code::BadOption,
          "its boundaries are out of order; expected them to ascend");
  op.set_shape(op.input(0).shape);
}

// Counts down from the last bucket, which is where runtimes put a NaN.
void lower_bucketize(Lowering& op) {
  const std::vector<float> boundaries = bucket_boundaries(op);
  const Index count = std::ssize(boundaries);
  const Value column = reshape(convert(op.value(0), Element::Real), {op.input(0).count(), 1});
  const Value above = sum(less(column, constant(op.graph(), boundaries, {count})), column.shape());
  op.set(affine(above, -1, static_cast<double>(count)));
}

}  // namespace

Family comparison_operators() {
  return {
      predicate<BinaryFunction::Equal>("EQUAL", {.delicate_inputs = InputSet::all()}),
      predicate<BinaryFunction::NotEqual>("NOT_EQUAL", {.delicate_inputs = InputSet::all()}),
      predicate<BinaryFunction::Less>("LESS"),
      predicate<BinaryFunction::LessEqual>("LESS_EQUAL"),
      predicate<BinaryFunction::Less, 1>("GREATER"),
      predicate<BinaryFunction::LessEqual, 1>("GREATER_EQUAL"),
      predicate<BinaryFunction::Minimum>("LOGICAL_AND", {}, configure_logical),
      predicate<BinaryFunction::Maximum>("LOGICAL_OR", {}, configure_logical),
      {.type = "LOGICAL_NOT",
       .configure = configure_not,
       .lower = [](Lowering& op) { op.set(affine(op.value(0), -1, 1)); },
       .has_gradient = false},
      {.type = "BUCKETIZE",
       .options = "BucketizeOptions",
       .configure = configure_bucketize,
       .lower = lower_bucketize,
       .has_gradient = false},
      {.type = "SELECT",
       .inputs = 3,
       .configure = configure_select,
       .lower = lower_select,
       .quantization = {.tie = Tie{.inputs = {1, 2}}, .int8 = IntegerKernel{.version = 2}},
       .on_complex = OnComplex::ByParts},
      {.type = "SELECT_V2",
       .inputs = 3,
       .configure = configure_select_v2,
       .lower = [](Lowering& op) { op.set(select(op.value(0), op.value(1), op.value(2))); },
       .quantization = {.tie = Tie{.inputs = {1, 2}},
                        .int8 = IntegerKernel{.version = 1},
                        .int16 = IntegerKernel{.version = 1, .release = "2.4.0"}},
       .on_complex = OnComplex::ByParts},
  };
}

}  // namespace circlet
