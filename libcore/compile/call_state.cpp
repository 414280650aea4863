#include "compile/call_state.h"

#include "ops/checks.h"
#include "primitives/constant.h"
#include "primitives/movement.h"
#include "primitives/state.h"
#include "quantize/simulate/quantized_values.h"
#include "quantize/simulate/stored_constant.h"

namespace circlet {
namespace {

// Runtimes fill an INT8 tensor with its zero point, and any other with zero bytes.
Value cleared(Graph& graph, const Tensor& tensor) {
  const Value zero = zeros(graph, tensor.shape, element_of(tensor));
  return tensor.quantized() && tensor.type == TensorType::UInt8 ? reals_of(zero, tensor) : zero;
}

}  // namespace

CallState::CallState(Graph& graph, const Model& model, const Entry& entry)
    : graph_(graph), model_(model), entry_(entry), map_(model) {}

Index CallState::handle_of(const VariableName& name) {
  return handles_.try_emplace(name, -1 - std::ssize(handles_)).first->second;
}

Value CallState::read(Key key, int variable, Place reader) {
  std::map<Key, Held>& values = initializing_ > 0 ? first_ : current_;
  if (!values.contains(key)) {
    const Held held = at_start(key, variable, reader);
    values[key] = held;
  }
  return as_read_at(reader, values[key]);
}

void CallState::assign(Key key, Held held) {
  require(initializing_ == 0 || !current_.contains(key), Code::ResourceVariable,
          "it initializes a variable that the model has already used; expected CALL_ONCE to come first");
  (initializing_ > 0 ? first_ : current_)[key] = held;
}

CallState::Held CallState::at_start(Key key, int variable, Place reader) {
  const Tensor& tensor = tensor_at(reader);
  const bool changes = map_.changes(entry_.subgraph, variable);
  const auto initialized = first_.find(key);
  // LiteRT refuses to read what is assigned only later, and TFLite Micro clears it.
  require(initialized != first_.end() || changes || key.subgraph >= 0, Code::ResourceVariable,
          "it reads a variable that nothing has assigned; expected a CALL_ONCE that initializes it");
  const Held first = initialized != first_.end() ? initialized->second : Held{cleared(graph_, tensor), &tensor};
  if (!entry_.streams || !changes || initializing_ > 0) return first;
  const Value room = state_room(as_read_at(reader, first));
  graph_[room.id].place = reader;
  carried_.push_back({key, room, reader});
  return {recall(room), &tensor};
}

Value CallState::as_read_at(Place reader, Held held) const {
  const Tensor& tensor = tensor_at(reader);
  require(held.tensor->type == tensor.type, Code::TypeMismatch, "{} is {}, but its variable holds {}",
          tensor_label(model_, reader.subgraph, reader.tensor), to_string(tensor.type), to_string(held.tensor->type));
  return reinterpreted_as(tensor, held.value, *held.tensor);
}

void CallState::finish() {
  for (const Carried& state : carried_) {
    graph_.work_on(state.reader, false);
    const Value last = as_read_at(state.reader, current_.at(state.key));
    if (last.shape() != state.room.shape()) {
      throw Error(Code::ResourceVariable,
                  fmt::format("{} is read as {}, and left as {} for the next call; expected state of one shape",
                              tensor_label(model_, state.reader.subgraph, state.reader.tensor),
                              to_string(state.room.shape()), to_string(last.shape())),
                  state.reader);
    }
    carry(last, state.room);
  }
}

}  // namespace circlet
