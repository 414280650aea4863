// A subgraph as boxes and arrows. Constants get no box: they belong to the operators that read them.
#pragma once

#include <string>
#include <vector>

#include "model/model.h"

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

// Some of a diagram's boxes, and the arrows among them.
struct Band {
  std::vector<int> boxes;
  std::vector<Diagram::Arrow> arrows;
};

// Graphviz's time grows faster than the square of a graph. So a large one is cut into bands of at most `most_boxes`,
// from the top down, to be laid out apart. The arrows from one band to another are added to `left_out`.
std::vector<Band> cut_into_bands(const Diagram& diagram, Index most_boxes, std::vector<Diagram::Arrow>& left_out);

// The statements of a DOT graph. Box 3 of subgraph 1 has the name and id "s1n3".
std::string dot_statements(const Diagram& diagram, const Band& band, std::size_t subgraph);

// What `inspect --format dot` prints: one graph, with a cluster for each subgraph if there are several.
std::string model_dot(const Model& model);

}  // namespace circlet::app
