// The ways to trade time for memory, in the order in which they are tried.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "graph/backend.h"
#include "memory/strategy.h"
#include "passes/program.h"

namespace circlet {

// Forms of one program, each smaller and slower than the one before: as it is; with filters repacked late; with bit
// masks; and then with more and more activations recomputed. The rungs do not depend on any budget.
class SavingLadder {
 public:
  // `frugal` is the strategy under which the rungs are compared.
  SavingLadder(const Program& program, const Strategy& frugal, const PlanTarget& target);

  int rungs() const { return static_cast<int>(rungs_.size()); }
  // With early updates where the strategy allows them.
  const Program& program(int rung, const Strategy& strategy);
  // A phrase for each saving.
  std::vector<std::string> describe(int rung) const;

 private:
  struct Rung {
    bool repacks_late = false;
    int masks = 0;
    std::size_t recomputed = 0;  // the first so many of dropped_
  };

  Program build(const Rung& rung) const;
  void add_recomputation(const Strategy& frugal, const PlanTarget& target, Index bytes);

  const Program& original_;
  std::vector<Rung> rungs_{1};
  std::vector<NodeId> dropped_;
  std::map<std::pair<int, bool>, Program> built_;
};

}  // namespace circlet
