#include "passes/use_integers.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "graph/primitive.h"
#include "passes/integer_forms.h"
#include "passes/layer_codes.h"
#include "passes/readers.h"
#include "primitives/movement.h"
#include "primitives/packing.h"

namespace circlet {
namespace {

constexpr Index most_averaged = 1 << 14;

bool moves_elements(const Node& node) {
  return node.as<prim::View>() != nullptr || node.as<prim::Assembly>() != nullptr;
}

// How many times in a row the value has each element of a View's input, as ahead of a depthwise multiplier.
Index repeats_of_each(Value value) {
  const auto* view = value.as<prim::View>();
  if (view == nullptr || view->window.shape.empty() || view->window.offset != 0) return 1;
  const Strided& window = view->window;
  if (window.strides.back() != 0) return 1;
  Index inner = 1;
  for (std::size_t axis = window.shape.size() - 1; axis-- > 0; inner *= window.shape[axis]) {
    if (window.shape[axis] > 1 && window.strides[axis] != inner) return 1;
  }
  return window.shape.back();
}

class IntegerRewriter {
 public:
  IntegerRewriter(Graph& graph, bool trains_on_codes)
      : graph_(graph),
        trains_on_codes_(trains_on_codes),
        readers_(count_readers(graph)),
        qparams_(graph.size()),
        trains_(graph.size()) {}

  void run() {
    for (NodeId id = 0; id < std::ssize(readers_); ++id) {
      const Node& node = graph_[id];
      trains_[id] = !trains_on_codes_ && node.as<prim::Variable>() != nullptr;
      Node::for_each_operand(node, [&](NodeId operand) { trains_[id] = trains_[id] || trains_[operand]; });
      if (readers_[id] == 0 || trains_[id] || !node.per_sample() || node.backward || node.count() == 0) continue;
      qparams_[id] = find_qparams(node);
      if (qparams_[id]) try_node(graph_.value(id));
    }
    carry_codes();
    give_floats();
  }

 private:
  // The 256 values that a node's elements are among, if that is known.
  std::optional<QuantParams> find_qparams(const Node& node) const {
    if (const auto* round = node.as<prim::Round>()) {
      return fills_byte(round->qparams) && !round->range ? std::optional(round->qparams) : std::nullopt;
    }
    const auto* pool = node.as<prim::Pool>();
    const auto* assembly = node.as<prim::Assembly>();
    const bool picks = node.primitive->traits.is_alias || node.as<prim::View>() != nullptr ||
                       (pool != nullptr && pool->takes_maximum) ||
                       (assembly != nullptr && !assembly->adds && (assembly->is_covered || assembly->fill == 0));
    if (!picks || node.inputs.empty()) return std::nullopt;
    const auto agrees = [&](NodeId input) { return qparams_[input] == qparams_[node.inputs[0]]; };
    return std::ranges::all_of(node.inputs, agrees) ? qparams_[node.inputs[0]] : std::nullopt;
  }

  void try_node(Value result) {
    if (const auto* pool = result.as<prim::Pool>()) {
      if (!is_coded(behind_reshapes(result.input(0)).id)) return;
      replace(result, prim::IntegerPool{{.pool = pool->pool}, result.shape()[0]}, {codes_for(result.input(0))});
    } else if (moves_elements(result.node())) {
      const auto is_bytes = [&](NodeId input) { return is_coded(behind_reshapes(graph_.value(input)).id); };
      if (trains_on_codes_ && std::ranges::all_of(result.node().inputs, is_bytes)) move_codes(result);
    } else if (trains_on_codes_ && changes_nothing(result)) {
      graph_[result.id].primitive = make_primitive(prim::Reshape{});
    } else if (trains_on_codes_ && rounds_state(result)) {
      code_state(result);
    } else if (result.as<prim::Round>() != nullptr) {
      const Value last = own_operand(result, 0);
      if (!last) return;
      const auto* binary = last.as<prim::Binary>();
      if (binary != nullptr && binary->function == kernels::Binary::Add) {
        last.input(1).per_sample() ? try_add(result, last) : try_layer(result, own_operand(last, 0), last);
      } else if (last.as<prim::Pool>() != nullptr) {
        try_average(result, last);
      } else if (last.as<prim::Unary>() != nullptr) {
        try_mean(result, last);
      } else {
        try_layer(result, last, {});
      }
    }
  }

  // A Round of bytes that already are its own.
  bool changes_nothing(Value result) const {
    const auto* round = result.as<prim::Round>();
    if (round == nullptr || round->activation.active()) return false;
    const NodeId source = behind_reshapes(result.input(0)).id;
    return is_coded(source) && have_same_bytes(*qparams_[source], round->qparams);
  }

