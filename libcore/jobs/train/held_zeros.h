// Keeping zero weights at zero. There is no mask: a weight that is exactly zero gets no gradient, so its moments stay
// zero too, and no optimizer moves it.
#pragma once

#include <set>
#include <span>
#include <vector>

#include "jobs/session/session.h"
#include "jobs/train/zero_count.h"

namespace circlet {

// The stored weights of the large layers that the entry runs. A front end's fixed matrices are not weights.
std::set<TensorRef> find_large_weights(const Workload& workload);

// The trained weights whose zeros stay: those of every layer under `holds_zeros`, and else the large ones that are
// pruned. Biases, and the operands of arithmetic, are never among them.
std::vector<Parameter> find_held_parameters(const Workload& workload, const ForwardNodes& forward,
                                            const Pruning& pruning);

// Ahead of clipping and the updates. `gradients` is by node.
void stop_gradients_at_zeros(Prepared& prepared, const Pruning& pruning, std::span<NodeId> gradients);

// What the model has for the elements that train, in the file's order.
std::vector<float> first_values(const Model& model, const Parameter& parameter);

// For a new session. Quantized weights start spread within their steps, which takes a zero code off zero.
void restore_stored_zeros(const Model& model, const Parameter& parameter, Session& session);

ZeroCount count_zero_weights(const Model& model, const std::set<TensorRef>& tensors);

}  // namespace circlet
