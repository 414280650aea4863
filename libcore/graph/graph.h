// The static graph that circlet runs: each node is one primitive and the one tensor that it gives.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "base/diagnostic.h"
#include "base/shape.h"
#include "graph/slots.h"
#include "kernels/common.h"
#include "model/tensor_type.h"

namespace circlet {

struct Primitive;

using NodeId = int;
inline constexpr NodeId no_node = -1;

// All arithmetic is float32 or int64, whatever the file stores. A bool is a Real that is 0 or 1.
enum class Element { Real, Integer };
inline Index bytes_of(Element element) { return element == Element::Real ? 4 : 8; }
inline TensorType native_type(Element element) {
  return element == Element::Real ? TensorType::Float32 : TensorType::Int64;
}

// How often a node's value changes, which is also when it is computed.
enum class Phase {
  Once,    // from frozen constants
  Step,    // from trained parameters: at the start of each step
  Pass,    // from samples: for each micro-batch
  Finish,  // from sums over the whole batch: at the end of each step
};

// Neighbouring nodes that a kernel's epilogue has taken over; see kernels::Epilogue.
struct Fused {
  NodeId bias = no_node;
  NodeId addend = no_node;
  NodeId gate = no_node;
  kernels::Clamp clamp;
  kernels::Clamp open;
};

struct Node {
  std::shared_ptr<const Primitive> primitive;
  std::vector<NodeId> inputs;
  Shape shape;  // of one run of the model: the sample axis lies outside it
  Element element = Element::Real;
  Phase phase = Phase::Once;  // Graph::add() raises it to its inputs'
  // How an element lies in memory, where that is not its native type. Only primitives that expect this type read it.
  std::optional<TensorType> stored_as;

  // A node of the pass without the sample axis: a worker's running sum over all its micro-batches.
  bool sums_samples = false;
  NodeId adds_onto = no_node;  // an earlier sum whose storage this one continues

  Fused fused;
  Place place;  // the operator that it came from, and the tensor that it is, or is the gradient of
  bool backward = false;
  bool is_share = false;  // one of several parts of a gradient

  bool per_sample() const { return phase == Phase::Pass && !sums_samples; }
  Index count() const { return element_count(shape); }
  TensorType storage() const { return stored_as.value_or(native_type(element)); }
  Index element_bytes() const { return stored_as ? bits_per_element(*stored_as) / 8 : bytes_of(element); }
  Index bytes() const { return count() * element_bytes(); }  // for one sample

  // The primitive's attributes, if it is a P; else null. Defined in graph/primitive.h.
  template <class P>
  const P* as() const;

  // Visits everything that the node reads.
  template <class Self, class Visit>
  static void for_each_operand(Self& node, Visit visit) {
    for (auto& input : node.inputs) visit(input);
    for (auto* extra : {&node.fused.bias, &node.fused.addend, &node.fused.gate, &node.adds_onto}) {
      if (*extra != no_node) visit(*extra);
    }
  }
};

class Graph;

// A handle on a node, from which the functions of primitives/ build further nodes.
struct Value {
  Graph* graph = nullptr;
  NodeId id = no_node;

  explicit operator bool() const { return id != no_node; }
  const Node& node() const;
  const Shape& shape() const { return node().shape; }
  int rank() const { return static_cast<int>(shape().size()); }
  Index count() const { return node().count(); }
  bool is_real() const { return node().element == Element::Real; }
  bool per_sample() const { return node().per_sample(); }
  bool is_constant() const { return node().phase == Phase::Once; }
  Value input(int index) const { return {graph, node().inputs[index]}; }

  template <class P>
  const P* as() const {
    return node().as<P>();
  }
};

// A node comes after everything that it reads, until a pass adds nodes for earlier ones to read. References to nodes
// stay valid while the graph grows.
class Graph {
 public:
  // Throws when the node or the graph is past a limit.
  Value add(Node node);

  // As add(), but a node outside the pass is made once for each key, which must tell it from all others. The turns of
  // an unrolled loop thereby share their repacked weights.
  Value add_shared(std::vector<Index> key, Node node);

  // The nodes added from now on belong to this operator.
  void work_on(Place place, bool backward);

  NodeId size() const { return static_cast<NodeId>(nodes_.size()); }
  Node& operator[](NodeId id) { return nodes_[id]; }
  const Node& operator[](NodeId id) const { return nodes_[id]; }
  Value value(NodeId id) { return {this, id}; }

  SlotTable& slots() { return slots_; }
  const SlotTable& slots() const { return slots_; }

  // Call after rewriting nodes in place: the keys of add_shared() no longer describe them.
  void forget_shared() { shared_.clear(); }

 private:
  std::deque<Node> nodes_;
  std::map<std::vector<Index>, NodeId> shared_;
  SlotTable slots_;
  Place place_;
  bool backward_ = false;
};

inline const Node& Value::node() const { return (*graph)[id]; }

// How many times each node is read by the nodes that an effect, or one of `roots`, depends on. Roots and effects
// count as read once, so a dead node has 0.
std::vector<int> count_readers(const Graph& graph, std::span<const NodeId> roots = {});

}  // namespace circlet
