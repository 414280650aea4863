#include "primitives/fold.h"

#include <cstring>
#include <set>

#include "base/limits.h"
#include "graph/primitive.h"

namespace circlet {
namespace {

// Replaces a node whose inputs are folded with its result.
void fold_node(Graph& graph, Node& node, const Backend& backend) {
  std::vector<const std::byte*> inputs;
  inputs.reserve(node.inputs.size());
  for (const NodeId input : node.inputs) inputs.push_back(stored_in_place(graph[input]));
  // Never empty, so that a folded node always has an address.
  std::vector<std::int64_t> result(node.bytes() / sizeof(std::int64_t) + 1);
  if (node.primitive->traits.is_alias) {
    std::memcpy(result.data(), inputs[0], node.bytes());
  } else if (node.count() > 0) {
    backend.compute(graph, node, inputs, reinterpret_cast<std::byte*>(result.data()));
  }
  node.primitive = make_primitive(prim::Constant{Bytes(std::move(result)), node.storage()});
  node.inputs.clear();
}

template <class T>
std::vector<T> fold(Value value, const Backend& backend) {
  // Without recursion: an unrolled loop makes long chains. In order of their ids, inputs come before their readers.
  std::set<NodeId> pending;
  Index work = 0;
  for (std::vector<NodeId> stack{value.id}; !stack.empty();) {
    const Value next = value.graph->value(stack.back());
    stack.pop_back();
    if (stored_in_place(next.node()) != nullptr || !pending.insert(next.id).second) continue;
    work += next.count() + std::min(next.node().primitive->traits.macs, limits::folded_elements);
    if (work > limits::folded_elements) {
      fail(Code::LimitExceeded, "working out a shape takes more than {} elements", limits::folded_elements);
    }
    stack.insert(stack.end(), next.node().inputs.begin(), next.node().inputs.end());
  }
  for (const NodeId id : pending) fold_node(*value.graph, (*value.graph)[id], backend);

  std::vector<T> values(value.count());
  decode(value.node().storage(), stored_in_place(value.node()), std::span(values));
  return values;
}

}  // namespace

std::vector<std::int64_t> fold_integers(Value value, const Backend& backend) {
  return fold<std::int64_t>(value, backend);
}
std::vector<float> fold_reals(Value value, const Backend& backend) { return fold<float>(value, backend); }

}  // namespace circlet
