// Rotary position embeddings. The inputs are x, the sines and the cosines.
#include "ops/checks.h"
#include "ops/registry.h"
#include "primitives/binary.h"
#include "primitives/constant.h"
#include "primitives/movement.h"

namespace circlet {
namespace {

// NeoX pairs the two halves of a row, and GPT-J pairs neighbours.
enum Mode { neox, gpt_j };

void configure_rope(Op& op) {
  configure_real_function(op);
  const Index mode = op.options().integer("mode");
  require(mode == neox || mode == gpt_j, Code::BadOption, "the mode is {}; expected GPT_NEOX or GPT_J", mode);
  const Operand x = op.input(0);
  require_rank(x, 4);
  require(x.shape[3] % 2 == 0, Code::ShapeMismatch, "the rows have {} elements; expected an even number", x.shape[3]);
  for (const Operand& table : {op.input(1), op.input(2)}) {
    require_same_type(table, x);
    require_rank(table, 4);
    if (table.shape[3] != x.shape[3] || broadcast_shapes(x.shape, table.shape) != x.shape) {
      fail(Code::ShapeMismatch, "{} has shape {}; expected whole rows that broadcast to {}", table.label(),
           to_string(table.shape), to_string(x.shape));
    }
  }
}

void lower_rope(Lowering& op) {
  const Value x = op.value(0);
  if (x.count() == 0) return op.set(x);
  const Index apart = op.options().integer("mode") == neox ? x.shape()[3] / 2 : 1;
  const Strided swapped = Strided::whole({x.count() / (2 * apart), 2, apart}).sliced(1, 1, 2, -1);
  const Value turned = view(x, swapped) * constant(op.graph(), std::vector<float>{-1, 1}, {2, 1});
  op.set(x * op.value(2) + reshape(turned, x.shape()) * op.value(1));
}

}  // namespace

Family rotary_operators() { return {{.type = "ROPE", .inputs = 3, .configure = configure_rope, .lower = lower_rope}}; }

}  // namespace circlet
