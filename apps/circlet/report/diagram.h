// A subgraph as boxes and arrows. Constants get no box: they belong to the operators that read them.
#pragma once

#include <string>
#include <vector>

#include "graph/model.h"

namespace circlet::app {

struct Diagram {
  enum class Kind { Input, Operator, Output };

  struct Box {
    Kind kind = Kind::Operator;
    int index = 0;                   // of the operator, or of the tensor
    std::vector<std::string> lines;  // any bytes
  };

  struct Arrow {
    int from = 0, to = 0;  // boxes; from < to
  };

  std::vector<Box> boxes;     // inputs, then operators, then outputs
  std::vector<Arrow> arrows;  // ordered by `to`
};

Diagram diagram_of(const Model& model, const Subgraph& graph);

// Graphviz pays for every row that an arrow crosses. Removes and returns the longest arrows, until the others cross
// at most `most_rows` in all.
std::vector<Diagram::Arrow> take_long_arrows(Diagram& diagram, Index most_rows);

// The statements of a DOT graph. Box 3 of subgraph 1 has the name and id "s1n3".
std::string dot_statements(const Diagram& diagram, std::size_t subgraph);

// What `inspect --format dot` prints: one graph, with a cluster for each subgraph if there are several.
std::string model_dot(const Model& model);

}  // namespace circlet::app
