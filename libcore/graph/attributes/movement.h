// Primitives that move elements.
#pragma once

#include <optional>
#include <vector>

#include "base/strided.h"
#include "graph/field.h"
#include "graph/packed.h"
#include "graph/traits.h"

namespace circlet::prim {

struct Reshape {
  Traits traits() const { return {.name = "reshape", .differentiable = {0}, .is_alias = true}; }
};

struct View {
  Strided window;  // of the input's elements

  Traits traits() const { return {.name = "view", .differentiable = {0}}; }
  Fields fields() const { return {{"strides", window.strides}, {"offset", window.offset}}; }
};

// Puts each input in its place.
struct Assembly {
  std::vector<Strided> places;  // in the output
  float fill = 0;               // of what no place covers
  bool adds = false;            // places may overlap, and then add up
  bool is_covered = false;      // every element is written once, so nothing is filled
  bool is_chain = false;        // the output is the inputs' elements, one input after another

  Traits traits() const { return {.name = "assemble", .differentiable = InputSet::all()}; }
  Fields fields() const { return is_covered ? Fields{} : Fields{{"fill", fill}, {"adds", adds}}; }
};

// Inputs: a table [batch, outer, rows, inner] and indexes [batch, picks]; it gives [batch, outer, picks, inner].
// A scatter is the adjoint: it takes what was picked, and gives a table.
struct Gather {
  Index batch = 1, outer = 1, rows = 1, picks = 1, inner = 1;
  bool scatters = false;
  std::optional<Packed> packed;  // the table

  Traits traits() const { return {.name = scatters ? "scatter" : "gather", .differentiable = {0}}; }
  Fields fields() const {
    return with_packing(packed, {{"table", Shape{batch, outer, rows, inner}}, {"picks", picks}});
  }
};

}  // namespace circlet::prim
