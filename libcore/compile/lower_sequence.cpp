#include "compile/lower_sequence.h"

#include <algorithm>
#include <map>

#include "backends/cpu/cpu_backend.h"
#include "compile/lift_node.h"
#include "graph/primitive.h"
#include "primitives/binary.h"
#include "primitives/constant.h"
#include "primitives/exchange.h"
#include "primitives/fold.h"
#include "primitives/gather.h"
#include "primitives/movement.h"
#include "primitives/tabulate.h"
#include "select/decoder.h"

namespace circlet {
namespace {

// Finite, so that a model may add two masks, or multiply one by 0.
constexpr float closed_score = -1e30F;

class SequenceLifter {
 public:
  SequenceLifter(const Model& model, const Decoder& decoder, Index positions, Forward& forward)
      : model_(model),
        decoder_(decoder),
        positions_(positions),
        forward_(forward),
        graph_(forward.graph),
        lifted_(graph_.size()) {}

  void run(const Entry& sequence) {
    const std::vector<Port>& outputs = sequence.outputs;
    if (sequence.inputs.size() > 1) {
      graph_.work_on({sequence.subgraph}, false);
      row_places_ = reshape(model_input(graph_, 1, {1, positions_}, Element::Integer), {positions_});
    }
    find_writes();
    const std::vector<bool> needed = find_needed();
    for (NodeId id = 0; id < std::ssize(lifted_); ++id) {
      if (!graph_[id].per_sample()) {
        lifted_[id] = {graph_.value(id), {positions_}};
      } else if (needed[id]) {
        lift(graph_.value(id));
      }
    }
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      const Lifted& output = lifted_[forward_.outputs[i]];
      if (output.lifting.places || output.value.count() != element_count(outputs[i].shape)) {
        fail(Code::NoDecoder, "{} has no value of shape {} in a sequence",
             tensor_label(model_, decoder_.entry.subgraph, outputs[i].tensor), to_string(outputs[i].shape));
      }
      graph_.work_on(output.value.node().place, false);
      forward_.outputs[i] = reshape(output.value, outputs[i].shape).id;
    }
    for (LoweredOperator& op : forward_.operators) {
      op.macs = lifted_macs(op);
      for (std::vector<NodeId>* operands : {&op.inputs, &op.outputs}) {
        for (NodeId& id : *operands) id = id == no_node ? id : lifted_[id].value.id;
      }
    }
    retire_step();
  }

 private:
  struct CacheWrite {
    NodeId update = no_node, start = no_node;
    Shape cache;
    int axis = 0;
  };

  bool is_cache(Value value) const {
    while (!value.node().inputs.empty() && value.input(0).count() == value.count() &&
           std::ranges::count_if(value.node().inputs, [&](NodeId id) { return graph_[id].per_sample(); }) == 1) {
      value = value.input(0);
    }
    const auto* input = value.as<prim::Input>();
    return input != nullptr && std::ranges::count(decoder_.caches, input->port, &Decoder::Cache::input) > 0;
  }

  void find_writes() {
    for (const LoweredOperator& op : forward_.operators) {
      if (model_.type_of(model_.subgraphs[op.subgraph].operators[op.op]) != "DYNAMIC_UPDATE_SLICE") continue;
      if (std::ranges::count(op.inputs, no_node) > 0 || !is_cache(graph_.value(op.inputs[0]))) continue;
      const Shape& cache = graph_[op.inputs[0]].shape;
      if (const std::optional<int> axis = axis_of_places(cache, graph_[op.inputs[1]].shape)) {
        writes_[behind_reshapes(graph_.value(op.outputs[0])).id] = {op.inputs[1], op.inputs[2], cache, *axis};
      }
    }
  }

  // What the outputs depend on, without the nodes that write a cache.
  std::vector<bool> find_needed() const {
    std::vector<bool> needed(graph_.size());
    for (const NodeId output : forward_.outputs) needed[output] = true;
    for (NodeId id = graph_.size() - 1; id >= 0; --id) {
      if (graph_[id].per_sample() && graph_[id].primitive->traits.has_effect) {
        fail(Code::NoDecoder, "the decoder keeps state in variables; expected caches that are inputs and outputs");
      }
      if (!needed[id]) continue;
      if (const auto write = writes_.find(id); write != writes_.end()) {
        needed[write->second.update] = needed[write->second.start] = true;
      } else {
        for (const NodeId input : graph_[id].inputs) needed[input] = true;
      }
    }
    return needed;
  }

