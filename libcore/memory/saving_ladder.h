// The ways to trade time for memory, in the order in which they are tried.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "graph/backend.h"
#include "memory/strategy.h"
#include "passes/program.h"

namespace circlet {

// Forms of one program, each smaller and slower than the one before: as it is; with activations saved as
// codes; with filters repacked late; with bit masks; and then with more and more activations recomputed. The rungs do
// not depend on any budget.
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
    bool saves_codes = false;
    bool repacks_late = false;
    int masks = 0;
    std::vector<NodeId> recomputed;
    int coded = 0;
  };

  // But for the codes, which come last, since they are for whatever the other savings leave saved.
  Program build(const Rung& rung) const;
  // Finishes such a program with codes, if the rung has any, and notes how many it has now.
  static Program with_codes(Program program, Rung& rung);
  void add_recomputation(const Strategy& frugal, const PlanTarget& target, Index bytes);

  const Program& original_;
  std::vector<Rung> rungs_{1};
  std::map<std::pair<int, bool>, Program> built_;
};

}  // namespace circlet
