// Works out what the nodes that follow a tensor compute from it, as polynomials.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "graph/backend.h"
#include "passes/polynomial.h"
#include "passes/readers.h"

namespace circlet {

// The length of the rows that the node sums, if it sums its input's last axes and nothing else.
std::optional<Index> summed_width(Value value);

struct ExpansionRequest {
  Value x;
  Index width = 1;  // of x's rows; 1 if the formula takes each element alone
  NodeId core = no_node;
  // The core node's value, from its first input's. Nothing if that is not of the kind that the formula has.
  std::function<std::optional<Polynomial>(const Polynomial&)> core_of;
};

// The polynomial of each node that has one. Such a node has a value for each of x's elements or rows, in their order.
std::map<NodeId, Polynomial> expand(const ExpansionRequest& request, const ReaderLists& readers,
                                    const Backend& backend);

// The value of a frozen number, if it is stored as one.
std::optional<double> stored_number(Value value, const Backend& backend);

}  // namespace circlet
