// The nodes of a model's constants while it is lowered: frozen ones as they are stored, and a variable for each that
// trains.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>

#include "compile/lower.h"

namespace circlet {

class StoredValues {
 public:
  // Adds to the nodes and the parameters of `forward`, whose scales are set.
  StoredValues(const Model& model, std::span<const TensorRef> trained, const TrainedUnits& units, Forward& forward);

  // A tensor that no operator writes: a constant, which is made once, or one without elements.
  Value of(TensorRef ref);
  // Of weights that train in part, that part; any other node as it is.
  NodeId trained_part_of(NodeId id) const;

 private:
  Value parameter(Value initial, TensorRef ref, const std::optional<UnitRange>& units);
  Value master_copy(Value initial, TensorRef ref, const std::optional<UnitRange>& units, bool scales_follow);
  Value with_trained_units(Value weights, TensorRef ref, const UnitRange& units);
  Value named(Value value, TensorRef ref) const;

  const Model& model_;
  std::set<TensorRef> trained_, last_weights_;
  const TrainedUnits& units_;
  Forward& forward_;
  std::map<TensorRef, Value> values_;
  std::map<NodeId, NodeId> trained_parts_;
};

}  // namespace circlet