  // A stream's state that is only read rounded can as well be stored so.
  bool rounds_state(Value result) const {
    const auto* round = result.as<prim::Round>();
    return round != nullptr && !round->activation.active() && result.input(0).as<prim::Recall>() != nullptr &&
           readers_[result.input(0).id] == 1 && result.input(0).input(0).input(0).is_constant();
  }

  void code_state(Value result) {
    const Value state = result.input(0).input(0);
    const QuantParams qparams = *qparams_[result.id];
    graph_.work_on(state.node().place, false);
    replace(state, prim::State{}, {add_bytes(prim::PackRounded{{qparams}}, {state.input(0).id}, state.shape())});
    replace(result, prim::Recall{}, {state.id});
    coded_states_[state.id] = qparams;
  }

  void carry_codes() {
    for (NodeId id = 0; id < std::ssize(readers_); ++id) {
      if (!carries_codes(graph_[id])) continue;
      const Value reals = graph_.value(id).input(0);
      const QuantParams qparams = coded_states_.at(graph_[id].inputs[1]);
      graph_.work_on(graph_[id].place, false);
      const NodeId codes =
          qparams_[reals.id] == qparams
              ? codes_for(reals)
              : add_bytes(prim::PackRounded{.of = {qparams}, .refuses_nan = true}, {reals.id}, reals.shape());
      graph_[id].inputs[0] = codes;
    }
  }

  bool carries_codes(const Node& node) const {
    return node.as<prim::Carry>() != nullptr && coded_states_.contains(node.inputs[1]);
  }

  void move_codes(Value moved) {
    std::vector<NodeId> inputs = moved.node().inputs;
    for (NodeId& input : inputs) input = codes_for(graph_.value(input));
    if (const auto* view = moved.as<prim::View>()) return replace(moved, *view, std::move(inputs));
    prim::Assembly assembly = *moved.as<prim::Assembly>();
    assembly.fill = static_cast<float>(zero_byte(*qparams_[moved.id]));
    replace(moved, std::move(assembly), std::move(inputs));
  }

  // A depthwise layer with a multiplier reads its channels before they are repeated, and then has fewer than it gives.
  NodeId layer_input(Value reals, kernels::IntegerLayer& layer) {
    const Value codes = graph_.value(codes_for(reals));
    const Index repeats = layer.kind == kernels::IntegerLayer::Depthwise ? repeats_of_each(codes) : 1;
    if (repeats == 1 || layer.in_channels % repeats != 0) return codes.id;
    layer.in_channels /= repeats;
    return codes.input(0).id;
  }

  // What is behind an input, if the same operator made it for this reader alone. So a float operator between a
  // DEQUANTIZE and a QUANTIZE stays one.
  Value own_operand(Value reader, int position) const {
    const Value source = sole_source(reader.input(position), readers_);
    if (!source) return {};
    const Place &made = source.node().place, &read = reader.node().place;
    return made.subgraph == read.subgraph && made.op == read.op ? source : Value{};
  }

  void try_layer(Value result, Value product, Value biased) {
    if (!product) return;
    const bool in_file_order = trains_on_codes_ && reads_file_order(product.node());
    std::optional<prim::IntegerLayer> integer = layer_like(product.node(), in_file_order);
    if (!integer || product.count() != result.count() || !qparams_[product.input(0).id]) return;
    kernels::IntegerLayer& layer = integer->layer;
    const QuantParams from = *qparams_[product.input(0).id], to = *qparams_[result.id];
    const std::optional<WeightCodes> weights = weight_codes(product.input(1), layer, in_file_order);
    if (!weights || (weights->are_nibbles && !trains_on_codes_)) return;
    const Index largest_weight = 128 + std::abs(weights->zero_point - (weights->are_signed ? 0 : 128));
    const auto overflows = [&](float scale) { return !std::isfinite(from.scale * scale / to.scale); };
    if (layer.depth() * 255 * largest_weight >= Index{1} << 31 || std::ranges::any_of(weights->scale_list, overflows)) {
      return;
    }
    std::optional<Bytes> bias;
    NodeId trained_bias = no_node;
    if (biased) {
      const Value reals = biased.input(1);
      const auto ends_in_channels = [&](Value x) { return x.rank() > 0 && x.shape().back() == layer.out_channels; };
      if (reals.count() != layer.out_channels || !ends_in_channels(reals) || !ends_in_channels(biased)) return;
      if (trains_on_codes_ && !reals.is_constant()) {
        trained_bias = reals.id;
      } else {
        bias = bias_codes(reals, from.scale, *weights);
        if (!bias) return;
      }
    }

    layer.input_zero = zero_byte(from);
    layer.has_signed_weights = weights->are_signed;
    layer.weight_zero = weights->zero_point;
    layer.result = result_codes(*result.as<prim::Round>());
    if (reads_weights_in_place(*integer)) layer.kind = kernels::IntegerLayer::Dense;
    std::vector<NodeId> inputs{layer_input(product.input(0), layer)};
    graph_.work_on(result.node().place, false);
    const prim::IntegerFilter filter{layer, weights->scale_list.size() > 1, from.scale, to.scale};
    if (trained_bias != no_node || !graph_.value(weights->codes).is_constant()) {
      integer->own_filter = filter;
      std::ranges::copy(filter_inputs(*weights, bias), std::back_inserter(inputs));
      graph_[result.id].fused.bias = trained_bias;
    } else {
      inputs.push_back(add_filter(filter, *weights, bias));
      if (layer.kind == kernels::IntegerLayer::Dense) inputs.push_back(weights->codes);
    }
    replace(result, *integer, std::move(inputs));
  }

