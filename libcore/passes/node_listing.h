// A program as text, a line a node: for people to read, and for the tests of passes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "passes/program.h"

namespace circlet {

// Nodes go by their position in the program.
struct ListedNode {
  struct Attribute {
    std::string_view name;
    std::string text;
  };

  std::string_view primitive;
  std::vector<int> inputs;
  std::vector<Attribute> attributes;
  std::vector<Attribute> fused;  // the work that it has taken over, and the sum that it continues
  std::string storage;
  Shape shape;
  std::string_view samples;  // "each", "sum", or empty for a node that no sample reaches
  std::string_view phase;    // "once", "step", "front", "forward", "backward" or "finish"
  Place place;
};

std::vector<ListedNode> list_nodes(const Program& program);

// As in: %5 = matmul(%4, %1) batch=1 m=1 n=8 k=4 | fused bias=%2 | float32[1,8] each | forward | op 0
std::string print_nodes(const std::vector<ListedNode>& nodes);

}  // namespace circlet
