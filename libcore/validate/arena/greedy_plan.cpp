#include "validate/arena/greedy_plan.h"

#include <algorithm>

#include "base/limits.h"
#include "format/metadata/metadata.h"
#include "model/calls.h"
#include "validate/arena/sizes.h"

namespace circlet::micro {
namespace {

// Placing takes time that grows with the square of the count, here as on the device.
constexpr Index most_buffers = 50'000;

// A tensor that nothing uses still gets a place, at the time -1.
struct Block {
  Index bytes = 0;
  Index first = -1;
  Index last = -1;
  Index offset = -1;
  bool is_planned = true;
};

// A block for each tensor of each subgraph in turn, and then one for each request for scratch.
class Lifetimes {
 public:
  Lifetimes(const Model& model, const ModelNeeds& needs) : model_(model), needs_(needs) {
    for (const Subgraph& graph : model.subgraphs) add_tensors(graph);
    tensor_count_ = std::ssize(blocks_);
    for (const std::vector<KernelNeeds>& of_subgraph : needs) {
      std::vector<Index>& starts = first_scratch_.emplace_back();
      for (const KernelNeeds& kernel : of_subgraph) {
        starts.push_back(std::ssize(blocks_));
        for (const Index bytes : kernel.scratch) blocks_.push_back({.bytes = aligned(bytes, buffer_alignment)});
      }
    }
    walk(0, 0);
  }

  Index tensor_count() const { return tensor_count_; }
  std::vector<Block>& blocks() { return blocks_; }

 private:
  // The interpreter sees no data outside the FlatBuffer.
  bool is_stored(const Tensor& tensor) const {
    if (model_.data_of(tensor).empty()) return false;
    return !model_.buffers[tensor.buffer].by_offset && !model_.buffers[tensor.buffer].is_external;
  }

  void add_tensors(const Subgraph& graph) {
    const Index start = std::ssize(blocks_);
    first_tensor_.push_back(start);
    for (const Tensor& tensor : graph.tensors) {
      const Index bytes = is_stored(tensor) && !tensor.is_variable ? 0 : tensor_bytes(tensor);
      blocks_.push_back({.bytes = aligned(bytes, buffer_alignment), .is_planned = bytes > 0 && !tensor.is_variable});
    }
    // A handle points into its kernel's data.
    for (const Operator& op : graph.operators) {
      if (model_.type_of(op) != "VAR_HANDLE") continue;
      for (const int handle : op.outputs) {
        if (handle >= 0) blocks_[start + handle].is_planned = false;
      }
    }
  }

  void hold(Index block, Index since) {
    if (blocks_[block].first < 0) blocks_[block].first = since;
    blocks_[block].last = now_;
  }

  // A subgraph is walked at each call, between its caller's start and end.
  void walk(Index subgraph, int depth) {
    if (depth > limits::subgraph_nesting || now_ > limits::unrolled_operators) {
      fail(Code::LimitExceeded, "expected at most {} operators in subgraphs that nest at most {} deep, found more",
           limits::unrolled_operators, limits::subgraph_nesting);
    }
    const Subgraph& graph = model_.subgraphs[subgraph];
    const auto hold_all = [&](const std::vector<int>& tensors, Index since) {
      for (const int tensor : tensors) {
        if (tensor >= 0) hold(first_tensor_[subgraph] + tensor, since);
      }
    };
    hold_all(graph.inputs, now_);
    for (Index index = 0; index < std::ssize(graph.operators); ++index) {
      const Operator& op = graph.operators[index];
      const Index start = ++now_;
      for (const SubgraphCall& call : calls_of(op)) {
        ++now_;
        walk(call.subgraph, depth + 1);
      }
      for (const int tensor : op.inputs) {
        if (tensor >= 0) blocks_[first_tensor_[subgraph] + tensor].last = now_;
      }
      hold_all(op.outputs, start);
      for (Index i = 0; i < std::ssize(needs_[subgraph][index].scratch); ++i) {
        hold(first_scratch_[subgraph][index] + i, start);
      }
    }
    hold_all(graph.outputs, now_);
  }

  const Model& model_;
  const ModelNeeds& needs_;
  std::vector<Block> blocks_;
  std::vector<Index> first_tensor_;
  std::vector<std::vector<Index>> first_scratch_;
  Index tensor_count_ = 0;
  Index now_ = 0;
};

// One for each tensor of the model; -1 leaves it to the planner.
std::vector<Index> offline_offsets(const Model& model, Index tensors) {
  std::vector<Index> offsets(tensors, -1);
  const Metadata* entry = find_metadata(model, "OfflineMemoryAllocation");
  if (entry == nullptr) return offsets;
  const DecodedMetadata decoded = decode_metadata(model, *entry);
  const OfflinePlan* plan = std::get_if<OfflinePlan>(&decoded);
  if (plan == nullptr || std::ssize(plan->offsets) != tensors) {
    fail(Code::RuntimeLimit, "tflite-micro needs an offline plan to cover all {} tensors; export with @offline_plan",
         tensors);
  }
  return plan->offsets;
}

// Blocks with an offset keep it. The others go from the largest down, the later of two equal ones first, each into the
// lowest gap that is free throughout its life.
Index place_blocks(std::vector<Block> blocks) {
  std::ranges::reverse(blocks);
  std::ranges::stable_sort(blocks, std::greater{},
                           [](const Block& block) { return std::pair(block.offset >= 0, block.bytes); });
  std::vector<Block> placed;  // by offset
  Index top = 0;
  for (Block& block : blocks) {
    if (block.offset < 0) {
      block.offset = 0;
      for (const Block& other : placed) {
        if (other.offset - block.offset >= block.bytes) break;
        const bool meets = other.first <= block.last && block.first <= other.last;
        if (meets) block.offset = std::max(block.offset, other.offset + other.bytes);
      }
    }
    placed.insert(std::ranges::upper_bound(placed, block.offset, {}, &Block::offset), block);
    top = std::max(top, block.offset + block.bytes);
  }
  return top;
}

}  // namespace

GreedyPlan plan_greedily(const Model& model, const ModelNeeds& needs) {
  Lifetimes lifetimes(model, needs);
  std::vector<Block>& blocks = lifetimes.blocks();
  const std::vector<Index> offsets = offline_offsets(model, lifetimes.tensor_count());
  GreedyPlan plan;
  std::size_t index = 0;
  for (const Subgraph& graph : model.subgraphs) {
    for (const Tensor& tensor : graph.tensors) {
      Block& block = blocks[index];
      block.offset = offsets[index++];
      if (!tensor.is_variable) continue;
      block.is_planned = block.offset >= 0;
      if (!block.is_planned) plan.variables.push_back(&tensor);
    }
  }
  std::erase_if(blocks, [](const Block& block) { return !block.is_planned; });
  plan.buffers = std::ssize(blocks);
  if (plan.buffers > most_buffers) {
    fail(Code::LimitExceeded, "expected at most {} buffers in tflite-micro's arena, found {}", most_buffers,
         plan.buffers);
  }
  plan.bytes = aligned(place_blocks(std::move(blocks)), buffer_alignment);
  return plan;
}

}  // namespace circlet::micro
