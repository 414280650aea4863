// Operators that keep state from one call to the next.
#include "ops/checks.h"
#include "ops/registry.h"

namespace circlet {
namespace {

void configure_handle(Op& op) { require_type(op.output(), {TensorType::Resource}); }

// Older converters number their variables with INT32 constants.
void configure_access(Op& op) { require_type(op.input(0), {TensorType::Resource, TensorType::Int32}); }

void configure_call_once(Op& op) {
  const Index index = op.options().integer("init_subgraph_index");
  require(index >= 0 && index < std::ssize(op.model().subgraphs), Code::BadIndex,
          "it calls subgraph {}; expected one below {}", index, op.model().subgraphs.size());
  const Subgraph& callee = op.model().subgraphs[index];
  require(callee.inputs.empty() && callee.outputs.empty(), Code::OperandCount,
          "subgraph {} has {} inputs and {} outputs; expected none", index, callee.inputs.size(),
          callee.outputs.size());
}

// One decoding step: x, four projections, cos, sin, a mask, the two caches and the position.
void configure_attention(Op& op) {
  constexpr int key_cache = 8, value_cache = 9, position = 10;
  for (int i = 0; i < position; ++i) require_type(op.input(i), {TensorType::Float32});
  require_type(op.input(position), {TensorType::Int64});
  require_rank(op.input(0), 3);
  require_rank(op.input(key_cache), 4);
  const Index width = op.input(0).shape[2];
  for (int i = 1; i <= 4; ++i) require_shape(op.input(i), {width, width});
  require_shape(op.input(value_cache), op.input(key_cache).shape);
  require_element_count(op.input(position), 1);
  configure_like_input(op);
}

}  // namespace

Family stateful_operators() {
  return {
      {.type = "VAR_HANDLE",
       .inputs = 0,
       .options = "VarHandleOptions",
       .configure = configure_handle,
       .lower = [](Lowering& op) { op.set(op.variable_handle()); },
       .has_gradient = false},
      {.type = "READ_VARIABLE",
       .configure = configure_access,
       .lower = [](Lowering& op) { op.set(op.read_variable()); },
       .limits = "The data must not decide which variable it is.",
       // It copies the codes that were assigned, perhaps in another subgraph.
       .quantization = {.tie = Tie{.inputs = {}}, .pins_scales = true}},
      {.type = "ASSIGN_VARIABLE",
       .inputs = 2,
       .outputs = 0,
       .configure = configure_access,
       .lower = [](Lowering& op) { op.assign_variable(1); },
       .limits = "In a stream, each call must leave a variable with the shape that it had."},
      {.type = "CALL_ONCE",
       .inputs = 0,
       .outputs = 0,
       .options = "CallOnceOptions",
       .configure = configure_call_once,
       .lower = [](Lowering& op) { op.initialize(static_cast<int>(op.options().integer("init_subgraph_index"))); },
       .has_gradient = false},
      {.type = "ATTENTION", .inputs = 11, .configure = configure_attention},
  };
}

}  // namespace circlet
