#include "passes/narrow_weights.h"

#include "graph/primitive.h"
#include "passes/integer_forms.h"
#include "passes/layer_codes.h"
#include "primitives/packing.h"

namespace circlet {
namespace {

// Null unless the weights are frozen, and a byte each.
const Bytes* frozen_bytes(const Graph& graph, const std::optional<WeightCodes>& weights) {
  const auto* codes = weights && !weights->are_nibbles ? graph[weights->codes].as<prim::Constant>() : nullptr;
  return codes != nullptr ? &codes->bytes : nullptr;
}

void narrow_filter(Value result, const prim::Convolution& convolution) {
  if (convolution.gives != prim::Convolution::Gives::Output || result.is_constant()) return;
  if (!has_integer_geometry(convolution)) return;
  const std::optional<WeightCodes> weights = weight_codes(result.input(1), integer_geometry(convolution));
  if (frozen_bytes(*result.graph, weights) != nullptr) read_filter_codes(result, convolution, *weights);
}

void narrow_joined_rows(Value joined) {
  Graph& graph = *joined.graph;
  const Index columns = joined.shape()[1];
  std::vector<std::byte> codes;
  ChannelQuantParams rows{.run = columns};
  std::optional<TensorType> type;
  for (const NodeId id : joined.node().inputs) {
    const Value part = graph.value(id);
    if (part.rank() != 2 || part.shape()[1] != columns) return;
    const auto weights = weight_codes(part, {kernels::IntegerLayer::Convolution, {}, columns, part.shape()[0]}, true);
    const Bytes* bytes = frozen_bytes(graph, weights);
    if (bytes == nullptr) return;
    const TensorType own = weights->are_signed ? TensorType::Int8 : TensorType::UInt8;
    if (type.value_or(own) != own) return;
    type = own;
    codes.insert(codes.end(), bytes->data(), bytes->data() + part.count());
    for (Index row = 0; row < part.shape()[0]; ++row) {
      const float scale = weights->scale_list[row % weights->scale_list.size()];
      rows.qparams_list.push_back({scale, weights->zero_point, code_range(own)});
    }
  }
  if (!type) return;
  graph.work_on(joined.node().place, false);
  if (const auto whole = unpacked_constant(graph, Bytes(std::move(codes)), *type, joined.shape(), rows))
    graph[joined.id] = whole->node();
}

}  // namespace

void keep_weights_narrow(Graph& graph) {
  const std::vector<int> readers = count_readers(graph);
  for (NodeId id = 0; id < std::ssize(readers); ++id) {
    const Value value = graph.value(id);
    if (readers[id] == 0 || value.count() == 0) continue;
    if (const auto* convolution = value.as<prim::Convolution>()) {
      narrow_filter(value, *convolution);
    } else if (const auto* assembly = value.as<prim::Assembly>()) {
      if (assembly->is_chain && value.is_constant() && value.rank() == 2) narrow_joined_rows(value);
    }
  }
  graph.forget_shared();
}

}  // namespace circlet
