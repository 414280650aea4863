#include "memory/lifetimes.h"

#include <algorithm>
#include <set>

#include "base/limits.h"
#include "graph/primitive.h"
#include "memory/allocator/alignment.h"

namespace circlet {
namespace {

TensorClass class_of(const Node& node) {
  if (node.primitive->traits.is_variable && node.inputs.empty()) {
    return node.backward ? TensorClass::Optimizer : TensorClass::Activation;  // a moment, or a cache of samples
  }
  if (node.as<prim::State>() != nullptr) return TensorClass::Activation;
  if (node.phase == Phase::Once) return TensorClass::Frozen;
  if (node.phase == Phase::Step) return TensorClass::Trainable;
  if (!node.per_sample()) return TensorClass::Gradient;
  if (node.backward) return node.is_share ? TensorClass::DisposableBackprop : TensorClass::Backprop;
  return node.place.tensor >= 0 || node.place.op < 0 ? TensorClass::Activation : TensorClass::LayerScope;
}

// The node whose storage this one is, whatever else happens in place.
NodeId continued_by(const Node& node) { return node.primitive->traits.is_alias ? node.inputs[0] : node.adds_onto; }

class LifetimeFinder {
 public:
  LifetimeFinder(const Program& program, const Strategy& strategy, const PlanTarget& target)
      : program_(program),
        graph_(program.graph),
        strategy_(strategy),
        target_(target),
        root_(graph_.size()),
        last_(graph_.size(), -1) {
    result_.value_buffer.assign(graph_.size(), no_buffer);
    result_.scratch_buffer.assign(graph_.size(), no_buffer);
    result_.scratch_stride.assign(graph_.size(), 0);
  }

  Lifetimes find() && {
    find_last_reads();
    for (int position = 0; position < program_.size(); ++position) {
      place_value(position);
      place_scratch(position);
    }
    if (target_.state_header_bytes) mark_state();
    result_.mapped_bytes = count_mapped_bytes();
    return std::move(result_);
  }

 private:
  // What an outer phase gives to an inner one has to last through all of the inner one's turns.
  void find_last_reads() {
    std::vector<int> written(graph_.size());
    for (int position = 0; position < program_.size(); ++position) {
      const NodeId id = program_.order[position];
      const NodeId earlier = continued_by(graph_[id]);
      root_[id] = earlier == no_node ? id : root_[earlier];
      written[id] = position;
      last_[id] = graph_[id].primitive->traits.is_variable ? program_.size() - 1 : position;
      Node::for_each_operand(graph_[id], [&](NodeId operand) {
        const NodeId root = root_[operand];
        int until = position;
        if (graph_[id].as<prim::Keep>() != nullptr) {
          kept_.push_back(root);
          until = program_.size() - 1;
        }
        if (written[root] < program_.step_begin && position >= program_.step_begin) until = program_.size() - 1;
        if (written[root] < program_.pass_begin && program_.in_pass(position) && repeats_pass_alone()) {
          until = std::max(until, program_.finish_begin - 1);
        }
        last_[root] = std::max(last_[root], until);
      });
    }
  }

  bool repeats_pass_alone() const { return !strategy_.single_pass() && !target_.state_header_bytes; }

  // Any other call may come between two of one batch.
  void mark_state() {
    const auto last_throughout = [&](int index) {
      if (index == no_buffer || result_.buffers[index].is_state) return;
      Lifetime& buffer = result_.buffers[index];
      buffer.is_state = true;
      buffer.interval = {buffer.interval.bytes, 0, program_.size() - 1};
    };
    for (const NodeId id : program_.order) {
      const Node& node = graph_[id];
      if (node.primitive->traits.is_variable || (node.sums_samples && !strategy_.single_pass()))
        last_throughout(result_.value_buffer[id]);
    }
    if (const Index bytes = *target_.state_header_bytes; bytes > 0) {
      add({.interval = {bytes, 0, program_.size() - 1}, .kind = TensorClass::Optimizer, .is_state = true});
    }
  }

  Index bytes_of_value(const Node& node) const {
    const Index samples = node.per_sample() ? strategy_.micro_batch : 1;
    const Index bytes = element_count(Shape{node.count(), samples, node.element_bytes()});
    if (bytes > limits::buffer_bytes) {
      fail(Code::LimitExceeded, "a tensor takes more than {} bytes for a micro-batch", limits::buffer_bytes);
    }
    return bytes;
  }

  // By whoever holds the plan, outside the arena.
  bool is_provided(const Node& node) const {
    return (target_.has_read_only_constants && follows_from_constants(node)) || target_.backend.reads_in_place(node);
  }

  bool stays_in_model(NodeId id) const {
    if (target_.has_read_only_constants || stored_in_place(graph_[id]) == nullptr) return false;
    return graph_[id].as<prim::Constant>()->is_mapped || !is_read_in_steps(id);
  }

  bool is_read_in_steps(NodeId id) const { return last_[id] >= program_.step_begin; }

