#include "compile/lower.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "backends/cpu/cpu_backend.h"
#include "base/limits.h"
#include "compile/branch_guard.h"
#include "compile/call_state.h"
#include "compile/clip_scores.h"
#include "compile/lower_clip.h"
#include "compile/lower_fixed.h"
#include "compile/lower_sequence.h"
#include "compile/stored_values.h"
#include "ops/checks.h"
#include "ops/operator.h"
#include "primitives/binary.h"
#include "primitives/complex.h"
#include "primitives/constant.h"
#include "primitives/exchange.h"
#include "primitives/fold.h"
#include "primitives/movement.h"
#include "primitives/rounding.h"
#include "primitives/unary.h"
#include "quantize/simulate/normalize.h"
#include "quantize/simulate/quantized_values.h"
#include "select/decoder.h"

namespace circlet {
namespace {

// One execution of a subgraph.
struct Frame {
  int subgraph = 0;
  const std::vector<Tensor>& tensors;
  std::vector<Value> values;
  std::vector<Shape> shapes;

  Frame(const Model& model, int index)
      : subgraph(index), tensors(model.subgraphs[index].tensors), values(tensors.size()) {
    for (const Tensor& tensor : tensors) shapes.push_back(tensor.shape);
  }

  void bind(int tensor, Value value) {
    // A file may give a scale to only one of two tensors of a type.
    values[tensor] = is_integer(tensors[tensor].type) ? convert(value, element_of(tensors[tensor])) : value;
    shapes[tensor].assign(value.shape().begin() + (is_complex(tensors[tensor].type) ? 1 : 0), value.shape().end());
  }
};

class Lowerer {
 public:
  Lowerer(const Model& model, const Entry& entry, std::span<const TensorRef> trained, const TrainedUnits& units,
          Index unroll_limit, Forward& forward)
      : model_(model),
        unroll_limit_(unroll_limit),
        forward_(forward),
        stored_(model, trained, units, forward),
        rounder_(forward.graph, forward.scales),
        state_(forward.graph, model, entry) {
    forward.spans = rounder_.spans();
    forward.reaches = rounder_.reaches();
  }

  Graph& graph() const { return forward_.graph; }
  const ResultRounder& rounder() const { return rounder_; }
  CallState& state() { return state_; }

  std::vector<Value> run(Frame& frame, std::span<const int> outputs, const std::vector<bool>& needed) {
    for (const int input : model_.subgraphs[frame.subgraph].inputs) {
      if (frame.values[input]) keep_if_variable(frame, input, frame.values[input]);
    }
    for (int op = 0; op < std::ssize(needed); ++op) {
      if (needed[op]) lower_operator(frame, op);
    }
    std::vector<Value> results;
    for (const int output : outputs) results.push_back(value_of(frame, output));
    return results;
  }

  std::vector<Value> call(int index, std::span<const Value> arguments) {
    const Subgraph& subgraph = model_.subgraphs[index];
    if (depth_ >= limits::subgraph_nesting) {
      fail(Code::LimitExceeded, "subgraphs call one another more than {} deep", limits::subgraph_nesting);
    }
    // Each call also sets up its tensors, of which an operator commonly has fewer than four.
    unrolled_ += 1 + std::max(std::ssize(subgraph.operators), std::ssize(subgraph.tensors) / 4);
    if (unrolled_ > unroll_limit_) {
      fail(Code::LimitExceeded, "unrolling it takes more than {} operators", unroll_limit_);
    }
    Frame frame(model_, index);
    for (std::size_t i = 0; i < arguments.size(); ++i) frame.bind(subgraph.inputs[i], arguments[i]);
    ++depth_;
    std::vector<Value> results = run(
        frame, subgraph.outputs, operators_to_run(model_, state_.map(), index, subgraph.outputs, StateReaders::Anyone));
    --depth_;
    return results;
  }

  void initialize(int subgraph) {
    if (!initializers_run_.insert(subgraph).second) return;
    state_.begin_initializing();
    const Value taken = std::exchange(taken_, Value{});
    call(subgraph, {});
    taken_ = taken;
    state_.end_initializing();
  }

  void keep_if_variable(const Frame& frame, int tensor, Value value) {
    if (frame.tensors[tensor].is_variable) assign({frame.subgraph, tensor}, frame, tensor, tensor, value);
  }

  // Gives the variable behind the tensor `handle` the value of the tensor `source`, for the samples that come here.
  void assign(CallState::Key key, const Frame& frame, int handle, int source, Value value) {
    if (taken_) {
      const Value before =
          state_.read(key, state_.map().variable_of(frame.subgraph, handle), {frame.subgraph, -1, source});
      if (before.shape() != value.shape()) {
        fail(Code::DataDependentShape, "a variable has the shape {} or {}, as the data decides; expected one shape",
             to_string(before.shape()), to_string(value.shape()));
      }
      value = select(taken_, value, convert(before, value.node().element));
    }
    state_.assign(key, {value, &frame.tensors[source]});
  }

