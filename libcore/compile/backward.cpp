#include "compile/backward.h"

#include <utility>

#include "primitives/binary.h"
#include "primitives/gradient_rules.h"
#include "primitives/movement.h"
#include "primitives/reduction.h"
#include "primitives/update.h"

namespace circlet {
namespace {

bool passes_gradient(const Node& node, std::size_t position) {
  return node.element == Element::Real && node.primitive->traits.differentiable.contains(position);
}

// The one place where gradients are added up.
class Accumulator {
 public:
  explicit Accumulator(Graph& graph) : graph_(graph), shares_(graph.size()) {}

  void add(Value target, Value share) {
    if (share.shape() != target.shape()) {
      throw Error(Code::Internal,
                  fmt::format("the gradient of a tensor of shape {} has the shape {}", to_string(target.shape()),
                              to_string(share.shape())),
                  share.node().place);
    }
    if (share.per_sample() && !target.per_sample()) share = sum_to(share, target);
    name_after(target, share);
    Shares& shares = shares_[target.id];
    if (share.node().sums_samples) {
      graph_[share.id].adds_onto = shares.over_samples.id;
      shares.over_samples = share;
    } else if (shares.sum) {
      if (share.node().place.tensor == target.node().place.tensor) graph_[share.id].is_share = true;
      shares.sum = name_after(target, shares.sum + share);
    } else {
      shares.sum = share;
    }
  }

  void add_part(Value target, Value share, const Strided& where) { shares_[target.id].parts.push_back({share, where}); }

  // Once every reader of the target has given its share.
  Value finish(Value target) {
    Shares& shares = shares_[target.id];
    // Parts wait until now: the slices of one tensor then cost one pass over it, not one each.
    if (!shares.parts.empty()) add(target, sum_pieces(target.shape(), std::exchange(shares.parts, {})));
    if (shares.over_samples) add(target, total(shares.over_samples));
    return shares.sum;
  }

 private:
  struct Shares {
    Value sum;
    Value over_samples;  // the last of a chain of sums that add onto one another
    std::vector<Piece> parts;
  };

  Value name_after(Value target, Value gradient) {
    Place& place = graph_[gradient.id].place;
    if (place.tensor < 0 && place.subgraph == target.node().place.subgraph) place.tensor = target.node().place.tensor;
    return gradient;
  }

  Graph& graph_;
  std::vector<Shares> shares_;
};

class NodeBackward : public Backward {
 public:
  NodeBackward(Value node, Value node_gradient, const std::vector<bool>& active, Accumulator& accumulator)
      : Backward(node, node_gradient), active_(active), accumulator_(accumulator) {}

  bool needs(int position) const override {
    return passes_gradient(output.node(), position) && active_[input(position).id];
  }
  void give(int position, Value share) override { accumulator_.add(input(position), share); }
  void give_part(int position, Value share, const Strided& where) override {
    accumulator_.add_part(input(position), share, where);
  }

 private:
  const std::vector<bool>& active_;
  Accumulator& accumulator_;
};

// The nodes that change smoothly with a variable.
std::vector<bool> find_active(const Graph& graph, std::span<const NodeId> variables) {
  std::vector<bool> active(graph.size());
  for (const NodeId variable : variables) active[variable] = true;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    for (std::size_t position = 0; position < node.inputs.size(); ++position) {
      if (active[node.inputs[position]] && passes_gradient(node, position) && node.count() > 0) active[id] = true;
    }
  }
  return active;
}

}  // namespace

std::vector<NodeId> differentiate(Graph& graph, std::span<const NodeId> variables, std::span<const Seed> seeds) {
  const std::vector<bool> active = find_active(graph, variables);
  std::vector<NodeId> gradients(graph.size(), no_node);
  Accumulator accumulator(graph);
  for (const Seed& seed : seeds) {
    graph.work_on(graph[seed.value].place, true);
    if (active[seed.value]) accumulator.add(graph.value(seed.value), graph.value(seed.gradient));
  }
  for (auto id = static_cast<NodeId>(gradients.size()) - 1; id >= 0; --id) {
    if (!active[id]) continue;
    const Value node = graph.value(id);
    graph.work_on(node.node().place, true);
    const Value gradient = accumulator.finish(node);
    if (!gradient) continue;
    gradients[id] = gradient.id;
    NodeBackward backward(node, gradient, active, accumulator);
    add_gradient(backward);
  }
  return gradients;
}

std::vector<NodeId> find_gradient_stops(const Graph& graph, std::span<const Seed> seeds) {
  std::vector<bool> reaches_loss(graph.size());
  std::vector<NodeId> stops(graph.size(), no_node);
  for (const Seed& seed : seeds) reaches_loss[seed.value] = true;
  for (NodeId id = graph.size() - 1; id >= 0; --id) {
    const Node& node = graph[id];
    for (std::size_t position = 0; reaches_loss[id] && position < node.inputs.size(); ++position) {
      reaches_loss[node.inputs[position]] = true;
      const NodeId stop = passes_gradient(node, position) ? stops[id] : id;
      if (stop != no_node) stops[node.inputs[position]] = stop;
    }
  }
  return stops;
}

}  // namespace circlet