  void lift(Value step) {
    const Place place = step.node().place;
    const NodeId first_new = graph_.size();
    graph_.work_on(place, false);
    const auto where = [&] { return place.op >= 0 ? operator_label(model_, place.subgraph, place.op) : "an input"; };
    try {
      lifted_[step.id] = lifted_form(step);
    } catch (const OpenMask& error) {
      throw OpenMask(error.code(), compose("{}: {}", where(), error.message()), place);
    } catch (const Error& error) {
      throw Error(error.code(), compose("{} cannot run on a whole sequence: {}", where(), error.message()), place);
    }
    const Value result = lifted_[step.id].value;
    if (!result) return;
    const NodeId stored = behind_reshapes(result).id;
    if (stored >= first_new) graph_[stored].place = place;
  }

  Lifted lifted_form(Value step) {
    if (const auto write = writes_.find(step.id); write != writes_.end()) return written(write->second);
    if (const auto* input = step.as<prim::Input>()) return lifted_input(step, input->port);
    std::vector<Lifted> inputs;
    inputs.reserve(step.node().inputs.size());
    for (const NodeId input : step.node().inputs) inputs.push_back(operand(input));
    if (inputs.empty()) fail(Code::NoDecoder, "it reads state that is no cache");
    if (row_places_) restart_in_each_row(inputs);
    return lift_node(step, inputs, cutter_);
  }

  // What follows from the position alone stays a table, and is looked up where it meets the tokens.
  void restart_in_each_row(std::vector<Lifted>& inputs) {
    if (std::ranges::none_of(inputs, [](const Lifted& input) { return input.value.per_sample(); })) return;
    const bool has_places = std::ranges::any_of(inputs, [](const Lifted& x) { return x.lifting.places.has_value(); });
    for (Lifted& input : inputs) {
      if (input.value.per_sample() || !input.lifting.by_position) continue;
      if (has_places) fail(Code::NoDecoder, "it masks by position, which would let a row see another");
      const Value table = behind_reshapes(input.value);
      Value& rows = looked_up_[table.id];
      if (!rows) rows = gather(reshape(table, {positions_, table.count() / positions_}), row_places_, 0);
      input.value = reshape(rows, input.value.shape());
    }
  }

  // Also closes what lies ahead of each token's row.
  Value within_rows(Value causal, float closed) {
    const Value all = iota(graph_, positions_);
    const Value is_own = less_equal(reshape(all - row_places_, {positions_, 1}), reshape(all, {1, positions_}));
    return select(is_own, reshape(causal, {positions_, positions_}), scalar(causal, closed));
  }

  const Lifted& operand(NodeId id) const {
    if (!lifted_[id].value) fail(Code::NoDecoder, "it reads a cache before the token's own place has been written");
    return lifted_[id];
  }

  // A cache has no value.
  Lifted lifted_input(Value step, int port) {
    Lifting lifting{positions_, true};
    if (port == decoder_.tokens_input) return {model_input(graph_, 0, {1, positions_}, step.node().element), lifting};
    if (port == decoder_.positions_input) {
      return {reshape(iota(graph_, positions_), lifting.shape(step.shape())), lifting};
    }
    if (std::ranges::count(decoder_.mask_inputs, port) == 0) return {};
    lifting.places = {step.count(), 1};
    const bool is_bool = decoder_.entry.inputs[port].type == TensorType::Bool;
    const float open = is_bool ? 1 : 0, closed = is_bool ? 0 : closed_score;
    const Value mask = tabulate_reals(graph_, positions_ * positions_, [=, length = positions_](Index element) {
      return element % length <= element / length ? open : closed;
    });
    return {reshape(row_places_ ? within_rows(mask, closed) : mask, lifting.shape(step.shape())), lifting,
            is_bool ? Lifted::Mask::Bools : Lifted::Mask::Closes};
  }

