// The arena has two ends. What stays for good grows down from the tail. The head holds temporary records while the
// interpreter starts, and the planned tensors afterwards.
#include "validate/arena/micro_arena.h"

#include <fmt/ranges.h>

#include <map>
#include <set>

#include "format/metadata/metadata.h"
#include "model/state_map.h"
#include "validate/arena/greedy_plan.h"
#include "validate/arena/sizes.h"
#include "validate/runtimes/profile.h"

namespace circlet {
namespace micro {

// Those of a build that records its allocations and reads compressed tensors, which are the largest.
constexpr StructSize allocators_size{232, 448};  // of the arena, of the model, and the planner
constexpr StructSize options_allocator_size{8, 16};
constexpr StructSize subgraph_size{12, 24};
constexpr StructSize node_size{32, 64};
constexpr StructSize full_tensor_size{40, 64};
constexpr StructSize quantization_size{12, 24};
constexpr StructSize resource_table_size{12, 16};
constexpr StructSize resource_size{20, 40};
constexpr StructSize scratch_request_size{12, 16};
constexpr StructSize lifetime_size{24, 32};
constexpr Index planner_bytes_per_buffer = 40;
constexpr Index spare_scratch_requests = 12;  // room for the next kernel's

class Replay {
 public:
  Replay(const Model& model, Index pointer_bytes) : model_(model), pointer_(pointer_bytes) {}

  MicroArena run() {
    ask_kernels();
    keep_records();
    start_kernels();
    plan_head();
    keep_ports(model_.subgraphs[0].inputs);
    keep_ports(model_.subgraphs[0].outputs);
    keep(arena_.interpreter, 0, buffer_alignment);
    arena_.startup = std::max<Index>(aligned(peak_, buffer_alignment) - arena_.bytes(), 0);
    return arena_;
  }

 private:
  void keep(Index& part, Index bytes, Index alignment) {
    const Index grown = aligned(tail_ + bytes, alignment);
    part += grown - tail_;
    tail_ = grown;
  }
  void keep_structs(const StructSize& size, Index count = 1) {
    keep(arena_.interpreter, count * size.with(pointer_), pointer_);
  }
  void use_head(Index bytes) { peak_ = std::max(peak_, bytes + tail_); }
  Index request_bytes() const {
    return (scratch_requests_ + spare_scratch_requests) * scratch_request_size.with(pointer_);
  }

  // A full record, with its quantization and zero points.
  Index opened_bytes(const Tensor& tensor) const {
    const Index scales = profiles::scale_count(tensor);
    const Index quantization = scales > 0 ? quantization_size.with(pointer_) + int_array_bytes(scales) : 0;
    return aligned(full_tensor_size.with(pointer_) + quantization, pointer_);
  }

  void ask_kernels() {
    std::set<std::string> unknown;
    for (const Subgraph& graph : model_.subgraphs) {
      std::vector<KernelNeeds>& needs = needs_.emplace_back();
      for (const Operator& op : graph.operators) {
        const std::optional<KernelNeeds> known = kernel_needs(model_, graph, op, pointer_);
        if (!known) unknown.insert(kernel_name(model_.operator_codes[op.code]));
        needs.push_back(known.value_or(KernelNeeds{}));
      }
    }
    if (find_metadata(model_, "COMPRESSION_METADATA") != nullptr) unknown.insert("compressed tensors");
    arena_.uncounted.assign(unknown.begin(), unknown.end());
  }

  void keep_records() {
    keep_structs(allocators_size);
    std::set<VariableName> resources;
    for (const Subgraph& graph : model_.subgraphs) {
      for (const Operator& op : graph.operators) {
        if (model_.type_of(op) == "VAR_HANDLE") resources.insert(variable_name(op));
      }
    }
    if (!resources.empty()) {
      keep(arena_.variables, resource_table_size.with(pointer_), buffer_alignment);
      keep(arena_.variables, std::ssize(resources) * resource_size.with(pointer_), buffer_alignment);
    }
    keep_structs(options_allocator_size);
    keep_structs(subgraph_size, std::ssize(model_.subgraphs));
    for (const Subgraph& graph : model_.subgraphs) {
      keep_structs(eval_tensor_size, std::ssize(graph.tensors));
      keep_structs(node_size, std::ssize(graph.operators));
    }
  }

