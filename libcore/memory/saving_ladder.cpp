#include "memory/saving_ladder.h"

#include <algorithm>
#include <functional>

#include "memory/cost_model.h"
#include "memory/planner.h"
#include "passes/mask_gates.h"
#include "passes/recompute.h"
#include "passes/reschedule.h"
#include "passes/save_codes.h"
#include "passes/segments.h"

namespace circlet {
namespace {

// Each trial rebuilds the program, so a long one tries its activations in groups.
constexpr Index most_nodes_tried = 50'000;
constexpr Index least_trials = 8;
constexpr Index most_segments = 64;

// Where a step is one call, the gradients are never all there at once, and must not hide what a rung saves.
Index bytes_of_rung(Program program, const Strategy& frugal, const PlanTarget& target) {
  if (target.state_header_bytes && frugal.allows_early_updates()) update_early(program);
  return least_bytes(program, frugal, target);
}

// Some activations, and what the program takes if it recomputes them.
struct Dropping {
  std::vector<NodeId> dropped;
  Index bytes = 0;
  double seconds = 0;
};
using TryDropping = std::function<Dropping(std::vector<NodeId>)>;

// Greedy, by the bytes that an activation frees for the time that it takes. One that leaves the peak as it is stays
// dropped, since two peaks of equal height fall only together.
std::vector<Dropping> drop_cheapest(const Program& program, std::vector<NodeId> saved, int trials, Index bytes,
                                    const TryDropping& attempt) {
  std::ranges::stable_sort(saved, std::greater(), [&](NodeId id) {
    return static_cast<double>(program.graph[id].count()) / estimate_node_seconds(program.graph[id]);
  });
  std::vector<Dropping> droppings;
  for (int trial = 0; trial < trials; ++trial) {
    const auto [begin, end] = kernels::Part{trial, trials}.of(std::ssize(saved));
    std::vector<NodeId> dropped = droppings.empty() ? std::vector<NodeId>() : droppings.back().dropped;
    dropped.insert(dropped.end(), saved.begin() + begin, saved.begin() + end);
    Dropping dropping = attempt(std::move(dropped));
    if (dropping.bytes > bytes) continue;
    bytes = dropping.bytes;
    droppings.push_back(std::move(dropping));
  }
  return droppings;
}

// Finds the number of segments that takes the least memory, and then drops more and more of them.
std::vector<Dropping> drop_segments(const Program& program, const TryDropping& attempt) {
  using Segments = std::vector<std::vector<NodeId>>;
  const auto drop_first = [&](const Segments& segments, Index count) {
    std::vector<NodeId> dropped;
    for (const auto& segment : std::span(segments).first(count))
      dropped.insert(dropped.end(), segment.begin(), segment.end());
    return attempt(std::move(dropped));
  };
  Segments best;
  std::vector<Dropping> droppings;
  for (Index count = 4; count <= most_segments; count *= 2) {
    Segments segments = activations_by_segment(program, count);
    Dropping dropping = drop_first(segments, std::ssize(segments));
    if (!droppings.empty() && dropping.bytes >= droppings[0].bytes) continue;
    droppings = {std::move(dropping)};
    best = std::move(segments);
  }
  const Index steps = std::min(least_trials, std::ssize(best));
  for (Index step = 1; step < steps; ++step) droppings.push_back(drop_first(best, std::ssize(best) * step / steps));
  return droppings;
}

}  // namespace

SavingLadder::SavingLadder(const Program& program, const Strategy& frugal, const PlanTarget& target)
    : original_(program) {
  Index bytes = bytes_of_rung(program, frugal, target);
  const auto keep_if_smaller = [&](Rung rung, Program built) {
    const Index smaller = bytes_of_rung(with_codes(std::move(built), rung), frugal, target);
    if (smaller < bytes) rungs_.push_back(rung);
    bytes = std::min(bytes, smaller);
  };
  keep_if_smaller({.saves_codes = true}, program);
  Rung rung = rungs_.back();
  rung.repacks_late = true;
  keep_if_smaller(rung, build(rung));
  rung = rungs_.back();
  Program masked = build(rung);
  rung.masks = mask_gates(masked);
  keep_if_smaller(rung, std::move(masked));
  add_recomputation(frugal, target, bytes);
}

void SavingLadder::add_recomputation(const Strategy& frugal, const PlanTarget& target, Index bytes) {
  Rung rung = rungs_.back();
  const Program base = build(rung);
  const TryDropping attempt = [&](std::vector<NodeId> dropped) {
    Program program = base;
    recompute(program, dropped);
    program = with_codes(std::move(program), rung);
    const double seconds = estimate_step_seconds(program, frugal, target);
    return Dropping{std::move(dropped), bytes_of_rung(std::move(program), frugal, target), seconds};
  };
  std::vector<NodeId> saved = saved_activations(base);
  const Index trials = std::min(std::ssize(saved), std::max(most_nodes_tried / base.size(), least_trials));
  const bool tries_groups = trials < std::ssize(saved);
  std::vector<Dropping> droppings = drop_cheapest(base, std::move(saved), static_cast<int>(trials), bytes, attempt);
  // A group may hold the very activations from which the others would be computed.
  if (tries_groups) {
    std::ranges::move(drop_segments(base, attempt), std::back_inserter(droppings));
    std::ranges::stable_sort(droppings, {}, &Dropping::seconds);
  }
  for (Dropping& dropping : droppings) {
    if (dropping.bytes >= bytes) continue;
    bytes = dropping.bytes;
    rung.recomputed = std::move(dropping.dropped);
    rungs_.push_back(rung);
  }
}

Program SavingLadder::build(const Rung& rung) const {
  Program program = original_;
  if (rung.repacks_late) repack_late(program);
  if (rung.masks > 0) mask_gates(program);
  if (!rung.recomputed.empty()) recompute(program, rung.recomputed);
  return program;
}

Program SavingLadder::with_codes(Program program, Rung& rung) {
  if (rung.saves_codes) rung.coded = save_codes(program);
  return program;
}

const Program& SavingLadder::program(int rung, const Strategy& strategy) {
  const auto [found, is_new] = built_.try_emplace({rung, strategy.allows_early_updates()});
  if (is_new) {
    found->second = with_codes(build(rungs_[rung]), rungs_[rung]);
    if (strategy.allows_early_updates()) update_early(found->second);
  }
  return found->second;
}

std::vector<std::string> SavingLadder::describe(int rung) const {
  const auto& [saves_codes, repacks_late, masks, recomputed, coded] = rungs_[rung];
  const auto activations = [](std::size_t count) {
    return fmt::format("{} activation{}", count, count == 1 ? "" : "s");
  };
  std::vector<std::string> phrases;
  if (coded > 0) phrases.push_back(activations(coded) + " saved as 8-bit codes");
  if (repacks_late) phrases.emplace_back("filters transposed for each micro-batch instead of kept");
  if (masks > 0) phrases.push_back("bit masks in place of " + activations(masks));
  if (!recomputed.empty()) phrases.push_back(activations(recomputed.size()) + " recomputed instead of saved");
  return phrases;
}

}  // namespace circlet