  Lifted written(const CacheWrite& write) {
    const Lifted &update = operand(write.update), &start = operand(write.start);
    const auto rank = std::ssize(write.cache);
    bool is_in_order = start.lifting.by_position && start.value.is_constant() && !update.lifting.places;
    if (is_in_order) {
      const std::vector<std::int64_t> starts = fold_integers(start.value, cpu::backend());
      for (Index position = 0; position < positions_; ++position) {
        is_in_order = is_in_order && starts[position * rank + write.axis] == position;
      }
    }
    if (!is_in_order) fail(Code::NoDecoder, "it does not write a token to the place that has its position's number");
    Strided window = Strided::whole(graph_[write.update].shape);
    window.shape[write.axis] = positions_;
    window.strides[write.axis] = update.lifting.by_position ? graph_[write.update].count() : 0;
    const Lifting lifting{positions_, false, Places{write.cache[write.axis], dense_strides(write.cache)[write.axis]}};
    return {view(update.value, window), lifting};
  }

  Index lifted_macs(const LoweredOperator& op) const {
    for (const NodeId input : op.inputs) {
      if (input == no_node || !lifted_[input].lifting.places) continue;
      return element_count(Shape{op.macs / lifted_[input].lifting.places->count, positions_, positions_});
    }
    return element_count(Shape{op.macs, positions_});
  }

  // Other nodes keep their numbers, so the step's stay, as empty constants that nothing reads.
  void retire_step() {
    const Node nothing{.primitive = make_primitive(prim::Constant{}), .shape = {0}};
    for (NodeId id = 0; id < std::ssize(lifted_); ++id) {
      if (graph_[id].per_sample()) graph_[id] = nothing;
    }
  }

  const Model& model_;
  const Decoder& decoder_;
  Index positions_;
  Forward& forward_;
  Graph& graph_;
  std::vector<Lifted> lifted_;  // by the step's node
  std::map<NodeId, CacheWrite> writes_;
  RowCutter cutter_;
  Value row_places_;                   // [positions], if rows are packed
  std::map<NodeId, Value> looked_up_;  // by their table
};

}  // namespace

std::optional<Entry> with_packed_rows(const Model& model, const Decoder& decoder, Entry sequence) {
  if (decoder.mask_inputs.empty()) return std::nullopt;
  Port& places = sequence.inputs.emplace_back(decoder.entry.inputs[decoder.positions_input.value()]);
  places.shape = places.shape_signature = {1, sequence.positions};
  try {
    lower(model, sequence);
  } catch (const Error& error) {
    if (error.code() != Code::NoDecoder) throw;
    return std::nullopt;
  }
  return sequence;
}

void require_causal_mask(const Model& model, const Decoder& decoder) try {
  if (!decoder.caches.empty()) lower(model, sequence_entry(decoder, std::min<Index>(2, decoder.context)));
} catch (const OpenMask&) {
  throw;
} catch (const Error&) {
  return;  // what has no form for a sequence may still run a token at a time
}

void skip_row_rounding(Forward& forward) {
  Graph& graph = forward.graph;
  const auto unrounded = [&](NodeId id) { return graph[id].as<prim::RoundRows>() ? graph[id].inputs[0] : id; };
  for (NodeId id = 0; id < graph.size(); ++id) {
    for (NodeId& input : graph[id].inputs) input = unrounded(input);
  }
}

void lift_to_sequence(const Model& model, const Entry& sequence, Forward& forward) {
  const std::optional<Decoder> decoder = find_decoder(model);
  if (!decoder || decoder->entry.subgraph != sequence.subgraph) fail(Code::NoDecoder, "the model is no decoder");
  if (sequence.positions > decoder->context) {
    fail(Code::NoDecoder, "the decoder takes at most {} tokens, not {}", decoder->context, sequence.positions);
  }
  skip_row_rounding(forward);
  if (!decoder->caches.empty()) SequenceLifter(model, *decoder, sequence.positions, forward).run(sequence);
}

}  // namespace circlet
