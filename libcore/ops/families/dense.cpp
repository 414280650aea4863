#include <numeric>
#include <utility>

#include "model/adapted_layer.h"
#include "ops/checks.h"
#include "ops/hybrid.h"
#include "ops/layer.h"
#include "ops/registry.h"
#include "primitives/binary.h"
#include "primitives/constant.h"
#include "primitives/matmul.h"
#include "primitives/movement.h"

namespace circlet {
namespace {

enum WeightsFormat { plain = 0, shuffled_floats = 127 };

// Shuffled floats are stored as [units / 16, inputs, 16].
constexpr Index shuffled_units = 16;

// weights: [units, inputs]. Without keep_num_dims, the input is cut into rows of that many elements.
void configure_fully_connected(Op& op) {
  check_layer_types(op);
  require_rank(op.input(1), 2);
  const Operand x = op.input(0);
  const Index units = op.input(1).shape[0];
  const Index inputs = op.input(1).shape[1];
  check_bias_length(op, units);
  const bool keeps_rank = op.options().flag("keep_num_dims");
  if (keeps_rank) require_rank(x, 1, limits::rank);
  if (inputs == 0 || (keeps_rank ? x.shape.back() != inputs : x.count() % inputs != 0)) {
    fail(Code::ShapeMismatch, "{} has shape {}; the weights expect rows of {}", x.label(), to_string(x.shape), inputs);
  }
  Shape shape = keeps_rank ? x.shape : Shape{x.count() / inputs, 0};
  shape.back() = units;
  op.set_shape(shape);
  op.add_macs({x.count(), units});
}

Value unshuffled(const Op& op, Value weights) {
  const Index format = op.options().integer("weights_format");
  if (format == plain) return weights;
  const Shape& shape = weights.shape();
  require(format == shuffled_floats && shape[0] % shuffled_units == 0, Code::UnsupportedOperator,
          "shuffled weights run only as SHUFFLED16x1FLOAT32, with a multiple of 16 units, also in a trained half");
  return reshape(transpose(reshape(weights, {shape[0] / shuffled_units, shape[1], shuffled_units}), {0, 2, 1}), shape);
}

// Two thin products, so that B A is never formed.
Value adapter_product(const Lowering& op) {
  const Value a = op.value(adapted_layer::a_input), b = op.value(adapted_layer::b_input);
  Shape thin = op.output_shape();
  thin.back() = a.shape()[0];
  const auto scale = static_cast<float>(adapted_layer::alpha_of(op.file_operator())) / static_cast<float>(thin.back());
  const Value hidden = dense(op.value(0), a, thin);
  return dense(hidden * scalar(hidden, scale), b, op.output_shape());
}

void lower_fully_connected(Lowering& op) {
  const Value x = hybrid_rows(op, 1, op.value(0), op.input(1).shape[1]);
  const auto product = [&](Value weights, Index /*first*/) {
    Shape shape = op.output_shape();
    shape.back() = weights.shape()[0];
    return dense(x, unshuffled(op, weights), shape);
  };
  const Value own = product_by_units(op.value(1), 0, product);
  finish_layer(op, adapted_layer::has_adapter(op.file_operator()) ? own + adapter_product(op) : own);
}

// An operand of BATCH_MATMUL, after its adjoint option.
struct Matrices {
  Shape batch;
  Index rows = 0;
  Index columns = 0;
};

Matrices matrices_of(const Operand& operand, bool adjoint) {
  require_rank(operand, 2, limits::rank);
  const auto last = operand.shape.end() - 2;
  return {Shape(operand.shape.begin(), last), last[adjoint ? 1 : 0], last[adjoint ? 0 : 1]};
}

void configure_batch_matmul(Op& op) {
  const Operand a = op.input(0);
  const Operand b = op.input(1);
  // Integer operands may be wider or narrower than each other and than their product.
  if (is_float(a.type()) || is_float(b.type())) {
    is_float(b.type()) ? require_same_type(b, a) : require_real(b);
    require_same_type(op.output(), a);
  } else {
    for (const Operand& operand : {a, b, op.output()}) {
      require_type(operand, {TensorType::Int4, TensorType::UInt4, TensorType::Int8, TensorType::UInt8,
                             TensorType::Int16, TensorType::Int32, TensorType::MxFp4, TensorType::MxInt8});
    }
  }
  const Matrices left = matrices_of(a, op.options().flag("adjoint_lhs"));
  const Matrices right = matrices_of(b, op.options().flag("adjoint_rhs"));
  std::optional<Shape> shape = broadcast_shapes(left.batch, right.batch);
  if (!shape || left.columns != right.rows) {
    fail(Code::ShapeMismatch,
         "{} has shape {}; expected {} rows after any adjoint, and leading axes that broadcast with {}", b.label(),
         to_string(b.shape), left.columns, to_string(left.batch));
  }
  shape->insert(shape->end(), {left.rows, right.columns});
  op.set_shape(*shape);
  op.add_macs({element_count(*shape), left.columns});
}

Value adjoint_of(Value x) {
  Shape order(x.rank());
  std::iota(order.begin(), order.end(), 0);
  std::swap(order.back(), order[x.rank() - 2]);
  return transpose(x, order);
}

void lower_batch_matmul(Lowering& op) {
  Value a = op.value(0);
  const Value b = op.value(1);
  require(a.is_real() && b.is_real(), Code::UnsupportedOperator, "a product of plain integers cannot run");
  bool adjoint_a = op.options().flag("adjoint_lhs");
  const bool adjoint_b = op.options().flag("adjoint_rhs");
  if (is_hybrid(op, 1)) a = hybrid_rows(op, 1, std::exchange(adjoint_a, false) ? adjoint_of(a) : a);
  if (!adjoint_b || b.per_sample()) return op.set(matmul(a, b, adjoint_a, adjoint_b));
  // Weights are kept with the product's columns last, which is fastest.
  op.set(matmul(a, adjoint_of(b), adjoint_a));
}

int fully_connected_float_version(const Subgraph& /*subgraph*/, const Operator& op) {
  return op.inputs.size() == 2 ? 6 : op.options.flag("keep_num_dims") ? 5 : 1;
}

}  // namespace

Family dense_operators() {
  return {
      {.type = "FULLY_CONNECTED",
       .inputs = {2, 3},
       .configure = configure_fully_connected,
       .lower = lower_fully_connected,
       .parameters = {1, 2},
       .biases = {2},
       .units_axis = 0,
       .limits = "Weights shuffled as 4x16 INT8 cannot run.",
       .quantization = {.layer = WeightedLayer{.prefers_one_scale = true, .int4_version = 10},
                        .clamp_options = "FullyConnectedOptions",
                        .reads_uint8_as_signed = true,
                        .int8 = IntegerKernel{.version = 4},
                        .int16 = IntegerKernel{.version = 7, .release = "2.3.0"},
                        .float_version = fully_connected_float_version}},
      {.type = "BATCH_MATMUL",
       .inputs = 2,
       .configure = configure_batch_matmul,
       .lower = lower_batch_matmul,
       .parameters = {0, 1},
       .limits = "Plain integers cannot run.",
       .quantization = {.formula = Formula::MatrixProduct,
                        .int8 = IntegerKernel{.version = 2, .release = "2.3.0"},
                        .int16 = IntegerKernel{.version = 3, .release = "2.4.0"}}},
  };
}

}  // namespace circlet
