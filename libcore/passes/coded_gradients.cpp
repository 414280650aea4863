#include "passes/coded_gradients.h"

#include "graph/primitive.h"
#include "passes/integer_forms.h"
#include "passes/layer_codes.h"
#include "passes/readers.h"
#include "primitives/movement.h"

namespace circlet {
namespace {

// The bytes that an activation was unpacked from.
struct ActivationCodes {
  NodeId bytes = no_node;
  QuantParams qparams;
};

std::optional<ActivationCodes> activation_codes(Value reals) {
  reals = behind_reshapes(reals);
  const auto* unpack = reals.as<prim::UnpackRounded>();
  if (unpack == nullptr) return std::nullopt;
  return ActivationCodes{reals.input(0).id, unpack->of.qparams};
}

// The same bounds among the bytes, which count from the lowest code.
kernels::Clamp open_bytes(kernels::Clamp open, const QuantParams& qparams) {
  const auto [least, most] = qparams.codes;
  Index low = least - 1, high = most + 1;
  while (low < most && qparams.real(low + 1) <= open.low) ++low;
  while (high > least && qparams.real(high - 1) >= open.high) --high;
  return {static_cast<float>(low - least), static_cast<float>(high - least)};
}

// The filter of the forward pass, from which that of an input gradient was made; or nothing.
Value forward_filter(const prim::Convolution& gradient, Value filter) {
  if (gradient.depthwise || gradient.conv.in_channels == 1 || gradient.conv.out_channels == 1) return filter;
  const auto* view = filter.as<prim::View>();
  const Strided swapped =
      Strided::whole(gradient.shape_of(prim::Convolution::Gives::FilterGradient)).permuted({0, 1, 3, 2});
  const bool swaps = view != nullptr && view->window.shape == swapped.shape && view->window.strides == swapped.strides;
  return swaps && view->window.offset == 0 ? filter.input(0) : Value{};
}

class CodedGradients {
 public:
  explicit CodedGradients(Graph& graph) : graph_(graph), readers_(list_readers(graph)) {}

  void try_node(Value node) {
    if (!node.node().backward || readers_[node.id].empty()) return;
    if (const auto* gate = node.as<prim::UnaryGradient>()) return try_gate(node, gate->function);
    const auto* convolution = node.as<prim::Convolution>();
    if (convolution == nullptr || !has_integer_geometry(*convolution)) return;
    if (convolution->gives == prim::Convolution::Gives::InputGradient)
      try_input_gradient(node, *convolution);
    else if (convolution->gives == prim::Convolution::Gives::FilterGradient)
      try_filter_gradient(node, *convolution);
  }

 private:
  void try_gate(Value gate, kernels::Unary function) {
    const std::optional<ActivationCodes> saved = activation_codes(gate.input(1));
    if (function.function != kernels::Unary::Clamp || !saved) return;
    const kernels::Clamp open = open_bytes({function.a, function.b}, saved->qparams);
    Node& node = graph_[gate.id];
    node.primitive = make_primitive(prim::UnaryGradient{{kernels::Unary::Clamp, open.low, open.high}});
    node.inputs[1] = saved->bytes;
  }

  void try_input_gradient(Value gradient, const prim::Convolution& convolution) {
    const Value filter = forward_filter(convolution, gradient.input(1));
    const auto weights = filter ? weight_codes(filter, integer_geometry(convolution)) : std::nullopt;
    if (weights && !weights->are_nibbles) read_filter_codes(gradient, convolution, *weights);
  }

  void try_filter_gradient(Value gradient, prim::Convolution convolution) {
    const std::optional<ActivationCodes> x = activation_codes(gradient.input(0));
    if (!x) return;
    const kernels::IntegerLayer layer = integer_geometry(convolution);
    const bool has_one_order = convolution.depthwise || layer.depth() == 1 || layer.out_channels == 1;
    if (!has_one_order && !drop_transposition(gradient, layer)) return;
    convolution.coded = {.zero = zero_byte(x->qparams), .scale = x->qparams.scale};
    convolution.in_file_order = !convolution.depthwise;
    Node& node = graph_[gradient.id];
    node.primitive = make_primitive(convolution);
    node.inputs[0] = x->bytes;
    node.shape = convolution.shape_of(convolution.gives);
  }

  // Whether all that becomes of a filter's gradient is its total in the file's order, which it is then to have itself.
  bool drop_transposition(Value gradient, const kernels::IntegerLayer& layer) {
    const Value sum = sole_reader(gradient);
    if (gradient.node().adds_onto != no_node || !sum || sum.as<prim::SumWorkers>() == nullptr) return false;
    const Value transposed = sole_reader(sum);
    const auto* assembly = transposed ? transposed.as<prim::Assembly>() : nullptr;
    if (assembly == nullptr || assembly->places.size() != 1 || transposed.count() != gradient.count() ||
        !puts_channels_last(assembly->places[0], layer.out_channels, layer.depth())) {
      return false;
    }
    graph_[transposed.id].primitive = make_primitive(prim::Reshape{});
    graph_[sum.id].shape = transposed.shape();
    // These add up the workers' copies themselves.
    for (const NodeId id : readers_[transposed.id]) {
      Node& reader = graph_[id];
      if (reader.as<prim::Update>() || reader.as<prim::Accumulate>() || reader.as<prim::SquaredNorm>())
        reader.inputs[0] = gradient.id;
    }
    return true;
  }

  Value sole_reader(Value value) {
    return readers_[value.id].size() == 1 ? graph_.value(readers_[value.id][0]) : Value{};
  }

  Graph& graph_;
  ReaderLists readers_;
};

}  // namespace

void read_codes_backward(Graph& graph) {
  CodedGradients gradients(graph);
  for (NodeId id = 0; id < graph.size(); ++id) gradients.try_node(graph.value(id));
  graph.forget_shared();
}

}  // namespace circlet
