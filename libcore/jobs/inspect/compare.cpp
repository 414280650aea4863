#include "jobs/inspect/compare.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include "edit/fold_preprocessing.h"
#include "jobs/inspect/model_aspects.h"
#include "ops/operator.h"
#include "quantize/scheme/real_values.h"
#include "quantize/simulate/normalize.h"
#include "select/parameters.h"

namespace circlet {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

// Walks both together, by position, since either may be sparse.
Distance distance_between(RealValues first, RealValues other) {
  const auto next_position = [](const RealValues& values) {
    return values.done() ? std::numeric_limits<Index>::max() : values.position();
  };
  const auto take = [&](RealValues& values, Index position) {
    if (next_position(values) != position) return 0.0;
    const double value = values.value();
    values.advance();
    return value;
  };
  Distance distance;
  double squares = 0, moved_squares = 0;
  while (!first.done() || !other.done()) {
    const Index position = std::min(next_position(first), next_position(other));
    const double from = take(first, position), to = take(other, position);
    if (std::isfinite(from)) squares += from * from;
    if (from == to || (std::isnan(from) && std::isnan(to))) continue;
    const double gap = std::isnan(to - from) ? infinity : std::fabs(to - from);
    ++distance.changed;
    distance.largest = std::max(distance.largest, gap);
    moved_squares += gap * gap;
  }
  if (distance.changed > 0) distance.relative_l2 = squares > 0 ? std::sqrt(moved_squares / squares) : infinity;
  return distance;
}

void add_differences(const std::string& place, const Aspects& first, const Aspects& other, Comparison& result) {
  for (const auto& [aspect, value] : first) {
    const auto found = other.find(aspect);
    if (found == other.end()) {
      result.structure.push_back({place, aspect, value, std::nullopt});
    } else if (found->second != value) {
      result.structure.push_back({place, aspect, value, found->second});
    }
  }
  for (const auto& [aspect, value] : other) {
    if (!first.contains(aspect)) result.structure.push_back({place, aspect, std::nullopt, value});
  }
}

// One model's subgraph.
struct Side {
  Side(const Model& whole, int subgraph)
      : model(whole), graph(whole.subgraphs[subgraph]), sources(stored_sources(whole, graph)) {
    for (int op = 0; op < std::ssize(graph.operators); ++op) {
      if (!decodes_constant(graph.operators[op], sources)) operators.push_back(op);
    }
  }

  std::string type_at(std::size_t i) const {
    const OperatorCode& code = model.operator_codes[graph.operators[operators[i]].code];
    return code.custom_code.empty() ? code.type : code.custom_code;
  }
  bool is_constant(int tensor) const {
    return tensor >= 0 && (graph.tensors[tensor].sparsity || !model.data_of(graph.tensors[tensor]).empty());
  }
  int stored(int tensor) const { return tensor < 0 ? tensor : sources[tensor]; }
  std::optional<std::string> operand_text(int tensor) const {
    if (tensor < 0) return std::nullopt;
    return fmt::format("{} {} ('{}')", is_constant(tensor) ? "constant" : "tensor", tensor, graph.tensors[tensor].name);
  }

  const Model& model;
  const Subgraph& graph;
  std::vector<int> sources;
  std::vector<int> operators;  // without those that only decode a constant
};

// The fewest operators to pass over on each side until two types agree. Looking only so far ahead keeps this linear.
std::pair<std::size_t, std::size_t> skips_to_match(const Side& first, std::size_t i, const Side& other, std::size_t j) {
  constexpr std::size_t reach = 16;
  const std::size_t left = first.operators.size() - i, other_left = other.operators.size() - j;
  for (std::size_t total = 0; total <= reach; ++total) {
    for (std::size_t skip = 0; skip <= total && skip < left; ++skip) {
      if (total - skip < other_left && first.type_at(i + skip) == other.type_at(j + total - skip)) {
        return {skip, total - skip};
      }
    }
  }
  return {std::min<std::size_t>(left, 1), std::min<std::size_t>(other_left, 1)};
}

class SubgraphComparison {
 public:
  SubgraphComparison(const Model& model, const Model& other, int subgraph, Comparison& result)
      : first_(model, subgraph), other_(other, subgraph), subgraph_(subgraph), result_(result) {}

  void run() {
    const std::string place = fmt::format("subgraph {}", subgraph_);
    add_differences(place, aspects_of(first_.graph), aspects_of(other_.graph), result_);
    pair_tensors(first_.graph.inputs, other_.graph.inputs);
    for (std::size_t i = 0, j = 0; i < first_.operators.size() || j < other_.operators.size();) {
      const auto [skipped, other_skipped] = skips_to_match(first_, i, other_, j);
      if (skipped + other_skipped == 0) compare_operators(first_.operators[i++], other_.operators[j++]);
      for (const std::size_t end = i + skipped; i < end; ++i) note_lone(first_, i, &Difference::value);
      for (const std::size_t end = j + other_skipped; j < end; ++j) note_lone(other_, j, &Difference::other_value);
    }
    compare_operands(place, -1, first_.graph.outputs, other_.graph.outputs);
  }

