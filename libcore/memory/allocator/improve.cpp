// Runs many short searches, since one early mistake can cost a depth-first search more than starting again. They take
// turns at the lowest capacity not yet ruled out and at one a little below the best so far, so that stopping at any
// time leaves a good allocation.
#include <array>
#include <bit>
#include <numeric>
#include <random>

#include "base/stopwatch.h"
#include "memory/allocator/allocator.h"
#include "memory/allocator/packing_search.h"

namespace circlet {
namespace {

constexpr std::int64_t default_work = 24'000'000;
constexpr std::int64_t dead_ends_in_shortest_run = 100;
constexpr std::int64_t work_between_checks = 100'000;

class Budget {
 public:
  explicit Budget(const SearchEffort& effort) : seconds_(effort.seconds) {}

  void spend(std::int64_t work) { work_ += work; }

  bool is_spent() const {
    if (!seconds_) return work_ >= default_work;
    return stopwatch_.seconds() >= *seconds_;
  }

  bool rules_out(std::int64_t work) const { return !seconds_ && work > default_work; }

 private:
  std::optional<double> seconds_;
  Stopwatch stopwatch_;
  std::int64_t work_ = 0;
};

// Luby's sequence, 1 1 2 1 1 2 4 1 ..., from run 1: within a logarithmic factor of the best lengths for restarts.
std::int64_t run_length(std::uint64_t run) {
  while (!std::has_single_bit(run + 1)) run -= std::bit_floor(run) - 1;
  return static_cast<std::int64_t>((run + 1) / 2);
}

// A block's priority, from its number of sections and its size. The fractions break ties.
double longest_priority(double length, double bytes) { return length - 1 / (1 + bytes); }
double largest_area_priority(double length, double bytes) { return length * bytes; }
double largest_priority(double length, double bytes) { return bytes - 1 / (1 + length); }
constexpr std::array orders{longest_priority, largest_area_priority, largest_priority};

class Restarts {
 public:
  Restarts(const SectionedProblem& sections, const SearchEffort& effort)
      : sections_(sections), budget_(effort), priorities_(sections.blocks.size()), trouble_(sections.count) {}

  // One descent visits every section for every block.
  bool can_go_on() const {
    return !budget_.is_spent() && !budget_.rules_out(sections_.count * std::ssize(sections_.blocks));
  }

  // The orders take turns: once as they are, and from then on with noise. Old trouble fades.
  void begin_round() {
    const auto order = orders[round_ % orders.size()];
    const double noise = round_ < orders.size() ? 0 : 1;
    ++round_;
    for (std::size_t b = 0; b < priorities_.size(); ++b) {
      const double chance = static_cast<double>(random_()) / std::mt19937::max();
      priorities_[b] = order(sections_.blocks[b].range.size(), static_cast<double>(sections_.blocks[b].bytes)) *
                       (1 + noise * chance);
    }
    for (double& trouble : trouble_) trouble *= 0.9;
  }

  PackingSearch::State run(std::int64_t capacity, Offsets& offsets) {
    PackingSearch search(sections_, capacity, priorities_, trouble_);
    const std::int64_t most_dead_ends = dead_ends_in_shortest_run * run_length(round_);
    auto state = PackingSearch::State::Searching;
    const auto goes_on = [&] {
      return state == PackingSearch::State::Searching && search.dead_ends() < most_dead_ends;
    };
    for (std::int64_t counted = 0; goes_on() && !budget_.is_spent(); counted = search.work()) {
      while (goes_on() && search.work() < counted + work_between_checks) state = search.step();
      budget_.spend(search.work() - counted);
    }
    if (state == PackingSearch::State::Packed) offsets = search.offsets();
    return state;
  }

 private:
  const SectionedProblem& sections_;
  Budget budget_;
  std::vector<double> priorities_, trouble_;
  std::mt19937 random_;
  std::size_t round_ = 0;
};

void adopt(const SectionedProblem& sections, const Offsets& offsets, Allocation& allocation) {
  std::ranges::fill(allocation.offsets, 0);
  std::int64_t base = 0;
  for (const Block& block : sections.lifelong) {
    allocation.offsets[block.interval] = base;
    base += block.bytes;
  }
  allocation.bytes = base;
  for (std::size_t b = 0; b < offsets.size(); ++b) {
    allocation.offsets[sections.blocks[b].interval] = base + offsets[b];
    allocation.bytes = std::max(allocation.bytes, base + offsets[b] + sections.blocks[b].bytes);
  }
}

}  // namespace

Allocation improve(std::span<const Interval> intervals, Allocation start, std::int64_t alignment,
                   const SearchEffort& effort) {
  Allocation best = std::move(start);
  if (best.bytes <= best.lower_bound) return best;
  const SectionedProblem sections = cut_into_sections(intervals, alignment);
  std::int64_t base = 0, unit = 0;  // every height worth trying is the base and a multiple of the unit
  for (const Block& block : sections.lifelong) base += block.bytes;
  for (const Block& block : sections.blocks) unit = std::gcd(unit, block.bytes);
  unit = std::max(unit, alignment);

  Restarts restarts(sections, effort);
  std::int64_t least = best.lower_bound;
  const auto attempt = [&](std::int64_t bytes) {
    Offsets offsets;
    const auto state = restarts.run(bytes - base, offsets);
    if (state == PackingSearch::State::Packed) adopt(sections, offsets, best);
    if (state == PackingSearch::State::Impossible) least = bytes + unit;
    return state != PackingSearch::State::Searching;
  };
  for (int halvings = 1; least < best.bytes && restarts.can_go_on();) {
    restarts.begin_round();
    attempt(least);
    if (least >= best.bytes) break;
    const std::int64_t units = (best.bytes - least - 1) / unit;
    if (!attempt(least + (units - (units >> halvings)) * unit)) halvings = halvings % 5 + 1;
  }
  return best;
}

}  // namespace circlet
