// Looking at a model's inner tensors on some of its data.
#pragma once

#include "data/sample_order.h"
#include "jobs/session/prepare.h"

namespace circlet {

// So that a few samples come from all over data that is sorted by class.
inline SampleOrder watching_order(const Dataset& data) { return SampleOrder::shuffled(data.size(), 0, 0); }

// The sample's number in the data, and its share of the tensor.
using SampleVisitor = std::function<void(Index sample, std::span<const float> values)>;

// Runs the entry up to this tensor of real numbers, on the first `count` samples of that order. The visitor is called
// on this thread, in order.
void watch_tensor(const Model& model, Entry entry, int tensor, const std::shared_ptr<const Dataset>& data, Index count,
                  RunSettings settings, const SampleVisitor& visit);

}  // namespace circlet