 private:
  void note_lone(const Side& side, std::size_t i, std::optional<std::string> Difference::* value) {
    Difference difference{operator_label(side.model, subgraph_, side.operators[i]), "operator"};
    difference.*value = side.type_at(i);
    result_.structure.push_back(std::move(difference));
  }

  void compare_operators(int op, int other_op) {
    const Operator &first = first_.graph.operators[op], &other = other_.graph.operators[other_op];
    const std::string place = operator_label(first_.model, subgraph_, op);
    add_differences(place, aspects_of(first_.model, first), aspects_of(other_.model, other), result_);
    compare_operands(place, op, first.inputs, other.inputs);
    pair_tensors(first.outputs, other.outputs);
  }

  // An operator's inputs or, without one, the subgraph's outputs.
  void compare_operands(const std::string& place, int op, const std::vector<int>& first,
                        const std::vector<int>& other) {
    for (int position = 0; position < std::min(std::ssize(first), std::ssize(other)); ++position) {
      const int a = first_.stored(first[position]), b = other_.stored(other[position]);
      if (first_.is_constant(a) && other_.is_constant(b)) {
        compare_constants({subgraph_, op, position, a, b});
      } else if (a >= 0 && b >= 0 && first_.graph.tensors[a].is_variable && other_.graph.tensors[b].is_variable) {
        pair_tensors({a}, {b});
      } else if (!paired_.contains({a, b})) {
        result_.structure.push_back({place, fmt::format("{} {}", op < 0 ? "output" : "input", position),
                                     first_.operand_text(a), other_.operand_text(b)});
      }
    }
  }

  void pair_tensors(const std::vector<int>& first, const std::vector<int>& other) {
    for (std::size_t i = 0; i < std::min(first.size(), other.size()); ++i) {
      if (!paired_.emplace(first[i], other[i]).second) continue;
      add_differences(tensor_label(first_.model, subgraph_, first[i]),
                      aspects_of(first_.model, first_.graph.tensors[first[i]]),
                      aspects_of(other_.model, other_.graph.tensors[other[i]]), result_);
    }
  }

  void compare_constants(WeightChange change) {
    pair_tensors({change.tensor}, {change.other_tensor});
    const Tensor &first = first_.graph.tensors[change.tensor], &other = other_.graph.tensors[change.other_tensor];
    if (first.shape != other.shape || !RealValues::can_read(first) || !RealValues::can_read(other)) return;
    const auto [known, is_new] = distances_.try_emplace({change.tensor, change.other_tensor});
    if (is_new)
      known->second = distance_between({first_.model, first_.graph, first}, {other_.model, other_.graph, other});
    change.distance = known->second;
    result_.weights.push_back(change);
  }

  Side first_, other_;
  int subgraph_;
  Comparison& result_;
  std::set<std::pair<int, int>> paired_{{-1, -1}};  // tensors that play the same part; -1 is an absent operand
  std::map<std::pair<int, int>, Distance> distances_;
};

}  // namespace

Index Comparison::moved_weights() const {
  return std::ranges::count_if(weights, [](const WeightChange& change) { return change.distance.changed > 0; });
}

Comparison compare_models(const Model& model, const Model& other) {
  Comparison result;
  const Model first = with_signed_weights(model), second = with_signed_weights(other);
  add_differences("model", aspects_of(model), aspects_of(other), result);
  for (int s = 0; s < std::min(std::ssize(model.subgraphs), std::ssize(other.subgraphs)); ++s) {
    SubgraphComparison(first, second, s, result).run();
  }
  return result;
}

std::vector<OperatorPair> match_operators(const Model& model, int subgraph, const Model& other, int other_subgraph) {
  Side first(model, subgraph), second(other, other_subgraph);
  for (Side* side : {&first, &second}) {
    std::erase_if(side->operators, [&](int index) {
      const Operator& op = side->graph.operators[index];
      return quantization_facts(side->model, op).changes_precision() || is_folded_preprocessing(side->graph, op);
    });
  }
  std::vector<OperatorPair> pairs;
  for (std::size_t i = 0, j = 0; i < first.operators.size() && j < second.operators.size();) {
    const auto [skipped, other_skipped] = skips_to_match(first, i, second, j);
    if (skipped + other_skipped == 0) pairs.push_back({first.operators[i++], second.operators[j++]});
    i += skipped;
    j += other_skipped;
  }
  return pairs;
}

}  // namespace circlet
