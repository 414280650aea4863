// What a teacher has said of each sample of a student's data.
#pragma once

#include <memory>
#include <string_view>

#include "jobs/session/stored_outputs.h"

namespace circlet {

// The part of an output's target that holds the teacher's scores.
inline constexpr std::string_view teacher_part = "teacher";

class TaughtScores {
 public:
  // `outputs` are of `all`, which has the samples of `data` in the same order, and may have others between them.
  TaughtScores(std::shared_ptr<const StoredOutputs> outputs, const Dataset& all, const Dataset& data);

  // As Batch::read_target(), for a batch of `data`.
  void read(int output, const DataBatch& batch, Index run, std::span<float> out) const;

 private:
  std::shared_ptr<const StoredOutputs> outputs_;
  std::shared_ptr<const ByteSource> places_;  // an Index a sample: its number in `all`
};

}  // namespace circlet