  std::vector<NodeId> filter_inputs(const WeightCodes& weights, const std::optional<Bytes>& bias) {
    std::vector<NodeId> inputs{weights.codes, weights.scales};
    if (bias) inputs.push_back(graph_.add(mapped_bytes(*bias)).id);
    return inputs;
  }

  // The turns of an unrolled loop share one.
  NodeId add_filter(const prim::IntegerFilter& filter, const WeightCodes& weights, const std::optional<Bytes>& bias) {
    const kernels::IntegerLayer& layer = filter.layer;
    const Shape key{weights.codes,
                    weights.scales,
                    bias ? reinterpret_cast<std::intptr_t>(bias->data()) : 0,
                    layer.kind,
                    layer.out_channels,
                    layer.window.kernel_h,
                    layer.window.kernel_w,
                    layer.window.dilation_w,
                    layer.input_zero,
                    std::bit_cast<int>(filter.input_scale),
                    std::bit_cast<int>(filter.output_scale)};
    const auto [found, is_new] = filters_.try_emplace(key);
    if (!is_new) return found->second;
    return found->second = add_bytes(filter, filter_inputs(weights, bias), {integer_filter_bytes(layer)});
  }

  // The larger multiplier gets 21 bits, as in XNNPACK.
  void try_add(Value result, Value sum) {
    const Value a = sum.input(0), b = sum.input(1);
    if (!qparams_[a.id] || !qparams_[b.id] || a.count() != sum.count() || b.count() != sum.count()) return;
    const float scale = qparams_[result.id]->scale;
    const float a_ratio = qparams_[a.id]->scale / scale, b_ratio = qparams_[b.id]->scale / scale;
    const float larger = std::max(a_ratio, b_ratio);
    if (larger < 0x1p-10F || larger >= 0x1p8F) return;
    const int shift = 20 - std::ilogb(larger);
    const auto multiplier = [&](float ratio) { return static_cast<int>(std::lrint(std::ldexp(ratio, shift))); };
    const kernels::IntegerAdd add{zero_byte(*qparams_[a.id]),
                                  zero_byte(*qparams_[b.id]),
                                  multiplier(a_ratio),
                                  multiplier(b_ratio),
                                  shift,
                                  result_codes(*result.as<prim::Round>())};
    replace(result, prim::IntegerAdd{add}, {codes_for(a), codes_for(b)});
  }

  // Also a maximum with an activation function.
  void try_average(Value result, Value pooled) {
    const prim::Pool& pool = *pooled.as<prim::Pool>();
    const kernels::Window& w = pool.pool.window;
    const std::optional<QuantParams>& from = qparams_[pooled.input(0).id];
    if (from != qparams_[result.id]) return;
    if (!pool.takes_maximum && std::min(w.kernel_h, w.in_h) * std::min(w.kernel_w, w.in_w) > most_averaged) return;
    const kernels::IntegerPool integer{
        pool.takes_maximum ? kernels::IntegerPool::Maximum : kernels::IntegerPool::Average, pool.pool,
        static_cast<int>(-from->codes.least), 1, result_codes(*result.as<prim::Round>())};
    replace(result, prim::IntegerPool{integer, pooled.shape()[0]}, {codes_for(pooled.input(0))});
  }

