#include "passes/fuse_epilogues.h"

#include "graph/primitive.h"
#include "passes/readers.h"

namespace circlet {
namespace {

class Fuser {
 public:
  explicit Fuser(Graph& graph) : graph_(graph), readers_(count_readers(graph)) {}

  void try_fuse(NodeId id) {
    const Value value = graph_.value(id);
    if (readers_[id] == 0) return;
    if (const auto* binary = value.as<prim::Binary>(); binary != nullptr && binary->function == kernels::Binary::Add) {
      // Into the later producer first, since the other operand is then ready.
      const int later = value.input(0).id > value.input(1).id ? 0 : 1;
      if (!fuse_sum(value, later)) fuse_sum(value, 1 - later);
    } else if (const auto* unary = value.as<prim::Unary>(); unary != nullptr && is_clamp(unary->function)) {
      const Node* producer = sole_producer(value, 0, Fuses::Clamp);
      if (producer != nullptr && is_open(*producer)) take_over(id, *producer).clamp = bounds(unary->function);
    } else if (const auto* gradient = value.as<prim::UnaryGradient>();
               gradient != nullptr && is_clamp(gradient->function)) {
      const Node* producer = sole_producer(value, 0, Fuses::Everything);
      if (producer == nullptr || producer->fused.gate != no_node || value.input(1).node().stored_as) return;
      const NodeId gate = value.input(1).id;
      const kernels::Clamp open = bounds(gradient->function);
      Fused& fused = take_over(id, *producer);
      fused.gate = gate;
      fused.open = open;
    }
  }

 private:
  static bool is_clamp(const kernels::Unary& function) { return function.function == kernels::Unary::Clamp; }
  static kernels::Clamp bounds(const kernels::Unary& function) { return {function.a, function.b}; }
  static bool is_open(const Node& node) { return !node.fused.clamp.active() && node.fused.gate == no_node; }

  // The node behind an input, if nothing else reads it and it can take on the consumer's work.
  const Node* sole_producer(Value consumer, int position, Fuses needed) const {
    const Value source = sole_source(consumer.input(position), readers_);
    if (!source) return nullptr;
    const Node& node = source.node();
    const bool fits = node.primitive->traits.fuses >= needed && !node.sums_samples &&
                      node.phase == consumer.node().phase && node.count() == consumer.count();
    return fits ? &node : nullptr;
  }

  bool fuse_sum(Value sum, int position) {
    const Node* producer = sole_producer(sum, position, Fuses::Everything);
    if (producer == nullptr || !is_open(*producer)) return false;
    const Value other = sum.input(1 - position);
    const Index channels = producer->primitive->traits.channels;
    const bool is_bias = !other.per_sample() && other.count() == channels && other.rank() > 0 &&
                         other.shape().back() == channels && sum.shape().back() == channels;
    if (is_bias && producer->fused.bias == no_node) {
      take_over(sum.id, *producer).bias = other.id;
      return true;
    }
    if (other.count() == sum.count() && other.per_sample() == sum.per_sample() && producer->fused.addend == no_node) {
      take_over(sum.id, *producer).addend = other.id;
      return true;
    }
    return false;
  }

  // The consumer becomes its producer, which is left without a reader.
  Fused& take_over(NodeId consumer, const Node& producer) {
    Node& node = graph_[consumer];
    node.primitive = producer.primitive;
    node.inputs = producer.inputs;
    node.fused = producer.fused;
    if (node.place.subgraph == producer.place.subgraph) node.place.op = producer.place.op;
    return node.fused;
  }

  Graph& graph_;
  std::vector<int> readers_;
};

}  // namespace

void fuse_epilogues(Graph& graph) {
  Fuser fuser(graph);
  for (NodeId id = 0; id < graph.size(); ++id) fuser.try_fuse(id);
  graph.forget_shared();
}

}  // namespace circlet
