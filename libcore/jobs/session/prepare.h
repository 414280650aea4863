// The stages that lead from a model and its data to a plan. Each takes its input by value, and returns the next.
#pragma once

#include <memory>
#include <vector>

#include "compile/losses.h"
#include "memory/plan.h"
#include "memory/plan_search.h"
#include "settings/settings.h"

namespace circlet {

struct Detector;

// A model with its data, if there is any. Every stage hands this on.
struct Workload {
  Model model;  // once prepared, with shared constants split
  Entry entry;  // with the shapes that run
  std::shared_ptr<const Dataset> data, validation;
  std::vector<ConstantUse> selected;          // to train, by the numbers of the model as it was given
  std::vector<TargetUse> target_uses;         // one an output
  std::optional<PictureRange> picture_range;  // where the data had no preprocessing
  std::shared_ptr<const Detector> detector;   // null for any other model

  Index samples_per_run() const;
  // The same data for another model, whose entry has the same tensors.
  Workload with_model(Model other) const;
};

// A workload with its forward pass, to which a job adds what it wants computed: outputs, losses or updates.
struct Prepared : Workload {
  Forward forward;

  Value output(std::size_t position) { return forward.graph.value(forward.outputs[position]); }
  // Without data, every output of real numbers is taken to have a target.
  std::vector<TargetKind> target_kinds() const;
};

// A workload whose graph has become a program with a layout. Nothing is allocated yet.
struct Planned : Workload {
  ForwardNodes forward;
  Compiled compiled;

  Plan plan() const;
};

// What a job opens its data for.
struct DataAim {
  DataPurpose purpose = DataPurpose::Training;
  bool reads_targets = true;
  // A decoder's validation data is opened with the rest, since its longest row may decide the shapes.
  std::optional<std::string> validation_text;
};

// Checks the entry that the settings name, lowers it for the shapes of their data, and opens that. Without a selection,
// nothing trains. Training can be planned without data; for any other purpose the result has some, even if the model
// has no inputs. Where targets are to be met, outputs that end without a gradient give way to their scores.
Prepared prepare(Model model, const RunSettings& settings, const Selection* selection, const Warn& warn,
                 const DataAim& aim = {});
// Only lowers: the entry has been checked, and has its input shapes.
Prepared prepare(Workload workload, const Selection* selection = nullptr);

// Two stages of the first of those, for a job that has to take them itself.
Entry with_input_shapes(Entry entry, const DataRequest& request);
std::shared_ptr<const Dataset> open_data(const Workload& workload, const RunSettings& settings, StoredMetadata stored,
                                         const DataAim& aim, const Warn& warn);

// Plans for batches of this many samples. With the number of samples that several epochs repeat, it may cache the
// outputs of frozen layers. Several processes share each batch. Throws OverBudget if no plan fits the budget.
Planned compile(Prepared prepared, const RunSettings& settings, Index batch_size,
                std::optional<Index> repeated_samples = {}, int processes = 1);

}  // namespace circlet