  void try_mean(Value result, Value scaled) {
    const kernels::Unary& function = scaled.as<prim::Unary>()->function;
    const Value sum = own_operand(scaled, 0);
    const auto* reduce = sum ? sum.as<prim::Reduce>() : nullptr;
    if (function.function != kernels::Unary::Affine || function.b != 0 || reduce == nullptr) return;
    const Value x = sum.input(0);
    if (reduce->reduction != kernels::Reduction::Sum || sum.node().inputs.size() != 1 || !qparams_[x.id]) return;
    std::optional<prim::IntegerPool> mean = pool_like_sum(x.shape(), sum.shape());
    if (!mean) return;
    mean->pool.origin = zero_byte(*qparams_[x.id]);
    mean->pool.multiplier = function.a * (qparams_[x.id]->scale / qparams_[result.id]->scale);
    mean->pool.result = result_codes(*result.as<prim::Round>());
    if (std::isfinite(mean->pool.multiplier)) replace(result, *mean, {codes_for(x)});
  }

  // The bytes of a value whose qparams are known. A plain Round becomes the node that gives them.
  NodeId codes_for(Value reals) {
    reals = behind_reshapes(reals);
    if (trains_on_codes_ && !is_coded(reals.id) && moves_elements(reals.node())) move_codes(reals);
    if (is_coded(reals.id)) return reals.id;
    const QuantParams qparams = *qparams_[reals.id];
    const prim::PackRounded pack{.of = {qparams}, .refuses_nan = true};
    const auto* round = reals.as<prim::Round>();
    if (round == nullptr || round->activation.active()) {
      const auto [found, is_new] = packed_.try_emplace(reals.id);
      graph_.work_on(reals.node().place, false);
      if (is_new) found->second = add_bytes(pack, {reals.id}, reals.shape());
      return found->second;
    }
    const Value source = reals.input(0);
    if (qparams_[source.id] && have_same_bytes(*qparams_[source.id], qparams)) return codes_for(source);
    if (const auto* input = source.as<prim::Input>(); input != nullptr && readers_[source.id] == 1) {
      replace(reals, prim::InputCodes{input->port, qparams}, {});
    } else {
      replace(reals, pack, {source.id});
    }
    return reals.id;
  }

  bool is_coded(NodeId id) const { return qparams_[id] && graph_[id].stored_as; }

  NodeId add_bytes(prim::Attributes attributes, std::vector<NodeId> inputs, const Shape& shape) {
    return graph_
        .add({make_primitive(std::move(attributes)), std::move(inputs), shape, Element::Integer, Phase::Once,
              TensorType::UInt8})
        .id;
  }

  void replace(Value reals, prim::Attributes attributes, std::vector<NodeId> inputs) {
    Node& node = graph_[reals.id];
    node.primitive = make_primitive(std::move(attributes));
    node.inputs = std::move(inputs);
    node.element = Element::Integer;
    node.stored_as = TensorType::UInt8;
  }

  // To the readers of replaced nodes that are not integer nodes themselves.
  void give_floats() {
    std::map<NodeId, NodeId> floats;
    for (NodeId id = 0, end = graph_.size(); id < end; ++id) {
      Node& reader = graph_[id];
      if (reader.as<prim::IntegerLayer>() || reader.as<prim::IntegerAdd>() || reader.as<prim::IntegerPool>()) continue;
      if ((reader.stored_as && moves_elements(reader)) || carries_codes(reader)) continue;
      Node::for_each_operand(reader, [&](NodeId& operand) {
        if (operand >= std::ssize(qparams_) || !is_coded(operand)) return;
        const auto [found, is_new] = floats.try_emplace(operand);
        if (is_new) {
          const Node& codes = graph_[operand];
          graph_.work_on(codes.place, false);
          found->second =
              graph_.add({make_primitive(prim::UnpackRounded{{*qparams_[operand]}}), {operand}, codes.shape}).id;
          graph_[found->second].place = codes.place;
        }
        operand = found->second;
      });
    }
  }

  Graph& graph_;
  bool trains_on_codes_;
  // These three are by the nodes that the graph had at first.
  std::vector<int> readers_;
  std::vector<std::optional<QuantParams>> qparams_;
  std::vector<bool> trains_;         // and so keeps its floats
  std::map<NodeId, NodeId> packed_;  // the bytes of nodes that stay floats
  std::map<Shape, NodeId> filters_;
  std::map<NodeId, QuantParams> coded_states_;
};

}  // namespace

void use_integers(Graph& graph, bool trains_on_codes) {
  IntegerRewriter(graph, trains_on_codes).run();
  graph.forget_shared();
}

}  // namespace circlet
