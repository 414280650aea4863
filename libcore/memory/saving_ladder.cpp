#include "memory/saving_ladder.h"

#include <algorithm>

#include "memory/cost_model.h"
#include "memory/planner.h"
#include "passes/mask_gates.h"
#include "passes/recompute.h"
#include "passes/reschedule.h"
#include "passes/save_codes.h"

namespace circlet {
namespace {

// Each trial rebuilds the program, so a long one tries its activations in groups.
constexpr Index most_nodes_tried = 50'000;
constexpr Index least_trials = 8;

// Where a step is one call, the gradients are never all there at once, and must not hide what a rung saves.
Index bytes_of_rung(Program program, const Strategy& frugal, const PlanTarget& target) {
  if (target.state_header_bytes && frugal.allows_early_updates()) update_early(program);
  return least_bytes(program, frugal, target);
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

// Greedy, by the bytes that an activation frees for the time that it takes. One that leaves the peak as it is stays
// dropped, since two peaks of equal height fall only together.
void SavingLadder::add_recomputation(const Strategy& frugal, const PlanTarget& target, Index bytes) {
  Rung rung = rungs_.back();
  const Program base = build(rung);
  std::vector<NodeId> candidates = saved_activations(base);
  std::ranges::stable_sort(candidates, std::greater(), [&](NodeId id) {
    return static_cast<double>(base.graph[id].count()) / estimate_node_seconds(base.graph[id]);
  });
  const int trials =
      static_cast<int>(std::min(std::ssize(candidates), std::max(most_nodes_tried / base.size(), least_trials)));
  for (int trial = 0; trial < trials; ++trial) {
    const auto [begin, end] = kernels::Part{trial, trials}.of(std::ssize(candidates));
    dropped_.insert(dropped_.end(), candidates.begin() + begin, candidates.begin() + end);
    Program program = base;
    recompute(program, dropped_);
    const Index now = bytes_of_rung(with_codes(std::move(program), rung), frugal, target);
    if (now <= bytes) rung.recomputed = dropped_.size();
    if (now < bytes) rungs_.push_back(rung);
    dropped_.resize(rung.recomputed);
    bytes = std::min(bytes, now);
  }
}

Program SavingLadder::build(const Rung& rung) const {
  Program program = original_;
  if (rung.repacks_late) repack_late(program);
  if (rung.masks > 0) mask_gates(program);
  if (rung.recomputed > 0) recompute(program, std::span(dropped_).first(rung.recomputed));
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
  const auto [saves_codes, repacks_late, masks, recomputed, coded] = rungs_[rung];
  const auto activations = [](std::size_t count) {
    return fmt::format("{} activation{}", count, count == 1 ? "" : "s");
  };
  std::vector<std::string> phrases;
  if (coded > 0) phrases.push_back(activations(coded) + " saved as 8-bit codes");
  if (repacks_late) phrases.emplace_back("filters transposed for each micro-batch instead of kept");
  if (masks > 0) phrases.push_back("bit masks in place of " + activations(masks));
  if (recomputed > 0) phrases.push_back(activations(recomputed) + " recomputed instead of saved");
  return phrases;
}

}  // namespace circlet
