#include <cstring>
#include <set>

#include "base/limits.h"
#include "kernels/gemm.h"
#include "primitives/constant.h"

namespace circlet {
namespace {

const std::byte* folded_data(Value value) {
  const auto* stored = value.as<Constant>();
  return stored != nullptr ? stored->usable_in_place() : nullptr;
}

// Replaces a node whose inputs are folded with its result.
void fold_node(Value value) {
  Node& node = (*value.graph)[value.id];
  std::vector<Storage> inputs;
  inputs.reserve(node.inputs.size());
  for (const NodeId input : node.inputs) {
    inputs.push_back({const_cast<std::byte*>(folded_data(value.graph->value(input)))});
  }
  // Never empty, so that a folded node always has an address.
  std::vector<std::int64_t> result(node.count() * bytes_of(node.element) / sizeof(std::int64_t) + 1);
  Call call{.inputs = inputs, .output = {reinterpret_cast<std::byte*>(result.data())}};
  if (node.primitive->traits.is_alias) {
    std::memcpy(call.output.data, inputs[0].data, node.count() * bytes_of(node.element));
  } else if (node.count() > 0) {
    if (node.primitive->traits.macs > 0) kernels::prepare_blas(1);
    std::vector<float> scratch(node.primitive->scratch(call));
    call.scratch = scratch.data();
    try {
      node.primitive->run(call);
    } catch (const SampleFault& fault) {
      throw Error(Code::BadOption, fault.message);
    }
  }
  const TensorType type = value.is_real() ? TensorType::Float32 : TensorType::Int64;
  node.primitive = std::make_shared<Constant>(Bytes(std::move(result)), type, node.element, node.count());
  node.inputs.clear();
}

template <class T>
std::vector<T> fold(Value value) {
  // Without recursion: an unrolled loop makes long chains. In order of their ids, inputs come before their readers.
  std::set<NodeId> pending;
  Index work = 0;
  for (std::vector<NodeId> stack{value.id}; !stack.empty();) {
    const Value next = value.graph->value(stack.back());
    stack.pop_back();
    if (folded_data(next) != nullptr || !pending.insert(next.id).second) continue;
    work += next.count() + std::min(next.node().primitive->traits.macs, limits::folded_elements);
    if (work > limits::folded_elements) {
      fail(Code::LimitExceeded, "working out a shape takes more than {} elements", limits::folded_elements);
    }
    stack.insert(stack.end(), next.node().inputs.begin(), next.node().inputs.end());
  }
  for (const NodeId id : pending) fold_node(value.graph->value(id));

  std::vector<T> values(value.count());
  decode(value.is_real() ? TensorType::Float32 : TensorType::Int64, folded_data(value), std::span(values));
  return values;
}

}  // namespace

std::vector<std::int64_t> fold_integers(Value value) { return fold<std::int64_t>(value); }
std::vector<float> fold_reals(Value value) { return fold<float>(value); }

}  // namespace circlet