  // The interpreter parses all options, runs every Init, and then every Prepare.
  void start_kernels() {
    for (const std::vector<KernelNeeds>& needs : needs_) {
      for (const KernelNeeds& kernel : needs) keep(arena_.kernels, kernel.options, kernel.options_alignment);
    }
    for (const std::vector<KernelNeeds>& needs : needs_) {
      for (const KernelNeeds& kernel : needs) {
        if (kernel.data > 0) keep(arena_.kernels, kernel.data, buffer_alignment);
      }
    }
    for (std::size_t subgraph = 0; subgraph < needs_.size(); ++subgraph)
      prepare(model_.subgraphs[subgraph], needs_[subgraph]);
  }

  void prepare(const Subgraph& graph, const std::vector<KernelNeeds>& needs) {
    std::map<int, VariableName> handles;
    for (std::size_t index = 0; index < needs.size(); ++index) {
      const Operator& op = graph.operators[index];
      if (model_.type_of(op) == "VAR_HANDLE" && !op.outputs.empty()) handles[op.outputs[0]] = variable_name(op);
      if (model_.type_of(op) == "ASSIGN_VARIABLE" && op.inputs.size() == 2 && op.inputs[1] >= 0) {
        // The first assignment gives a variable its memory. A handle from a caller may be that of a new one.
        const auto handle = handles.find(op.inputs[0]);
        if (handle == handles.end() || assigned_.insert(handle->second).second) {
          keep(arena_.variables, tensor_bytes(graph.tensors[op.inputs[1]]), buffer_alignment);
        }
      }
      for (const Index bytes : needs[index].kept) keep(arena_.kernels, bytes, buffer_alignment);
      Index head = request_bytes();
      for (const Tensor* tensor : needs[index].opened) head += opened_bytes(*tensor);
      use_head(head);
      scratch_requests_ += std::ssize(needs[index].scratch);
    }
  }

  void plan_head() {
    keep(arena_.interpreter, scratch_requests_ * pointer_, pointer_);
    const GreedyPlan plan = plan_greedily(model_, needs_);
    for (const Tensor* variable : plan.variables) keep(arena_.variables, tensor_bytes(*variable), buffer_alignment);

    Index lifetimes = scratch_requests_;
    for (const Subgraph& graph : model_.subgraphs) lifetimes += std::ssize(graph.tensors);
    const Index records =
        request_bytes() + std::ssize(model_.subgraphs) * pointer_ + lifetimes * lifetime_size.with(pointer_);
    keep(arena_.interpreter, 0, buffer_alignment);
    use_head(aligned(records, buffer_alignment) + plan.buffers * planner_bytes_per_buffer);
    arena_.tensors = plan.bytes;
  }

  void keep_ports(const std::vector<int>& ports) {
    keep(arena_.interpreter, std::ssize(ports) * pointer_, buffer_alignment);
    for (const int port : ports) {
      if (port >= 0) keep(arena_.interpreter, opened_bytes(model_.subgraphs[0].tensors[port]), pointer_);
    }
  }

  const Model& model_;
  Index pointer_;
  ModelNeeds needs_;
  MicroArena arena_;
  std::set<VariableName> assigned_;
  Index scratch_requests_ = 0;
  Index tail_ = 0;
  Index peak_ = 0;
};

}  // namespace micro

MicroArena plan_micro_arena(const Model& model, int pointer_bytes) { return micro::Replay(model, pointer_bytes).run(); }

std::vector<Diagnostic> check_micro_arena(const MicroArena& arena, std::optional<Index> budget) {
  std::vector<Diagnostic> found;
  if (!arena.uncounted.empty()) {
    found.push_back({Code::RuntimeOperator,
                     fmt::format("tflite-micro's arena may need more than {} bytes: that leaves out the kernels for {}",
                                 arena.bytes(), fmt::join(arena.uncounted, ", ")),
                     {},
                     Severity::Warning});
  }
  if (budget && arena.bytes() > *budget) {
    found.push_back({Code::OverBudget,
                     compose("tflite-micro needs an arena of {} bytes, {} of them for tensors and scratch, which is {} "
                             "more than the @memory_budget of {}",
                             arena.bytes(), arena.tensors, arena.bytes() - *budget, *budget)});
  }
  return found;
}

}  // namespace circlet
