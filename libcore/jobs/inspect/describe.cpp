#include "jobs/inspect/describe.h"

#include <algorithm>
#include <limits>
#include <set>

#include "compile/check_operators.h"
#include "compile/lower.h"
#include "compile/runnable.h"
#include "memory/interpreter_plan.h"

namespace circlet {
namespace {

void add_saturating(Index& sum, Index term) { sum += std::min(term, std::numeric_limits<Index>::max() - sum); }

// Enough for recurrent layers of several hundred turns, and a fraction of a second's work.
constexpr Index unrolling_budget = 40'000;

// How often a called subgraph runs is known only by unrolling. Where that fails, each counts once.
void count_unrolled_macs(const Model& model, ModelCosts& costs) try {
  const Entry entry = choose_entry(model, {});
  require_runnable(model, entry);
  const Forward forward = lower_within(model, entry, unrolling_budget);
  for (auto& operators : costs.operators) std::ranges::fill(operators, Cost{});
  for (const LoweredOperator& op : forward.operators) {
    add_saturating(costs.operators[op.subgraph][op.op].macs, op.macs);
  }
} catch (const Error&) {
  costs.subgraphs_counted_once = true;
}

}  // namespace

ModelCosts count_costs(const Model& model) {
  ModelCosts costs;
  for (const std::vector<Index>& macs : check_operators(model).macs) {
    std::vector<Cost>& operators = costs.operators.emplace_back();
    for (const Index count : macs) operators.push_back({.macs = count});
  }
  if (model.subgraphs.size() > 1) count_unrolled_macs(model, costs);
  for (const auto& operators : costs.operators) {
    for (const Cost& cost : operators) add_saturating(costs.total.macs, cost.macs);
  }
  for (const ConstantUse& use : find_constant_uses(model, 0)) {
    if (!use.is_parameter) continue;
    const Index count = element_count(model.subgraphs[use.subgraph].tensors[use.tensor].shape);
    costs.operators[use.subgraph][use.op].parameters += count;
    costs.total.parameters += count;
  }
  for (int s = 0; s < std::ssize(model.subgraphs); ++s)
    costs.inference_bytes.push_back(interpreter_peak_bytes(model, s));
  return costs;
}

FileParts measure_file_parts(const Model& model) {
  FileParts parts{.zip = static_cast<Index>(model.appended_zip.size())};
  Index rest = static_cast<Index>(model.file_bytes) - parts.zip;
  std::set<const std::byte*> counted;  // tensors may share a buffer, and buffers their bytes
  const auto count = [&](const Bytes& data, Index& part) {
    if (data.empty() || !counted.insert(data.data()).second) return;
    const Index bytes = std::min<Index>(data.size(), rest);
    part += bytes;
    rest -= bytes;
  };
  for (const Subgraph& graph : model.subgraphs) {
    for (const Tensor& tensor : graph.tensors) count(model.data_of(tensor), parts.weights);
  }
  for (const Metadata& entry : model.metadata) count(model.buffers[entry.buffer].data, parts.metadata);
  for (const int buffer : model.metadata_buffers) count(model.buffers[buffer].data, parts.metadata);
  parts.graph = rest;
  return parts;
}

}  // namespace circlet
