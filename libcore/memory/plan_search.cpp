// Each strategy is paired with the first rung of the saving ladder whose lower bound fits. The pairs are then laid out
// for real, fastest first, until one fits.
#include "memory/plan_search.h"

#include <algorithm>
#include <limits>
#include <ranges>

#include "graph/primitive.h"
#include "memory/cost_model.h"
#include "memory/frozen_front.h"
#include "memory/over_budget.h"
#include "memory/saving_ladder.h"
#include "passes/fuse_bands.h"
#include "passes/reschedule.h"
#include "primitives/state.h"

namespace circlet {
namespace {

// More memory has to buy at least this much time. Without a backward pass no activation is saved, so a larger
// micro-batch costs little.
constexpr double worthwhile_gain = 0.95;
constexpr double worthwhile_forward_gain = 0.995;
// Each may search for offsets.
constexpr int most_layouts = 4;

Index divide_up(Index a, Index b) { return (a - 1) / b + 1; }

// Rising, and each as even a division of a worker's share as its number of passes allows.
std::vector<int> micro_batches(Index share, Index most) {
  std::vector<int> sizes;
  for (Index size = 1; size < std::min(share, most); size *= 2) {
    sizes.push_back(static_cast<int>(divide_up(share, divide_up(share, size))));
  }
  sizes.push_back(static_cast<int>(std::min(share, most)));
  return sizes;
}

void add_strategies(const PlanRequest& request, int threads, Index scratch_goal, std::vector<Strategy>& strategies) {
  for (const bool shares : {true, false}) {
    Strategy strategy{request.runs_per_batch, threads, 1, shares, scratch_goal, request.processes};
    if (shares ? threads == 1 : threads > 1 && request.runs_per_batch < threads) continue;
    if (request.in_order && strategy.workers() > 1) continue;
    const Index share = divide_up(request.runs_per_batch, strategy.workers());
    for (const int size : micro_batches(share, request.micro_batch.value_or(std::numeric_limits<int>::max()))) {
      strategy.micro_batch = size;
      strategies.push_back(strategy);
    }
  }
}

Strategy fastest_strategy(const Program& program, const PlanRequest& request, const PlanTarget& target) {
  std::vector<Strategy> strategies;
  // A single run may be too little work to share.
  if (request.in_order) add_strategies(request, 1, target.scratch_goals.front(), strategies);
  add_strategies(request, request.threads, target.scratch_goals.front(), strategies);
  const double gain = program.backward_begin < program.finish_begin ? worthwhile_gain : worthwhile_forward_gain;
  Strategy best;
  double best_seconds = std::numeric_limits<double>::infinity();
  for (const Strategy& strategy : strategies) {
    const Index share = divide_up(request.runs_per_batch, strategy.workers());
    if (request.micro_batch && strategy.micro_batch != std::min<Index>(*request.micro_batch, share)) continue;
    const double seconds = estimate_step_seconds(program, strategy, target);
    if (seconds >= best_seconds * gain) continue;
    best = strategy;
    best_seconds = seconds;
  }
  return best;
}

std::vector<std::string> describe_savings(const Strategy& chosen, const Strategy& fastest) {
  std::vector<std::string> phrases;
  if (chosen.threads < fastest.threads) {
    phrases.push_back(fmt::format("{} of {} threads", chosen.threads, fastest.threads));
  }
  if (chosen.share_operators && !fastest.share_operators) {
    phrases.emplace_back("threads share each operator instead of keeping their own gradients");
  }
  if (chosen.micro_batch != fastest.micro_batch) {
    phrases.push_back(fmt::format("a micro-batch of {} instead of {}", chosen.micro_batch, fastest.micro_batch));
  }
  if (chosen.scratch_goal < fastest.scratch_goal) phrases.emplace_back("smaller scratch tiles");
  return phrases;
}

class BudgetSearch {
 public:
  BudgetSearch(const Program& program, const PlanRequest& request, const PlanTarget& target, const Strategy& fastest)
      : target_(target),
        budget_(*request.budget),
        fastest_(fastest),
        fastest_seconds_(estimate_step_seconds(program, fastest, target)),
        ladder_(program, {request.runs_per_batch, 1, 1, false, target.scratch_goals.back(), request.processes},
                target) {
    for (int threads = request.threads; threads > 0; threads /= 2) {
      for (const Index goal : target.scratch_goals) add_strategies(request, threads, goal, strategies_);
    }
  }

