// Primitives that bring values into a graph, take them out, or keep them.
#pragma once

#include <functional>

#include "base/bytes.h"
#include "graph/batch.h"
#include "graph/field.h"
#include "graph/traits.h"

namespace circlet::prim {

// ---- Values without inputs

// Stored bytes, decoded when they are first needed.
struct Constant {
  Bytes bytes;
  TensorType type = TensorType::Float32;
  bool is_mapped = false;  // kernels read the model's own bytes for the whole run

  Traits traits() const { return {.name = "constant"}; }
  Fields fields() const { return {{"from", type}}; }
};

// A vector whose elements follow from their index. The formula for the node's element type is set.
struct Table {
  std::function<float(Index)> real;
  std::function<Index(Index)> integer;

  Traits traits() const { return {.name = "table"}; }
};

// State that lasts from step to step. It starts as its input, or as zeros without one.
struct Variable {
  Traits traits() const { return {.name = "variable", .overwrites = {0}, .is_variable = true}; }
};

// A number that the caller sets before a step.
struct Argument {
  int slot = 0;

  Traits traits() const { return {.name = "argument"}; }
  Fields fields() const { return {{"slot", slot}}; }
};

// ---- Where samples enter and leave

struct Input {
  int port = 0;

  Traits traits() const { return {.name = "input"}; }
  Fields fields() const { return {{"port", port}}; }
};

struct Target {
  TargetName name;

  Traits traits() const { return {.name = "target"}; }
  Fields fields() const { return {{"output", name.output}, {"part", name.part.empty() ? "whole" : name.part}}; }
};

struct Output {
  int port = 0;

  Traits traits() const { return {.name = "output", .has_effect = true}; }
  Fields fields() const { return {{"port", port}}; }
};

// Room for a value of every sample of the data: [samples, elements].
struct Cache {
  Traits traits() const { return {.name = "cache", .is_variable = true}; }
};

// Inputs: a value, and its Cache.
struct Cached {
  int use_slot = 0;  // of a CacheUse

  Traits traits() const { return {.name = "cached", .overwrites = {0}, .has_effect = true}; }
};

// ---- State between the runs of a stream

// Starts as its input.
struct State {
  Traits traits() const { return {.name = "state", .overwrites = {0}, .is_variable = true}; }
};

// A copy of a State.
struct Recall {
  Traits traits() const { return {.name = "recall"}; }
};

// Inputs: a value, and the State that it replaces. With a third, the start indexes, it replaces only a part.
struct Carry {
  Traits traits() const { return {.name = "carry", .has_effect = true}; }
};

}  // namespace circlet::prim
