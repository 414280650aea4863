#include "jobs/c_export/c_program.h"

#include <limits>

#include "backends/c/ports.h"
#include "compile/runnable.h"
#include "compile/streaming.h"
#include "data/files/port_files.h"
#include "graph/primitive.h"
#include "primitives/exchange.h"
#include "primitives/rounding.h"
#include "primitives/state.h"
#include "quantize/simulate/quantized_values.h"

namespace circlet {
namespace {

constexpr Index largest_c_arena = std::numeric_limits<std::int32_t>::max();

void require_passable(std::span<const Port> ports) {
  for (const Port& port : ports) {
    if (c::is_passable(port)) continue;
    fail(Code::UnsupportedOperator, "exported C takes and gives numbers of 8 bits or more, found {}",
         describe_port(port));
  }
}

// The state of an 8-bit tensor is on its steps already. Saying so lets it be stored as bytes, which integer layers
// read.
void round_recalled_codes(const Model& model, Graph& graph) {
  for (NodeId id = 0, end = graph.size(); id < end; ++id) {
    if (graph[id].as<prim::Recall>() == nullptr || graph[id].element != Element::Real) continue;
    const Value room = graph.value(id).input(0);
    const Place reader = room.node().place;
    const Tensor& tensor = model.subgraphs[reader.subgraph].tensors[reader.tensor];
    const std::optional<QuantParams> qparams = qparams_of(tensor);
    if (!qparams || !is_integer(tensor.type) || bits_per_element(tensor.type) != 8) continue;
    graph.work_on(reader, false);
    const Value codes = rounded(recall(room), {*qparams});
    graph[id] = codes.node();
  }
}

Index end_of_state(const Layout& layout) {
  Index end = 0;
  for (std::size_t index = 0; index < layout.offsets.size(); ++index) {
    const Lifetime& buffer = layout.lifetimes.buffers[index];
    if (buffer.is_state) end = std::max(end, layout.offsets[index] + buffer.interval.bytes);
  }
  return end;
}

}  // namespace

void add_c_outputs(Prepared& prepared, std::span<const Port> ports, std::span<const NodeId> values) {
  require_passable(prepared.entry.inputs);
  require_passable(ports);
  Graph& graph = prepared.forward.graph;
  for (int position = 0; position < std::ssize(ports); ++position) {
    const Port& port = ports[position];
    const Tensor& tensor = prepared.model.subgraphs[prepared.entry.subgraph].tensors[port.tensor];
    const Value value = graph.value(values[position]);
    graph.work_on({prepared.entry.subgraph, -1, port.tensor}, false);
    emit_output(tensor.quantized() && !port.qparams ? codes_of(value, tensor) : value, position);
  }
}

CProgram plan_c_program(Prepared prepared, std::vector<Port> outputs, const PlanRequest& request,
                        const PlanTarget& target) {
  Program program = make_program(std::move(prepared.forward.graph), target);
  c::give_codes_directly(program, outputs);
  Compiled compiled = plan_program(std::move(program), request, target);
  if (compiled.layout.total_bytes() > largest_c_arena) {
    fail(Code::LimitExceeded, "the arena of exported C holds at most {} bytes, and this model needs {}",
         largest_c_arena, compiled.layout.total_bytes());
  }
  const Index state_bytes = end_of_state(compiled.layout);
  ForwardNodes& nodes = prepared.forward;
  Workload& workload = prepared;
  return {{std::move(workload), std::move(nodes), std::move(compiled)}, std::move(outputs), state_bytes};
}

CProgram compile_c_inference(const Model& model, const RunSettings& settings) {
  Entry entry = choose_entry(model, settings.entry);
  require_runnable(model, entry);
  entry.streams = entry.streams || find_streaming_operator(model, entry).has_value();
  Prepared prepared = prepare({.model = model, .entry = with_input_shapes(std::move(entry), {})});
  round_recalled_codes(prepared.model, prepared.forward.graph);
  std::vector<Port> outputs = prepared.entry.outputs;
  add_c_outputs(prepared, outputs, prepared.forward.outputs);
  const c::CBackend backend(prepared.entry.inputs, outputs);
  return plan_c_program(std::move(prepared), std::move(outputs), {.micro_batch = 1, .budget = settings.memory_budget},
                        backend.plan_target());
}

}  // namespace circlet
