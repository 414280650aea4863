#include "quantize/convert/integer_plan.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>

#include "quantize/convert/integer_params.h"
#include "quantize/convert/kernel_limits.h"

namespace circlet {
namespace {

using RuledOut = std::vector<std::optional<FloatReason>>;

bool fits_kernels(const CalibratedGraph& graph, const Operator& op, const std::vector<QuantParams>& qparams_list) {
  const auto qparams_of_tensor = [&](int tensor) { return qparams_list[tensor]; };
  if (qparams_list[op.outputs[0]].scale < least_result_scale(graph, op, qparams_of_tensor)) return false;
  if (!graph.is_real(op.inputs[0])) return true;
  const auto [least, most] = input_scales_taken(graph, op);
  const Shape& shape = graph.subgraph.tensors[op.inputs[0]].shape;
  const Index most_columns = graph.kernel_of(op)->most_columns;
  if (most_columns > 0 && !shape.empty() && shape.back() > most_columns) return false;
  return qparams_list[op.inputs[0]].scale >= least && qparams_list[op.inputs[0]].scale <= most;
}

IntegerPlan plan_within_limits(const CalibratedGraph& graph, RuledOut ruled_out) {
  while (true) {
    IntegerPlan plan{choose_integer_operators(graph, ruled_out)};
    plan.qparams_list = choose_tensor_qparams(graph, plan.choices);
    bool fits = true;
    for (std::size_t op = 0; op < ruled_out.size(); ++op) {
      if (!plan.choices[op].in_integers || fits_kernels(graph, graph.subgraph.operators[op], plan.qparams_list))
        continue;
      ruled_out[op] = FloatReason::KernelLimit;
      fits = false;
    }
    if (fits) return plan;
  }
}

// Finds the operators that do harm by halving: a run of them that is harmless as a whole is not looked into.
class HarmSearch {
 public:
  HarmSearch(const CalibratedGraph& graph, const IntegerPlan& whole, const PlanError& error_of, TrialError whole_error)
      : graph_(graph), error_of_(error_of) {
    for (int op = 0; op < std::ssize(whole.choices); ++op) {
      if (whole.choices[op].in_integers) candidates_.push_back(op);
    }
    errors_[{0, candidates_.size()}] = whole_error;
  }

  // Each trial runs the whole model. When they are used up, a run is judged as a whole.
  void rule_out(double bar, std::size_t trials, RuledOut& ruled_out) {
    const std::size_t most_known = errors_.size() + trials;
    for (std::deque<Run> pending{{0, candidates_.size()}}; !pending.empty(); pending.pop_front()) {
      const auto [first, end] = pending.front();
      const TrialError error = errors_.at({first, end});
      if (error.worst <= bar) continue;
      const Run front{first, (first + end) / 2}, back{front.second, end};
      if (end - first > 1 && (errors_.contains(front) || errors_.size() < most_known)) {
        for (const Run& half : {front, back}) {
          measure(half);
          pending.push_back(half);
        }
        continue;
      }
      if (error.harm <= bar * std::sqrt(static_cast<double>(end - first))) continue;  // errors add up as noise does
      for (std::size_t i = first; i < end; ++i) ruled_out[candidates_[i]] = FloatReason::LosesAccuracy;
    }
  }

 private:
  using Run = std::pair<std::size_t, std::size_t>;  // of the candidates

  // With only these in integers.
  void measure(Run run) {
    if (errors_.contains(run)) return;
    IntegerPlan plan{std::vector<OperatorChoice>(graph_.subgraph.operators.size())};
    for (std::size_t i = run.first; i < run.second; ++i) plan.choices[candidates_[i]].in_integers = true;
    plan.qparams_list = choose_tensor_qparams(graph_, plan.choices);
    errors_[run] = error_of_(plan);
  }

  const CalibratedGraph& graph_;
  const PlanError& error_of_;
  std::vector<int> candidates_;
  std::map<Run, TrialError> errors_;
};

}  // namespace

IntegerPlan plan_integers(const CalibratedGraph& graph, const std::vector<bool>& kept_float, const PlanError& error_of,
                          double tolerance) {
  // The small errors of many sound layers add up to this many tolerances.
  constexpr double together = 5;
  constexpr int most_rounds = 8;
  constexpr std::size_t first_trials = 128, later_trials = 48;
  RuledOut ruled_out(graph.subgraph.operators.size());
  for (std::size_t op = 0; op < kept_float.size(); ++op) {
    if (kept_float[op]) ruled_out[op] = FloatReason::Requested;
  }
  IntegerPlan plan = plan_within_limits(graph, ruled_out);
  if (!error_of || std::ranges::none_of(plan.choices, &OperatorChoice::in_integers)) return plan;
  IntegerPlan first_plan = plan;
  const TrialError first_error = error_of(plan);
  TrialError error = first_error;
  HarmSearch search(graph, plan, error_of, error);
  for (int round = 0; round < most_rounds; ++round) {
    const RuledOut before = ruled_out;
    search.rule_out(tolerance / (1 << round), round == 0 ? first_trials : later_trials, ruled_out);
    if (ruled_out != before) {
      plan = plan_within_limits(graph, ruled_out);
      error = error_of(plan);
    }
    if (std::max(error.harm, error.relative) <= together * tolerance) break;
  }
  // Rounding errors also cancel, so float operators have to earn their place.
  constexpr double gain = 0.8;
  if (error.harm <= gain * first_error.harm || error.worst <= gain * first_error.worst) return plan;
  return first_plan;
}

std::optional<IntegerPlan> with_ranges(IntegerPlan plan, CalibratedGraph graph,
                                       std::span<const kernels::Extremes> ranges) {
  for (int tensor = 0; tensor < std::ssize(ranges); ++tensor) {
    if (!ranges[tensor].empty()) graph.set_range(tensor, ranges[tensor]);
  }
  plan.qparams_list = choose_tensor_qparams(graph, plan.choices);
  for (std::size_t op = 0; op < plan.choices.size(); ++op) {
    if (plan.choices[op].in_integers && !fits_kernels(graph, graph.subgraph.operators[op], plan.qparams_list)) {
      return std::nullopt;
    }
  }
  return plan;
}

}  // namespace circlet
