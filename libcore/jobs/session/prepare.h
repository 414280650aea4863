// The first stages of the pipeline, as the jobs share them.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "compile/losses.h"
#include "memory/plan_search.h"
#include "settings/settings.h"

namespace circlet {

// A model lowered for its data, if there is any.
struct Prepared {
  Model model;  // with shared constants split
  Entry entry;  // with the shapes that run
  Forward forward;
  std::shared_ptr<const Dataset> data, validation;
  std::vector<ConstantUse> selected;          // to train, by the numbers of the model as it was given
  std::vector<TargetUse> target_uses;         // one an output
  std::optional<PictureRange> picture_range;  // where the data had no preprocessing

  // Without data, every output of real numbers is taken to have a target.
  std::vector<TargetKind> target_kinds() const;
  Index samples_per_run() const;
};

// Without a selection, nothing trains.
Prepared prepare(const Model& model, const RunSettings& settings, const Selection* selection, const Warn& warn);

// For the forward pass alone. The result has data, even for a model without inputs.
Prepared prepare_to_run(const Model& model, const RunSettings& settings, bool reads_targets, const Warn& warn);

// Likewise, on data that is already open for such an entry.
Prepared prepare_on(const Model& model, const Entry& entry, std::shared_ptr<const Dataset> data);

// The settings' validation files, read as the training data is.
void open_validation(Prepared& prepared, const TrainSettings& settings, const Warn& warn);

// Without updates, a batch only sets how often the threads meet.
inline Index inference_batch(const Dataset& data) { return std::min<Index>(data.size(), 256); }

// The same model and data under another selection, without opening the data again.
Prepared prepare_again(const Model& model, const Prepared& first, const Selection& selection);

// What selections choose from: the uses by operators that the entry's outputs depend on.
std::vector<ConstantUse> needed_constant_uses(const Model& model, const Entry& entry);

// Takes the prepared graph, and plans it for batches of this many samples. With the number of samples that
// several epochs repeat, it may cache the outputs of frozen layers. Several processes share each batch.
Compiled compile(Prepared& prepared, const RunSettings& settings, Index batch_size,
                 std::optional<Index> repeated_samples = {}, int processes = 1);

}  // namespace circlet
