// What a user can set; settings/table.h gives each a key. An empty optional means that circlet chooses.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/cluster.h"
#include "data/dataset.h"
#include "kernels/loss.h"
#include "kernels/optimizer.h"
#include "select/detector_request.h"
#include "select/entry.h"
#include "select/selection.h"

namespace circlet {

// What a float model may expect of a picture's pixels: 0..255, 0..1, -1..1, or torchvision's normalization.
enum class PictureRange { Bytes, Unit, Signed, Torchvision };

// The loss of a named output, and its weight in the sum.
struct OutputLoss {
  std::string output;
  kernels::Loss kind = kernels::Loss::MeanSquaredError;
  double weight = 1;
};

// Low-rank adapters add (alpha / rank) B A to a dense layer's weights.
struct LowRank {
  Index rank = 0;
  double alpha = 0;
};

// For any job that runs a model.
struct RunSettings {
  EntryRequest entry;
  DataRequest data;
  DetectorRequest detector;
  std::optional<std::string> adapter;  // the path of low-rank adapters to apply
  std::vector<OutputLoss> losses;
  std::optional<kernels::Loss> loss;  // of the outputs that those do not name
  double loss_weight = 1;             // likewise
  std::optional<int> threads;
  std::optional<int> micro_batch;
  std::optional<Index> memory_budget;  // bytes
  DecodeProgress decode_progress;
  // For pictures that have no preprocessing, given or stored. The function, which may be null, is told the range.
  std::optional<PictureRange> picture_range;
  std::function<void(PictureRange)> on_picture_range;
  Cluster* cluster = &Cluster::alone();
};

// The learning rate rises in a line over the warm-up, and then follows its curve.
struct Schedule {
  enum class Curve { Constant, Cosine, Step };
  Curve curve = Curve::Constant;
  int step_epochs = 10;
  double step_factor = 0.1;
  Index warmup_steps = 0;
};

struct ClassWeights {
  bool balanced = false;
  std::vector<double> given;  // one a class

  bool any() const { return balanced || !given.empty(); }
};

struct Checkpointing {
  std::optional<std::string> path;
  std::optional<Index> every_steps;  // besides the end of each epoch
  bool resume = false;
};

struct Distillation {
  std::optional<std::string> teacher;  // a model's path
  double temperature = 2;
  double label_weight = 0.5;  // where the data has labels
};

struct Pruning {
  std::optional<double> share;  // of the large layers' weights, to end as zeros
  bool holds_zeros = false;
};

enum class HeadInit { Means, Random };

// The settings that the user has not given. A resumed run takes them all from its checkpoint, and a new one chooses
// the first four from the data.
struct OpenSettings {
  bool rate = false, epochs = false, schedule = false, selection = false;
  bool weight_decay = false, head_init = false;
};

struct TrainSettings {
  RunSettings run;
  Selection selection;
  bool auto_select = false;  // until auto_select() has replaced the selection
  bool new_head = false;
  bool add_classes = false;
  std::optional<Index> classes;  // of the new head
  HeadInit head_init = HeadInit::Means;
  bool trains_head_alone = false;  // where the selection was open
  bool may_restart = false;        // a network of vectors that has yet to learn the data; everything trains
  bool was_restarted = false;
  OpenSettings open;
  DataRequest validation;  // its label and preprocessing are the training data's
  std::optional<double> validation_split;
  Augmentation augmentation;
  double label_smoothing = 0;
  ClassWeights class_weights;
  Distillation distillation;
  Pruning pruning;
  std::optional<LowRank> lora;
  std::optional<std::string> saved_adapter;  // a path
  kernels::UpdateRule optimizer;
  Schedule schedule;
  std::optional<double> clip_norm;
  bool sum_over_batch = false;
  int epochs = 5;
  Index batch_size = 32;
  std::uint64_t seed = 0;
  bool shuffle = true;
  bool keep_best = false;
  std::optional<int> patience;
  Checkpointing checkpoint;
  bool profile = false;
  bool evaluate_result = false;
  std::vector<std::string_view> given;  // the keys of the values that the user chose

  bool is_given(std::string_view key) const { return std::ranges::count(given, key) > 0; }
};

}  // namespace circlet
