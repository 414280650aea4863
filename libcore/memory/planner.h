// From a program and a strategy to addresses.
#pragma once

#include <array>

#include "memory/lifetimes.h"
#include "memory/plan.h"
#include "model/model.h"

namespace circlet {

// Where every buffer of a program lies: in the shared arena, or in each worker's own.
struct Layout {
  Strategy strategy;
  Lifetimes lifetimes;
  std::vector<Index> offsets;        // by buffer, within its arena
  std::array<Allocation, 2> arenas;  // shared, then a worker's; their offsets have moved to the above

  // With a single worker there is one arena, so that all classes share space.
  int arena_of(const Lifetime& buffer) const { return buffer.per_worker && strategy.workers() > 1 ? 1 : 0; }
  Index total_bytes() const { return arenas[0].bytes + strategy.workers() * arenas[1].bytes; }
};

// The result has passed the independent checker.
Layout lay_out(const Program& program, const Strategy& strategy, const PlanTarget& target);

// The sum of the arenas' lower bounds, which costs far less than a layout.
Index least_bytes(const Program& program, const Strategy& strategy, const PlanTarget& target);

// The same layout with names, for people and scripts.
Plan describe_plan(const Model& model, const Program& program, const Layout& layout);

}  // namespace circlet
