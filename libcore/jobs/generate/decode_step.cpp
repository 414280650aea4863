#include "jobs/generate/decode_step.h"

#include <algorithm>

#include "compile/lower_sequence.h"
#include "graph/primitive.h"
#include "primitives/state.h"

namespace circlet {
namespace {

Entry with_places(const Decoder& decoder, Index places) {
  Entry entry = decoder.entry;
  for (const Decoder::Cache& cache : decoder.caches) entry.inputs[cache.input].shape[cache.axis] = places;
  for (const int mask : decoder.mask_inputs) entry.inputs[mask].shape.back() = places;
  return entry;
}

// Only the operators' own checks can tell whether they follow a shorter cache.
DecodeStep lower_cut_or_whole(const Model& model, const Decoder& decoder, Index places) try {
  return {.forward = lower(model, with_places(decoder, places)), .places = places};
} catch (const Error&) {
  return {.forward = lower(model, decoder.entry), .places = decoder.context};
}

// The input itself, or what its type or scale make of it.
bool is_input(const Graph& graph, NodeId id, int port) {
  while (graph[id].inputs.size() == 1 && graph[id].as<prim::View>() == nullptr) id = graph[id].inputs[0];
  const auto* input = graph[id].as<prim::Input>();
  return input != nullptr && input->port == port;
}

[[noreturn]] void refuse_cache(const Decoder& decoder, int input) {
  fail(Code::NoDecoder, "the cache '{}' is not read only after a DYNAMIC_UPDATE_SLICE has written the token's place",
       decoder.entry.inputs[input].name);
}

const LoweredOperator& write_of(const Model& model, const Decoder& decoder, int input, const Forward& forward) {
  const auto write = std::ranges::find_if(forward.operators, [&](const LoweredOperator& op) {
    return model.type_of(model.subgraphs[op.subgraph].operators[op.op]) == "DYNAMIC_UPDATE_SLICE" &&
           is_input(forward.graph, op.inputs[0], input) && forward.graph[op.inputs[0]].element == Element::Real;
  });
  if (write == forward.operators.end()) refuse_cache(decoder, input);
  return *write;
}

}  // namespace

DecodeStep lower_decode_step(const Model& model, const Decoder& decoder, Index places) {
  DecodeStep step = lower_cut_or_whole(model, decoder, places);
  Graph& graph = step.forward.graph;
  skip_row_rounding(step.forward);
  std::vector<NodeId> cache_after(graph.size(), no_node);  // by the node that was its updated copy
  for (const Decoder::Cache& cache : decoder.caches) {
    const LoweredOperator& write = write_of(model, decoder, cache.input, step.forward);
    const NodeId room = step.caches.emplace_back(write.inputs[0]);
    graph[room].primitive = make_primitive(prim::Variable{});
    graph[room].inputs.clear();
    graph[room].phase = Phase::Step;
    // The write takes the copy's place in the order, which is ahead of all that read the cache.
    Node& copy = graph[write.outputs[0]];
    copy = carrying_part(graph.value(write.inputs[1]), graph.value(room), graph.value(write.inputs[2]), copy.place);
    cache_after[write.outputs[0]] = room;
  }
  const std::vector<int> readers = count_readers(graph, step.forward.outputs);
  for (std::size_t cache = 0; cache < step.caches.size(); ++cache) {
    if (readers[step.caches[cache]] != 1) refuse_cache(decoder, decoder.caches[cache].input);
  }
  for (NodeId id = 0; id < graph.size(); ++id) {
    Node& node = graph[id];
    for (NodeId& input : node.inputs) {
      if (cache_after[input] != no_node) input = cache_after[input];
    }
    // Any other node that reads only a cache stays in the pass, to run after the write.
    if (node.primitive->traits.is_alias) node.phase = graph[node.inputs[0]].phase;
  }
  graph.forget_shared();
  return step;
}

}  // namespace circlet
