// Picks the subgraph, inputs and outputs that a job runs.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/port.h"

namespace circlet {

// The part of a model that a job runs.
struct Entry {
  int subgraph = 0;
  std::vector<Port> inputs;
  std::vector<Port> outputs;  // with their declared shapes
  bool streams = false;       // its runs are successive calls, and state carries over
  // Not 0 for a decoder whose run is a whole sequence of this many tokens; see compile/lower_sequence.h.
  Index positions = 0;
};

// The model flags, as users write them.
struct EntryRequest {
  std::optional<std::string> signature;   // subgraph 0 without one
  std::vector<std::string> input_shapes;  // "[NAME=]D,D,..."
  std::vector<std::string> outputs;       // tensors, by name or index, that act as the outputs
  bool stream = false;
};

Entry main_entry(const Model& model);
// A tensor that acts as an output.
Port output_port(const Model& model, int subgraph, int tensor);

// Throws at a name that the model does not have.
Entry choose_entry(const Model& model, const EntryRequest& request);

// Drops the inputs that no output depends on.
void drop_unread_inputs(const Model& model, Entry& entry);

// "1,224,224,3", of sizes that are 1 or more.
std::optional<Shape> parse_shape(std::string_view text);

// For each operator of the entry's subgraph, whether an output depends on it, directly or through state.
std::vector<bool> operators_to_run(const Model& model, const Entry& entry);
// For each operator of a subgraph, whether one of these tensors is computed from its results.
std::vector<bool> needed_operators(const Subgraph& subgraph, std::span<const int> outputs);
std::vector<int> tensors_of(std::span<const Port> ports);

// Data has complex numbers as floats, with a last axis for their two parts. Any other port stays as it is.
Port with_real_pairs(Port port);

}  // namespace circlet
