// Counts each class's hits and misses, as an evaluation goes through the samples.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "data/images/image_layout.h"
#include "jobs/infer/evaluate.h"
#include "jobs/session/prepare.h"

namespace circlet {

// Of an output with this shape for a sample. One that has no picture to go by has pixels if two of its axes ahead of
// the last are more than 1; then only its channels are known.
std::optional<ImageLayout> pixels_of(const Workload& workload, const Shape& sample);

class ClassTally {
 public:
  // For the output that gives the accuracy.
  ClassTally(const Workload& workload, const Losses& losses);

  // What the loss has for a sample. Safe from several threads at once.
  void add(Index sample, std::span<const float> scores, std::span<const float> targets);
  void move_into(Evaluation& evaluation) &&;

 private:
  enum class Answer : std::uint8_t { Ignored, No, Yes };

  void add_classes(Index sample, std::span<const float> scores, std::span<const float> targets);
  void add_labels(Index sample, std::span<const float> scores, std::span<const float> targets);
  void add_pairs(Index actual, Index predicted, Index count);
  void rank(Index place, float score, bool is_yes);
  std::optional<double> auc_of(Index label) const;

  Index width_;      // the classes of a position, or its labels
  Index plane_ = 1;  // the elements from one of a position's labels to the next
  float threshold_;
  bool has_pixels_ = false;
  bool has_several_labels_ = false;
  bool has_soft_labels_ = false;  // then several labels are rather values from 0 to 1
  std::vector<ClassScore> classes_;
  std::vector<std::vector<Index>> confusion_;
  // For the AUC, by sample, position and label; empty where there is none.
  std::vector<float> ranked_scores_;
  std::vector<Answer> answers_;
};

}  // namespace circlet