  std::vector<Value> call_where(Value condition, int index, std::span<const Value> arguments) {
    const Value outer = std::exchange(taken_, taken_ ? select(taken_, condition, scalar(condition, 0)) : condition);
    std::vector<Value> results = call(index, arguments);
    taken_ = outer;
    return results;
  }

  // Within a branch that the data chooses, whether a sample takes it.
  Value taken() const { return taken_; }

  Value value_of(Frame& frame, int tensor) {
    if (frame.tensors[tensor].is_variable) {
      const int variable = state_.map().variable_of(frame.subgraph, tensor);
      return frame.values[tensor] = state_.read({frame.subgraph, tensor}, variable, {frame.subgraph, -1, tensor});
    }
    if (!frame.values[tensor]) frame.values[tensor] = stored_.of({frame.subgraph, tensor});
    return frame.values[tensor];
  }

 private:
  void lower_operator(Frame& frame, int index);

  std::vector<NodeId> nodes_of(const Frame& frame, const std::vector<int>& tensors) const {
    std::vector<NodeId> nodes;
    nodes.reserve(tensors.size());
    for (const int tensor : tensors) {
      nodes.push_back(tensor >= 0 ? stored_.trained_part_of(frame.values[tensor].id) : no_node);
    }
    return nodes;
  }

  const Model& model_;
  Index unroll_limit_;
  Forward& forward_;
  StoredValues stored_;
  ResultRounder rounder_;
  CallState state_;
  std::set<int> initializers_run_;
  Value taken_;
  int depth_ = 0;
  Index unrolled_ = 0;
};

class OperatorLowering : public Lowering {
 public:
  OperatorLowering(const Model& model, Lowerer& lowerer, Frame& frame, int index)
      : Lowering(model, frame.subgraph, index, frame.shapes),
        lowerer_(lowerer),
        frame_(frame),
        index_(index),
        first_node_(lowerer.graph().size()) {}

  Graph& graph() const override { return lowerer_.graph(); }

  Value value(int position) const override {
    Value operand = bound(position);
    if (part_ && is_complex(input(position).type())) operand = part_of(operand, *part_);
    if (lowerer_.taken()) operand = guarded_operand(*this, position, operand, lowerer_.taken());
    return operand_for(*this, position, operand);
  }

  void lower(const OperatorDefinition& definition) {
    if (definition.on_complex != OnComplex::ByParts || !is_complex(output().type())) return definition.lower(*this);
    for (const ComplexPart part : {ComplexPart::Real, ComplexPart::Imaginary}) {
      part_ = part;
      definition.lower(*this);
    }
  }

  std::optional<Shape> try_constant(int position) const override {
    const Value operand = bound(position);
    if (operand.count() == 0) return Shape{};
    if (!operand.is_constant()) return std::nullopt;
    return fold_integers(operand.is_real() ? codes_of(operand, input(position).tensor) : operand, cpu::backend());
  }

  std::vector<float> folded(Value value) const override { return fold_reals(value, cpu::backend()); }

  std::vector<Value> call(int subgraph, std::span<const Value> arguments) override {
    std::vector<Value> results = lowerer_.call(subgraph, arguments);
    graph().work_on({frame_.subgraph, index_}, false);
    return results;
  }

  std::vector<Value> call_where(Value condition, int subgraph, std::span<const Value> arguments) override {
    std::vector<Value> results = lowerer_.call_where(condition, subgraph, arguments);
    graph().work_on({frame_.subgraph, index_}, false);
    return results;
  }

  void set(Value result, int position) override {
    if (part_ == ComplexPart::Real) {
      real_parts_[position] = result;
      return;
    }
    if (part_) result = complex_of(real_parts_.at(position), result);
    const Operand declared = output(position);
    if (std::optional<Shape> shape = inferred_shape(position)) {
      if (is_complex(declared.type())) shape = shape_with_parts(*shape);
      if (result.count() != element_count(*shape)) {
        fail(Code::Internal, "{} was lowered as {}, not {}", declared.label(), to_string(result.shape()),
             to_string(*shape));
      }
      result = reshape(result, *shape);
    }
    const int tensor = file_operator().outputs[position];
    result = lowerer_.rounder().stored(*this, {frame_.subgraph, tensor}, result, first_node_);
    frame_.bind(tensor, result);
    lowerer_.keep_if_variable(frame_, tensor, frame_.values[tensor]);
    const NodeId stored = behind_reshapes(result).id;
    Place& place = graph()[stored].place;
    if (stored >= first_node_ && place.subgraph == frame_.subgraph && place.tensor < 0) place.tensor = tensor;
  }

