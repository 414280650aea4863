#include "compile/stored_values.h"

#include <array>

#include "primitives/complex.h"
#include "primitives/constant.h"
#include "primitives/movement.h"
#include "primitives/rounding.h"
#include "quantize/scheme/block_scales.h"
#include "quantize/simulate/layer_biases.h"
#include "quantize/simulate/quantized_values.h"
#include "quantize/simulate/stored_constant.h"

namespace circlet {

StoredValues::StoredValues(const Model& model, std::span<const TensorRef> trained, const TrainedUnits& units,
                           Forward& forward)
    : model_(model),
      trained_(trained.begin(), trained.end()),
      last_weights_(find_last_weights(model, forward.scales.subgraph)),
      units_(units),
      forward_(forward) {}

Value StoredValues::of(TensorRef ref) {
  if (const auto found = values_.find(ref); found != values_.end()) return found->second;
  const Tensor& tensor = model_.subgraphs[ref.subgraph].tensors[ref.tensor];
  if (is_complex(tensor.type)) return stored_complex(forward_.graph, model_, tensor);
  if (model_.data_of(tensor).empty()) return zeros(forward_.graph, tensor.shape, element_of(tensor));
  Value value = named(stored_elements(forward_.graph, model_, model_.subgraphs[ref.subgraph], tensor), ref);
  if (const auto units = units_.find(ref); units != units_.end()) {
    value = with_trained_units(value, ref, units->second);
  } else if (trained_.contains(ref)) {
    value = parameter(value, ref, std::nullopt);
  }
  return values_[ref] = named(expand_stored(tensor, value), ref);
}

NodeId StoredValues::trained_part_of(NodeId id) const {
  const auto part = trained_parts_.find(id);
  return part == trained_parts_.end() ? id : part->second;
}

// Quantized weights train in float32, and are rounded ahead of each step. A bias is too fine to need that.
Value StoredValues::parameter(Value initial, TensorRef ref, const std::optional<UnitRange>& units) {
  const Subgraph& subgraph = model_.subgraphs[ref.subgraph];
  const Tensor tensor = with_block_scales(model_, subgraph, subgraph.tensors[ref.tensor]);
  if (!is_coarse(tensor)) return master_copy(initial, ref, units, false);
  // Frozen units keep their bytes, and so any scale that they share.
  const bool shares_scales = units && (qparams_of(tensor) || channel_axis(tensor) != units->axis);
  const bool follows = forward_.scales.frees_constant(ref) && !shares_scales;
  const ChannelQuantParams channels = channel_qparams(trained_part(tensor, units));
  // Ahead of the variable, which then takes the constant's storage.
  const Value stored_extremes = channel_extremes(initial, channels);
  // Float32 is too coarse to place a copy at the very edge of a 16-bit step.
  const bool keeps_to_middle = !last_weights_.contains(ref) || bits_per_element(tensor.type) > 8;
  // Sparse weights tell their zeros by the first values.
  if (!tensor.sparsity) initial = named(spread_within_steps(initial, channels, keeps_to_middle), ref);
  return named(rounded_weights(master_copy(initial, ref, units, follows), stored_extremes, channels, follows), ref);
}

Value StoredValues::master_copy(Value initial, TensorRef ref, const std::optional<UnitRange>& units,
                                bool scales_follow) {
  const Value master = named(variable(initial), ref);
  forward_.parameters.push_back({.tensor = ref, .variable = master.id, .units = units, .scales_follow = scales_follow});
  return master;
}

// A variable for the trained units, joined to the frozen rest. Layers read the two apart, so the join seldom runs.
Value StoredValues::with_trained_units(Value weights, TensorRef ref, const UnitRange& units) {
  const auto part = [&](Index first, Index count) { return named(slice(weights, units.axis, first, count), ref); };
  const Value trained = parameter(part(units.first, units.count), ref, units);
  const Value frozen = part(units.first == 0 ? units.count : 0, weights.shape()[units.axis] - units.count);
  const Value joined =
      concatenate(units.first == 0 ? std::array{trained, frozen} : std::array{frozen, trained}, units.axis);
  trained_parts_[joined.id] = trained.id;
  return joined;
}

Value StoredValues::named(Value value, TensorRef ref) const {
  forward_.graph[value.id].place.subgraph = ref.subgraph;
  forward_.graph[value.id].place.tensor = ref.tensor;
  return value;
}

}  // namespace circlet
