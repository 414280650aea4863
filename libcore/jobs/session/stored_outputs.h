// A model's outputs for every sample of its data, kept so that another model can learn them.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "io/byte_source.h"
#include "jobs/session/session.h"

namespace circlet {

// They lie in a temporary file unless they are few, so memory does not grow with the data.
class StoredOutputs {
 public:
  // Runs the model once, within the settings' budget, and keeps what `prepared.forward.outputs` name: the caller may
  // have put other nodes there, such as logits. The processes of the settings' cluster share the work, and each gets
  // all of it. `after_batch`, which may be null or throw, is told how many samples are done.
  StoredOutputs(Prepared prepared, const RunSettings& settings,
                const std::function<void(Index done)>& after_batch = {});
  // Only for the first `size` positions of an order, which then are the samples' numbers.
  StoredOutputs(Prepared prepared, const SampleOrder& order, Index size, const RunSettings& settings,
                const std::function<void(Index done)>& after_batch);

  // A sample's share of an output. Safe from several threads at once, and allocates nothing.
  void read(int output, Index sample, std::span<float> out) const;

 private:
  void store(Prepared prepared, const SampleOrder& order, Index size, const RunSettings& settings,
             const std::function<void(Index done)>& after_batch);

  std::vector<Index> starts_{0};  // of each output in a sample's floats, and then their count
  std::shared_ptr<const ByteSource> floats_;
};

}  // namespace circlet
