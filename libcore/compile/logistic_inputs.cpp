#include "compile/logistic_inputs.h"

#include <functional>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "graph/primitive.h"
#include "primitives/movement.h"

namespace circlet {
namespace {

bool only_rounds(Value value) {
  const auto* round = value.as<prim::Round>();
  return round != nullptr && !round->activation.active();
}

bool only_moves(Value value) {
  return value.as<prim::Reshape>() != nullptr || value.as<prim::View>() != nullptr ||
         value.as<prim::Assembly>() != nullptr;
}

}  // namespace

Value ahead_of_logistics(Value output) {
  Graph& graph = *output.graph;
  std::set<NodeId, std::greater<>> trail{output.id};
  for (const NodeId id : trail) {
    const Value value = graph.value(id);
    if (only_rounds(value)) trail.insert(value.input(0).id);
    if (only_moves(value)) trail.insert(value.node().inputs.begin(), value.node().inputs.end());
  }
  std::map<NodeId, Value> replaced;
  const auto is_replaced = [&](NodeId id) { return replaced.contains(id); };
  for (auto id = trail.rbegin(); id != trail.rend(); ++id) {
    const Value value = graph.value(*id);
    const auto* unary = value.as<prim::Unary>();
    if (unary != nullptr && unary->function.function == kernels::Unary::Logistic) {
      replaced[*id] = value.input(0);
    } else if (only_rounds(value) || value.as<prim::Reshape>() != nullptr) {
      if (is_replaced(value.input(0).id)) replaced[*id] = reshape(replaced.at(value.input(0).id), value.shape());
    } else if (only_moves(value) && std::ranges::any_of(value.node().inputs, is_replaced)) {
      std::vector<NodeId> inputs = value.node().inputs;
      for (NodeId& input : inputs) {
        const Value part = graph.value(input);
        input = (is_replaced(input) ? replaced.at(input) : only_rounds(part) ? part.input(0) : part).id;
      }
      replaced[*id] = graph.add({value.node().primitive, std::move(inputs), value.shape()});
    }
  }
  return is_replaced(output.id) ? replaced.at(output.id) : output;
}

}  // namespace circlet
