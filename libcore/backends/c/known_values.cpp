#include "backends/c/known_values.h"

#include "backends/cpu/cpu_backend.h"
#include "graph/primitive.h"
#include "kernels/gemm.h"

namespace circlet::c {

// Without recursion: an unrolled loop makes long chains.
std::span<const std::byte> KnownValues::of(NodeId id) {
  for (std::vector<NodeId> pending{id}; !pending.empty();) {
    const NodeId next = pending.back();
    Node::for_each_operand(graph_[next], [&](NodeId operand) {
      if (!values_.contains(operand)) pending.push_back(operand);
    });
    if (pending.back() != next) continue;
    if (!values_.contains(next)) values_.emplace(next, compute(graph_[next]));
    pending.pop_back();
  }
  return values_.at(id).span();
}

Bytes KnownValues::compute(const Node& node) const {
  if (node.count() == 0) return {};
  if (stored_in_place(node) != nullptr) return node.as<prim::Constant>()->bytes.slice(0, node.bytes());
  if (node.primitive->traits.is_alias) return values_.at(node.inputs[0]);

  const auto address = [&](NodeId id) { return id == no_node ? nullptr : values_.at(id).data(); };
  const auto floats = [&](NodeId id) { return reinterpret_cast<const float*>(address(id)); };
  const Index goal = cpu::plan_target().scratch_goals.front();
  std::vector<cpu::Storage> inputs;
  cpu::Call call = cpu::describe_call(graph_, node, 1, goal, inputs);
  for (std::size_t i = 0; i < inputs.size(); ++i) inputs[i].data = const_cast<std::byte*>(address(node.inputs[i]));
  call.epilogue.bias = floats(node.fused.bias);
  call.epilogue.addend = floats(node.fused.addend);
  call.epilogue.gate = floats(node.fused.gate);
  std::vector<std::int64_t> result(node.bytes() / sizeof(std::int64_t) + 1);
  std::vector<float> scratch(cpu::backend().scratch(graph_, node, 1, goal));
  call.output.data = reinterpret_cast<std::byte*>(result.data());
  call.scratch = scratch.data();
  if (node.primitive->traits.macs > 0) kernels::prepare_blas(1);
  try {
    cpu::bind_kernel(graph_, node)(call);
  } catch (const cpu::SampleFault& fault) {
    throw Error(Code::BadOption, fault.message, node.place);
  }
  return Bytes(std::move(result)).slice(0, node.bytes());
}

}  // namespace circlet::c
