#include "ops/checks.h"
#include "ops/registry.h"
#include "primitives/movement.h"

namespace circlet {
namespace {

struct Paddings {
  Shape before, after;
};

// Input 1 is [rank, 2].
Paddings paddings_of(const Op& op) {
  const Shape pairs = op.constant(1);
  Paddings paddings;
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    require(pairs[i] >= 0 && pairs[i] <= limits::tensor_elements, Code::BadOption,
            "a padding of axis {} is {}; expected 0 or more", i / 2, pairs[i]);
    (i % 2 == 0 ? paddings.before : paddings.after).push_back(pairs[i]);
  }
  return paddings;
}

void configure_pad(Op& op) {
  const Operand x = op.input(0);
  require_same_type(op.output(), x);
  require_index_type(op.input(1));
  require_shape(op.input(1), {x.rank(), 2});
  const Paddings paddings = paddings_of(op);
  Shape shape = x.shape;
  for (int axis = 0; axis < x.rank(); ++axis) shape[axis] += paddings.before[axis] + paddings.after[axis];
  op.set_shape(shape);
}

void lower_pad(Lowering& op) {
  const Paddings paddings = paddings_of(op);
  op.set(pad(op.value(0), paddings.before, paddings.after));
}

}  // namespace

Family padding_operators() { return {{.type = "PAD", .inputs = 2, .configure = configure_pad, .lower = lower_pad}}; }

}  // namespace circlet
