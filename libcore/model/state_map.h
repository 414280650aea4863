// Where a model keeps state between calls, and which operators read and assign it.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "model/model.h"

namespace circlet {

// A VAR_HANDLE's container and shared name, which together name a resource variable in every subgraph.
using VariableName = std::pair<std::string, std::string>;
VariableName variable_name(const Operator& handle);

// Gives each variable tensor and each resource variable a number. Resource variables share one where a subgraph is
// handed either, so what is said of a number may hold for only some of them. The model's structure has been checked.
class StateMap {
 public:
  static constexpr int none = -1;

  // A READ_VARIABLE or an ASSIGN_VARIABLE, and the tensor that it gives or takes.
  struct Access {
    int subgraph = 0;
    int op = 0;
    int tensor = 0;
    bool assigns = false;
  };

  // What running something may do, in the subgraphs that it calls too.
  struct Effects {
    std::set<int> reads, assigns;
    std::set<int> initializes;  // assigns under a CALL_ONCE
  };

  explicit StateMap(const Model& model);

  bool empty() const { return variables_.empty(); }
  // Of a variable tensor or a handle.
  int variable_of(int subgraph, int tensor) const;
  // By resource variable.
  const std::map<int, std::vector<Access>>& accesses() const { return accesses_; }

  Effects effects_of(int subgraph, const Operator& op) const;
  const Effects& effects_of(int subgraph) const { return by_subgraph_[subgraph]; }
  // Whether calls of the entry subgraph may change the variable.
  bool changes(int entry, int variable) const { return effects_of(entry).assigns.contains(variable); }
  // The only assignment that initializes a variable which those calls leave alone, as they do weights.
  std::optional<Access> fixed_value(int entry, int variable) const;

 private:
  void number_variables();
  void gather_effects(int subgraph, int depth, std::vector<bool>& seen);

  const Model& model_;
  std::map<std::pair<int, int>, int> variables_;  // by subgraph and tensor
  std::map<int, std::vector<Access>> accesses_;
  std::vector<Effects> by_subgraph_;
  std::set<Index> initializers_;  // the subgraphs that a CALL_ONCE runs
};

// Whose reads make an assignment matter.
enum class StateReaders {
  ThisCall,    // later operators of the subgraph
  LaterCalls,  // any of its operators, since it runs again
  Anyone,      // as in a called subgraph
};

// For each operator of a subgraph, whether one of these tensors depends on it, directly or through state.
std::vector<bool> operators_to_run(const Model& model, const StateMap& state, int subgraph,
                                   std::span<const int> outputs, StateReaders readers);

}  // namespace circlet