  // Tensors may share one buffer of the file.
  Index count_mapped_bytes() const {
    std::set<const std::byte*> seen;
    Index bytes = 0;
    for (const NodeId id : program_.order) {
      if (is_read_in_steps(id) && stays_in_model(id) && seen.insert(stored_in_place(graph_[id])).second)
        bytes += graph_[id].bytes();
    }
    return bytes;
  }

  // An operand's buffer that the node can write its result into, or no_buffer. That is safe when nobody needs the old
  // contents afterwards, and the node itself does not need an element after it has written over it:
  //
  // - The node reads the buffer only as an input that its traits allow, or as a fused addend. Such an operand's
  //   element i is read for the last time before the result's element i is written. If the same buffer is also
  //   another operand, as in matmul(x, w) + x, it is read in any order there and is barred.
  // - The sizes are equal, so the operand is not broadcast, which would read an element again.
  // - The buffer's life ends at this position, so no later node reads it, under any reshape.
  // - It is written anew before each turn of this node, because both are of one phase. A value of an outer phase is
  //   written once and read by every micro-batch. Two cases cross phases and still happen once: a variable takes its
  //   initial value, and a step's end takes a finished sum over samples.
  // - It is neither a variable nor kept for the caller. Those are still needed, although their lives end with the
  //   program.
  int overwritable_buffer(const Node& node, int position) const {
    const auto buffer_of = [&](NodeId id) { return id == no_node ? no_buffer : result_.value_buffer[id]; };
    std::vector<int> allowed{buffer_of(node.fused.addend)};
    std::vector<int> barred{no_buffer, buffer_of(node.fused.bias), buffer_of(node.fused.gate)};
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      (node.primitive->traits.overwrites.contains(i) ? allowed : barred).push_back(buffer_of(node.inputs[i]));
    }
    for (const int index : allowed) {
      if (position == program_.size() - 1 && std::ranges::count(kept_, index, buffer_of) > 0) continue;
      if (std::ranges::find(barred, index) != barred.end()) continue;
      const Lifetime& buffer = result_.buffers[index];
      const Node& owner = graph_[buffer.node];
      const bool same_turn = node.primitive->traits.is_variable || owner.phase == node.phase || owner.sums_samples;
      if (buffer.interval.last == position && buffer.interval.bytes == bytes_of_value(node) && same_turn &&
          !owner.primitive->traits.is_variable) {
        return index;
      }
    }
    return no_buffer;
  }

  void place_value(int position) {
    const NodeId id = program_.order[position];
    const Node& node = graph_[id];
    int& index = result_.value_buffer[id];
    if (root_[id] != id) {
      index = result_.value_buffer[root_[id]];
    } else if (node.count() > 0 && !stays_in_model(id) && !is_provided(node)) {
      index = overwritable_buffer(node, position);
      if (index == no_buffer) {
        // A sum goes on growing in the next micro-batch.
        const int first = node.sums_samples && !strategy_.single_pass() ? program_.pass_begin : position;
        index = add({{bytes_of_value(node), first, last_[id]}, class_of(node), program_.in_pass(position), false, id});
      }
      Lifetime& buffer = result_.buffers[index];
      buffer.interval.last = last_[id];
      if (node.primitive->traits.is_variable || (buffer.kind == TensorClass::LayerScope && node.place.tensor >= 0)) {
        buffer.kind = class_of(node);
        buffer.node = id;
      }
    }
  }

  void place_scratch(int position) {
    const NodeId id = program_.order[position];
    const Node& node = graph_[id];
    if (node.count() == 0 || is_provided(node)) return;
    const Index floats = target_.backend.scratch(graph_, node, strategy_.micro_batch, strategy_.scratch_goal);
    if (floats == 0) return;
    if (floats > limits::tensor_elements) fail(Code::LimitExceeded, "a kernel needs {} floats of scratch", floats);
    const int sharers = program_.in_pass(position) && !strategy_.share_operators ? 1 : strategy_.threads;
    const Index stride = result_.scratch_stride[id] = aligned_size(floats * bytes_of(Element::Real), target_.alignment);
    result_.scratch_buffer[id] =
        add({{stride * sharers, position, position}, TensorClass::LayerScope, program_.in_pass(position), true, id});
  }

  int add(const Lifetime& buffer) {
    result_.buffers.push_back(buffer);
    return static_cast<int>(result_.buffers.size()) - 1;
  }

  const Program& program_;
  const Graph& graph_;
  const Strategy& strategy_;
  const PlanTarget& target_;
  std::vector<NodeId> root_;
  std::vector<int> last_;     // by root: the last position that needs its storage
  std::vector<NodeId> kept_;  // the roots that the caller reads after a step
  Lifetimes result_;
};

}  // namespace

bool follows_from_constants(const Node& node) {
  return node.phase == Phase::Once && !node.primitive->traits.is_variable;
}

Lifetimes find_lifetimes(const Program& program, const Strategy& strategy, const PlanTarget& target) {
  return LifetimeFinder(program, strategy, target).find();
}

}  // namespace circlet
