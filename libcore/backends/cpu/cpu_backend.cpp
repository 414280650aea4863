#include "backends/cpu/cpu_backend.h"

#include "backends/cpu/kernels.h"
#include "kernels/gemm.h"

namespace circlet::cpu {
namespace {

class CpuBackend : public Backend {
 public:
  void compute(const Graph& graph, const Node& node, std::span<const std::byte* const> inputs,
               std::byte* output) const override {
    std::vector<Storage> operands;
    operands.reserve(inputs.size());
    for (const std::byte* input : inputs) operands.push_back({const_cast<std::byte*>(input)});
    Call call{.inputs = operands, .output = {output}};
    if (node.primitive->traits.macs > 0) kernels::prepare_blas(1);
    std::vector<float> room(scratch(graph, node, 1, call.scratch_goal));
    call.scratch = room.data();
    try {
      bind_kernel(graph, node)(call);
    } catch (const SampleFault& fault) {
      throw Error(Code::BadOption, fault.message);
    }
  }

  Index scratch(const Graph& graph, const Node& node, Index samples, Index goal) const override {
    std::vector<Storage> inputs;
    const auto call = [&] { return describe_call(graph, node, samples, goal, inputs); };
    if (const auto* product = node.as<prim::MatMul>()) return scratch_for(*product, call());
    if (const auto* attention = node.as<prim::Attention>()) return scratch_for(*attention, goal);
    if (const auto* gradient = node.as<prim::AttentionGradient>()) return scratch_for(*gradient, goal);
    if (const auto* convolution = node.as<prim::Convolution>()) return scratch_for(*convolution, call());
    if (const auto* chain = node.as<prim::ConvolutionChain>()) return scratch_for(*chain, goal);
    if (const auto* layer = node.as<prim::IntegerLayer>()) return scratch_for(*layer, call());
    if (node.as<prim::InputCodes>() != nullptr) return node.count();
    if (const auto* transform = node.as<prim::Fourier>()) return scratch_for(*transform);
    if (const auto* term = node.as<prim::ScoreLoss>()) return term->negatives_per_positive > 0 ? 2 * node.shape[1] : 0;
    return node.as<prim::Suppression>() != nullptr ? graph[node.inputs[0]].shape[0] : 0;
  }
};

}  // namespace

const Backend& backend() {
  static const CpuBackend cpu;
  return cpu;
}

const PlanTarget& plan_target() {
  constexpr Index cache_line_bytes = 64;
  static const PlanTarget target{.backend = backend(),
                                 .alignment = cache_line_bytes,
                                 .scratch_goals = {Index{1} << 17, Index{1} << 15, Index{1} << 11},
                                 .banded_floats = Index{1} << 17,
                                 .fuses_nodes = true};
  return target;
}

Kernel bind_kernel(const Graph& graph, const Node& node) {
  return std::visit([&](const auto& attributes) { return kernel_for(attributes, Site{graph, node}); },
                    node.primitive->attributes);
}

Call describe_call(const Graph& graph, const Node& node, Index samples, Index scratch_goal,
                   std::vector<Storage>& inputs) {
  const auto without_data = [](const Node& value) { return Storage{nullptr, value.per_sample() ? value.count() : 0}; };
  inputs.clear();
  for (const NodeId input : node.inputs) inputs.push_back(without_data(graph[input]));
  return {.inputs = inputs,
          .output = without_data(node),
          .samples = node.phase == Phase::Pass ? samples : 1,
          .epilogue = {.clamp = node.fused.clamp, .open = node.fused.open},
          .scratch_goal = scratch_goal};
}

kernels::Loop loop_for(const Nest& nest, const Call& call) {
  kernels::Loop::PerOperand sample_strides{call.output.stride};
  for (std::size_t i = 0; i < call.inputs.size(); ++i) sample_strides[i + 1] = call.inputs[i].stride;
  kernels::Loop loop = nest.for_samples(call.samples, sample_strides);
  if (call.part.count > 1) loop.narrow(call.part);
  return loop;
}

}  // namespace circlet::cpu