  void set_state(Value value, int position) override {
    if (!input(position).tensor.is_variable) return;
    lowerer_.keep_if_variable(frame_, file_operator().inputs[position], reshape(value, input(position).shape));
  }

  Value variable_handle() override {
    const std::vector<std::int64_t> handle{lowerer_.state().handle_of(variable_name(file_operator()))};
    return circlet::constant(graph(), handle, {});
  }

  Value read_variable() override {
    CallState& state = lowerer_.state();
    const int variable = state.map().variable_of(frame_.subgraph, file_operator().inputs[0]);
    return state.read(resource_key(), variable, {frame_.subgraph, index_, file_operator().outputs[0]});
  }

  void assign_variable(int position) override {
    const Value assigned = bound(position);
    lowerer_.assign(resource_key(), frame_, file_operator().inputs[0], file_operator().inputs[position], assigned);
  }

  void initialize(int subgraph) override { lowerer_.initialize(subgraph); }

 private:
  CallState::Key resource_key() const {
    const std::optional<Shape> handle = try_constant(0);
    require(handle && handle->size() == 1, Code::ResourceVariable,
            "{} is not known before the model runs; expected the handle of one variable", input(0).label());
    return {.number = handle->front()};
  }

  Value bound(int position) const {
    input(position);  // throws if it is absent
    return lowerer_.value_of(frame_, file_operator().inputs[position]);
  }

