// What an emitter is given to write one node as C. A call of the generated code is one run of the model.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "graph/graph.h"
#include "kernels/optimizer.h"

namespace circlet::c {

struct TrainingRule {
  kernels::UpdateRule update;  // its rate is not used, since each call gives one
  Index calls_per_step = 1;
  Index samples_per_run = 1;
  bool sums_over_batch = false;  // the step's loss is the sum over its samples, not their mean
};

class Site {
 public:
  Site(const Graph& whole, const Node& written) : graph(whole), node(written) {}
  virtual ~Site() = default;

  const Graph& graph;
  const Node& node;

  const Node& input(int position) const { return graph[node.inputs[position]]; }

  // These give C expressions. A value is a pointer to its Node::storage(): float, int64_t, uint8_t and so on.

  // "NULL" for no_node. Reading a value that is known() puts it into flash as it is.
  virtual std::string read(NodeId id) = 0;
  std::string in(int position) { return read(node.inputs[position]); }
  virtual std::string out() = 0;
  // A void*, aligned to 4 bytes at least, to as many floats as scratch_for() asks.
  virtual std::string scratch() = 0;
  // The caller's buffers, as void pointers. They hold the ports' own types.
  virtual std::string model_input(int port) = 0;
  virtual std::string model_output(int port) = 0;
  virtual std::string model_target(int output) = 0;

  // Only in training: its settings, and a pointer to the call's TrainCall (libkernels/portable/state.c).
  virtual const TrainingRule& training() const = 0;
  virtual std::string train_call() = 0;

  // The output holds a sum over earlier samples, or an earlier share of it, which this node adds onto.
  virtual bool accumulates() const = 0;

  // The bytes of a value that follows from frozen constants, and so is computed at export. An emitter may store them in
  // a form of its own, or look at what the value was made from.
  virtual std::optional<std::span<const std::byte>> known(NodeId id) = 0;

  // A `static const` array in flash, aligned to 4 bytes at least; gives its name. Equal ones are stored once. `role`
  // is a C identifier, such as "filter".
  virtual std::string table(std::string_view role, TensorType type, std::span<const std::byte> elements) = 0;
  // Likewise one struct that a routine's file defines, from "{...}"; gives a pointer to it.
  virtual std::string record(std::string_view type, const std::string& initializer) = 0;

  // Gives the name by which the file calls this definition of libkernels/portable, and has it written out, with all
  // that it names in turn.
  virtual std::string routine(std::string_view name) = 0;
  // Appends a statement to the node's block.
  virtual void line(std::string statement) = 0;
  void call(std::string_view name, const std::vector<std::string>& arguments);
  // The routine returns an int. If that is not 0, as at an index out of range, the model's call fails with it.
  void checked_call(std::string_view name, const std::vector<std::string>& arguments);
};

// Exact, and valid for infinities and NaN too: "0.1f".
std::string literal(float value);
std::string literal(Index value);

}  // namespace circlet::c
