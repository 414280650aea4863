// Primitives that are functions of elements.
#pragma once

#include <array>
#include <vector>

#include "graph/field.h"
#include "graph/traits.h"

namespace circlet::prim {

struct Unary {
  kernels::Unary function;

  Traits traits() const {
    const bool is_smooth = function.function < kernels::Unary::Floor;
    return {.name = "unary", .differentiable = is_smooth ? InputSet{0} : InputSet{}, .overwrites = {0}};
  }
  Fields fields() const { return {{"function", function}}; }
};

// Inputs: the output's gradient, and what the function saved for it. In training on codes, a clamp may have saved
// bytes; its bounds are then bytes too.
struct UnaryGradient {
  kernels::Unary function;

  Traits traits() const { return {.name = "unary gradient", .overwrites = {0, 1}}; }
  Fields fields() const { return {{"function", function}}; }
};

struct Binary {
  kernels::Binary function = kernels::Binary::Add;
  Shape shape;  // that both inputs broadcast to; fusion may give the node another of the same size

  bool compares() const { return function >= kernels::Binary::Equal; }
  Traits traits() const {
    const bool is_smooth = !compares() && function != kernels::Binary::FloorDivide;
    return {.name = "binary",
            .differentiable = is_smooth ? InputSet{0, 1} : InputSet{},
            .overwrites = {0, 1},
            .fuses = Fuses::Clamp};
  }
  Fields fields() const { return {{"function", function}}; }
};

// Inputs: a condition, the value where it holds, and the value elsewhere.
struct Select {
  Traits traits() const { return {.name = "select", .differentiable = {1, 2}, .overwrites = {1, 2}}; }
};

// Unary, UnaryGradient and Binary nodes that run as one; see passes/fuse_chains.h. An input with the sample axis is as
// large as the node, and one without is a scalar or a row. All such rows have one length.
struct Chain {
  enum class Kind { Unary, UnaryGradient, Binary };
  struct Step {
    Kind kind = Kind::Unary;
    kernels::Unary unary;
    kernels::Binary binary = kernels::Binary::Add;
    kernels::Clamp clamp;           // of a Binary's result
    std::array<int, 2> operands{};  // the inputs count first, and then the steps; a Unary has its one twice
  };

  std::vector<Step> steps;  // the last gives the node's value

  Traits traits() const { return {.name = "chain", .overwrites = InputSet::all()}; }
  Fields fields() const;
};

// From the other element type to the node's.
struct Convert {
  Traits traits() const { return {.name = "convert"}; }
};

// What is left of the input once it has been stored as `type`.
struct Narrow {
  TensorType type = TensorType::Float32;
  bool passes_gradient = true;

  Traits traits() const {
    return {.name = "narrow", .differentiable = passes_gradient ? InputSet{0} : InputSet{}, .overwrites = {0}};
  }
  Fields fields() const { return {{"to", type}, {"gradient", passes_gradient}}; }
};

// A bit for each element: whether it lies strictly inside `open`. In training on codes, the elements may be bytes.
struct PackMask {
  kernels::Clamp open;

  Traits traits() const { return {.name = "pack mask"}; }
  Fields fields() const { return {{"open", open}}; }
};

// Inputs: a gradient, and a PackMask.
struct ApplyMask {
  Traits traits() const { return {.name = "apply mask", .overwrites = {0}}; }
};

}  // namespace circlet::prim
