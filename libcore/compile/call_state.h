// The values of a model's variables while one call of it is lowered, which makes the call a function from state to
// state. The call starts from the first state or, in a stream, from what the call before has left.
#pragma once

#include <map>
#include <vector>

#include "graph/graph.h"
#include "model/state_map.h"
#include "select/entry.h"

namespace circlet {

class CallState {
 public:
  // A variable tensor, or without a subgraph a resource variable by its handle.
  struct Key {
    int subgraph = -1;
    Index number = 0;
    auto operator<=>(const Key&) const = default;
  };

  // A runtime copies codes in and out of a variable, so a value means something only with its tensor's scale.
  struct Held {
    Value value;
    const Tensor* tensor = nullptr;
  };

  CallState(Graph& graph, const Model& model, const Entry& entry);

  const StateMap& map() const { return map_; }
  // Negative, and so apart from those that a file states itself.
  Index handle_of(const VariableName& name);

  // As the tensor at `reader` holds it. `variable` is the map's number for it.
  Value read(Key key, int variable, Place reader);
  void assign(Key key, Held held);

  // In between, assignments set the first state.
  void begin_initializing() { ++initializing_; }
  void end_initializing() { --initializing_; }

  // Adds the nodes that leave the state to a stream's next call.
  void finish();

 private:
  struct Carried {
    Key key;
    Value room;
    Place reader;
  };

  Held at_start(Key key, int variable, Place reader);
  const Tensor& tensor_at(Place place) const { return model_.subgraphs[place.subgraph].tensors[place.tensor]; }
  Value as_read_at(Place reader, Held held) const;

  Graph& graph_;
  const Model& model_;
  const Entry& entry_;
  StateMap map_;
  std::map<VariableName, Index> handles_;
  std::map<Key, Held> first_, current_;
  std::vector<Carried> carried_;
  int initializing_ = 0;
};

}  // namespace circlet
