// Circle's operators on binary-coded weights. No kernel is published for them, so they are only checked.
#include "ops/checks.h"
#include "ops/fused_activation.h"
#include "ops/registry.h"

namespace circlet {
namespace {

// The matrix is given by scales, packed bits and (bit count, row count) pairs. Returns its number of rows.
Index check_coded_matrix(const Op& op, int scales, int clusters) {
  require_type(op.input(scales), {TensorType::Float32});
  require_type(op.input(scales + 1), {TensorType::Int32});
  require_type(op.input(clusters), {TensorType::Int32});
  require_type(op.output(), {TensorType::Float32});
  require_rank(op.input(scales + 1), 2);
  require_rank(op.input(clusters), 2);
  require_shape(op.input(clusters), {op.input(clusters).shape[0], 2});
  const Shape pairs = op.constant(clusters);
  Index rows = 0;
  for (std::size_t i = 0; i + 1 < pairs.size(); i += 2) {
    require(pairs[i] > 0 && pairs[i + 1] >= 0, Code::BadOption,
            "cluster {} has {} bits and {} rows; expected 1 or more, and 0 or more", i / 2, pairs[i], pairs[i + 1]);
    rows += pairs[i + 1];
  }
  return rows;
}

void configure_bcq_fully_connected(Op& op) {
  require_type(op.input(0), {TensorType::Float32});
  if (op.has_input(3)) require_type(op.input(3), {TensorType::Float32});
  check_fused_activation(op);
  require_rank(op.input(0), 2);
  const Index rows = check_coded_matrix(op, 1, 4);
  if (op.has_input(3)) require_element_count(op.input(3), rows);
  op.set_shape({rows, op.input(0).shape[1]});
}

void configure_bcq_gather(Op& op) {
  require_index_type(op.input(2));
  const int axis = axis_in(op.options().integer("axis"), 2);
  const Index rows = check_coded_matrix(op, 0, 3);
  Shape shape = op.input(2).shape;
  shape.insert(axis == 0 ? shape.end() : shape.begin(), axis == 0 ? op.input(1).shape[1] * 32 : rows);
  op.set_shape(std::move(shape));
}

}  // namespace

Family binary_coded_operators() {
  return {
      {.type = "BCQ_FULLY_CONNECTED",
       .inputs = 5,
       .options = "BCQFullyConnectedOptions",
       .configure = configure_bcq_fully_connected},
      {.type = "BCQ_GATHER", .inputs = 4, .options = "BCQGatherOptions", .configure = configure_bcq_gather},
  };
}

}  // namespace circlet