  Compiled run() {
    Candidate least;
    Index least_bound = std::numeric_limits<Index>::max();
    std::vector<Candidate> fitting;
    const int top = ladder_.rungs() - 1;
    for (const Strategy& strategy : strategies_) {
      const Index bound = bound_of(strategy, top);
      if (bound <= budget_) fitting.push_back(candidate(strategy, first_fitting_rung(strategy)));
      if (bound < least_bound) least = candidate(strategy, top);
      least_bound = std::min(least_bound, bound);
    }
    for (int attempt = 0; attempt < most_layouts && !fitting.empty(); ++attempt) {
      const auto next = std::ranges::min_element(fitting, {}, &Candidate::seconds);
      Compiled compiled = lay_out_candidate(*next);
      if (compiled.layout.total_bytes() <= budget_) return compiled;
      if (next->rung < top) {
        *next = candidate(next->strategy, next->rung + 1);
      } else {
        fitting.erase(next);
      }
    }
    // This one does not depend on the budget, so a budget of its size is sure to be met.
    Compiled compiled = lay_out_candidate(least);
    if (compiled.layout.total_bytes() > budget_) throw over_budget(compiled.layout, budget_);
    return compiled;
  }

 private:
  struct Candidate {
    Strategy strategy;
    int rung = 0;
    double seconds = 0;
  };

  Candidate candidate(const Strategy& strategy, int rung) {
    return {strategy, rung, estimate_step_seconds(ladder_.program(rung, strategy), strategy, target_)};
  }

  Index bound_of(const Strategy& strategy, int rung) {
    return least_bytes(ladder_.program(rung, strategy), strategy, target_);
  }

  // The top rung is known to fit.
  int first_fitting_rung(const Strategy& strategy) {
    const auto lower_rungs = std::views::iota(0, ladder_.rungs() - 1);
    const auto is_too_large = [&](int rung) { return bound_of(strategy, rung) > budget_; };
    return static_cast<int>(std::ranges::partition_point(lower_rungs, is_too_large) - lower_rungs.begin());
  }

  Compiled lay_out_candidate(const Candidate& chosen) {
    const Program& program = ladder_.program(chosen.rung, chosen.strategy);
    std::vector<std::string> savings = describe_savings(chosen.strategy, fastest_);
    if (program.finish_begin == program.size() && !fastest_.allows_early_updates()) {
      savings.emplace_back("each weight updated as soon as its gradient exists");
    }
    std::ranges::move(ladder_.describe(chosen.rung), std::back_inserter(savings));
    return {program, lay_out(program, chosen.strategy, target_), budget_, savings,
            std::max(1.0, chosen.seconds / fastest_seconds_)};
  }

  const PlanTarget& target_;
  Index budget_;
  Strategy fastest_;
  double fastest_seconds_;
  SavingLadder ladder_;
  std::vector<Strategy> strategies_;
};

Compiled plan_as_given(const Program& program, const PlanRequest& request, const PlanTarget& target) {
  const Strategy fastest = fastest_strategy(program, request, target);
  Compiled compiled{program, {}, request.budget};
  if (fastest.allows_early_updates()) update_early(compiled.program);
  if (!request.budget || least_bytes(compiled.program, fastest, target) <= *request.budget) {
    compiled.layout = lay_out(compiled.program, fastest, target);
    if (!request.budget || compiled.layout.total_bytes() <= *request.budget) return compiled;
  }
  return BudgetSearch(program, request, target, fastest).run();
}

std::optional<Compiled> plan_with_cache(const Program& program, const PlanRequest& request,
                                        const PlanTarget& target) try {
  const auto cached = request.repeated_samples ? with_frozen_cache(program, *request.repeated_samples) : std::nullopt;
  return cached ? std::optional(plan_as_given(*cached, request, target)) : std::nullopt;
} catch (const OverBudget&) {
  return std::nullopt;
}

}  // namespace

Compiled plan_program(Program program, const PlanRequest& request, const PlanTarget& target) {
  if (target.banded_floats > 0) fuse_bands(program, target.banded_floats);
  if (std::ranges::any_of(program.order, [&](NodeId id) { return program.graph[id].as<prim::Carry>() != nullptr; })) {
    PlanRequest stream = request;
    stream.in_order = true;
    // Runs that each write a part of their own can share a micro-batch.
    if (std::ranges::none_of(program.order, [&](NodeId id) { return carries_part(program.graph[id]); }))
      stream.micro_batch = 1;
    return plan_as_given(program, stream, target);
  }
  std::optional<Compiled> cached = plan_with_cache(program, request, target);
  return cached ? std::move(*cached) : plan_as_given(program, request, target);
}

}  // namespace circlet
