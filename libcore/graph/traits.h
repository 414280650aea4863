// What the passes and the planner know of a primitive, whichever it is.
#pragma once

#include <string_view>

#include "base/shape.h"
#include "graph/input_set.h"

namespace circlet {

// How much of Node::fused a primitive honours.
enum class Fuses { Nothing, Clamp, Everything };

struct Traits {
  std::string_view name;
  InputSet differentiable;    // where the node is a Real
  InputSet overwrites;        // the output may take the storage of one of these, if it is as large
  bool is_alias = false;      // the output is input 0's storage, and nothing runs
  bool is_variable = false;   // runs once, and then keeps what updates leave in it
  bool has_effect = false;    // runs although nothing reads it
  bool synchronizes = false;  // waits for every thread to finish the nodes before it
  Fuses fuses = Fuses::Nothing;
  Index channels = 0;  // the length of a bias that it can fuse
  Index macs = 0;      // for one sample
};

}  // namespace circlet
