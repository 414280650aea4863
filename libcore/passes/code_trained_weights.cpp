#include "passes/code_trained_weights.h"

#include "graph/primitive.h"
#include "primitives/packing.h"

namespace circlet {

void code_trained_weights(Graph& graph) {
  for (NodeId id = 0, end = graph.size(); id < end; ++id) {
    Node& node = graph[id];
    const auto* round = node.as<prim::RoundWeights>();
    if (round == nullptr || round->follows || !as_packed_weights(node)) continue;
    const CodeRange range = round->channels.qparams_list[0].codes;
    const bool is_signed = range == code_range(TensorType::Int8);
    if (!is_signed && range != code_range(TensorType::UInt8)) continue;

    graph.work_on(node.place, false);
    Packed packed =
        *as_packed(is_signed ? kernels::Packing::Int8 : kernels::Packing::UInt8, node.shape, round->channels);
    const Value scales = add_packed_scales(graph, round->channels, packed);
    const Value codes = graph.add({.primitive = make_primitive(prim::PackWeights{*round, packed}),
                                   .inputs = node.inputs,
                                   .shape = {packed.bytes()},
                                   .element = Element::Integer,
                                   .stored_as = TensorType::UInt8});
    graph[codes.id].place = node.place;
    node.primitive = make_primitive(prim::Unpack{packed});
    node.inputs = {codes.id, scales.id};
  }
}

}  // namespace circlet