  Lowerer& lowerer_;
  Frame& frame_;
  int index_;
  NodeId first_node_;
  std::optional<ComplexPart> part_;  // while an operator is lowered by parts
  std::map<int, Value> real_parts_;  // by output
};

void Lowerer::lower_operator(Frame& frame, int index) {
  const Place place{frame.subgraph, index};
  const auto placed = [&](Code code, const Message& message) {
    return Error(code, compose("{}: {}", operator_label(model_, frame.subgraph, index), message), place);
  };
  graph().work_on(place, false);
  OperatorLowering op(model_, *this, frame, index);
  const Operator& file_op = op.file_operator();
  try {
    const OperatorDefinition& definition = *find_operator(model_, file_op);
    configure(definition, op);
    op.lower(definition);
  } catch (const ShapeDependsOnData& unknown) {
    throw placed(Code::DataDependentShape,
                 fmt::format("{} is computed from the data; expected a constant", op.input(unknown.input).label()));
  } catch (const Error& error) {
    if (error.diagnostic().place.op >= 0) throw;
    throw placed(error.code(), error.message());
  }
  forward_.operators.push_back(
      {frame.subgraph, index, nodes_of(frame, file_op.inputs), nodes_of(frame, file_op.outputs), op.macs()});
}

void bind_input(Frame& frame, const Port& port, Value staged) {
  const Value input = quantized_input(staged, frame.tensors[port.tensor]);
  for (const Value value : {staged, input}) (*staged.graph)[value.id].place = {frame.subgraph, -1, port.tensor};
  frame.bind(port.tensor, is_complex(frame.tensors[port.tensor].type) ? complex_from_pairs(input) : input);
}

Element staged_element(const Port& port) { return port.qparams ? Element::Real : element_of(port.type); }

std::vector<Value> run_entry(Lowerer& lowerer, Frame& frame, const Entry& entry, const std::vector<bool>& needed) {
  std::vector<Value> outputs = lowerer.run(frame, tensors_of(entry.outputs), needed);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (is_complex(frame.tensors[entry.outputs[i].tensor].type)) outputs[i] = pairs_of(outputs[i]);
  }
  return outputs;
}

Forward lower_call(const Model& model, const Entry& entry, std::span<const TensorRef> trained,
                   const TrainedUnits& units, FreeScales scales, Index unroll_limit) {
  if (entry.positions > 0) {
    Forward step = lower_call(model, stored_entry(model, entry), trained, units, std::move(scales), unroll_limit);
    lift_to_sequence(model, entry, step);
    return step;
  }
  Forward forward;
  forward.scales = std::move(scales);
  Frame frame(model, entry.subgraph);
  for (int position = 0; position < std::ssize(entry.inputs); ++position) {
    const Port port = with_real_pairs(entry.inputs[position]);
    bind_input(frame, port, model_input(forward.graph, position, port.shape, staged_element(port)));
  }
  Lowerer lowerer(model, entry, trained, units, unroll_limit, forward);
  for (const Value output : run_entry(lowerer, frame, entry, operators_to_run(model, entry))) {
    forward.outputs.push_back(output.id);
  }
  lowerer.state().finish();
  return forward;
}

// The operators that a later call has to run again. The others, such as those that decode weights, give the same.
std::vector<bool> operators_to_repeat(const Model& model, const StateMap& state, int index, std::vector<bool> needed) {
  const Subgraph& subgraph = model.subgraphs[index];
  std::set<int> changing(subgraph.inputs.begin(), subgraph.inputs.end());
  const auto changes = [&](int tensor) {
    return tensor >= 0 && (changing.contains(tensor) || subgraph.tensors[tensor].is_variable);
  };
  const auto is_assigned = [&](int variable) { return state.changes(index, variable); };
  for (std::size_t position = 0; position < needed.size(); ++position) {
    const Operator& op = subgraph.operators[position];
    const StateMap::Effects effects = state.effects_of(index, op);
    if (std::ranges::any_of(op.inputs, changes) || std::ranges::any_of(op.outputs, changes) ||
        std::ranges::any_of(effects.reads, is_assigned) || !effects.assigns.empty()) {
      changing.insert(op.outputs.begin(), op.outputs.end());
    } else {
      needed[position] = false;
    }
  }
  return needed;
}

Forward lower_calls(const Model& model, Entry entry, Index calls, std::span<const TensorRef> trained,
                    const TrainedUnits& units) {
  // What a stream needs has to run, but the state stays within the graph.
  Forward forward;
  entry.streams = true;
  forward.scales = find_free_scales(model, entry, trained);
  const std::vector<bool> needed = operators_to_run(model, entry);
  entry.streams = false;

  Graph& graph = forward.graph;
  const Port port = with_real_pairs(entry.inputs[0]);
  const Value clip = model_input(graph, 0, {calls, element_count(port.shape)}, Element::Real);
  graph[clip.id].place = {entry.subgraph, -1, port.tensor};
  Frame frame(model, entry.subgraph);
  Lowerer lowerer(model, entry, trained, units, limits::unrolled_operators, forward);
  const std::vector<bool> repeated = operators_to_repeat(model, lowerer.state().map(), entry.subgraph, needed);
  std::vector<std::vector<Value>> by_output(entry.outputs.size());
  for (Index call = 0; call < calls; ++call) {
    graph.work_on({entry.subgraph}, false);
    bind_input(frame, port, convert(reshape(slice(clip, 0, call, 1), port.shape), staged_element(port)));
    const std::vector<Value> outputs = run_entry(lowerer, frame, entry, call == 0 ? needed : repeated);
    for (std::size_t i = 0; i < outputs.size(); ++i) by_output[i].push_back(outputs[i]);
  }
  graph.work_on({entry.subgraph}, false);
  const Value counted = model_target(graph, {0, std::string(counted_calls_part)}, {calls});
  for (const std::vector<Value>& scores : by_output) {
    forward.outputs.push_back(calls == 1 || scores[0].count() == 0 ? scores[0].id
                                                                   : highest_of_calls(scores, counted).id);
  }
  return forward;
}

template <class Lower>
Forward lower_normalized(const Model& model, Lower lower_model) {
  if (is_normalized(model)) return lower_model(model);
  Model copy = model;
  normalize_quantization(copy);
  return lower_model(copy);
}

Forward lower_entry(const Model& model, const Entry& entry, std::span<const TensorRef> trained,
                    const TrainedUnits& units, Index unroll_limit) {
  return lower_normalized(model, [&](const Model& normal) {
    return lower_call(normal, entry, trained, units, find_free_scales(normal, entry, trained), unroll_limit);
  });
}

}  // namespace

Forward lower(const Model& model, const Entry& entry, std::span<const TensorRef> trained, const TrainedUnits& units) {
  return lower_entry(model, entry, trained, units, limits::unrolled_operators);
}

Forward lower_within(const Model& model, const Entry& entry, Index unrolled_operators) {
  return lower_entry(model, entry, {}, {}, std::min<Index>(unrolled_operators, limits::unrolled_operators));
}

Forward lower_with_fixed_scales(const Model& model, const Entry& entry, std::span<const TensorRef> trained,
                                const TrainedUnits& units) {
  return lower_normalized(model, [&](const Model& normal) {
    return lower_call(normal, entry, trained, units, {.subgraph = entry.subgraph}, limits::unrolled_operators);
  });
}

Forward lower_clip(const Model& model, const Entry& entry, Index calls, std::span<const TensorRef> trained,
                   const TrainedUnits& units) {
  return lower_normalized(model,
                          [&](const Model& normal) { return lower_calls(normal, entry, calls, trained, units); });
}

}  // namespace circlet
