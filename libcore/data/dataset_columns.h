// What a Dataset holds, for the files that define its members.
#pragma once

#include "data/anomaly_labels.h"
#include "data/column_transform.h"
#include "data/dataset.h"
#include "data/logs/log_windows.h"
#include "data/picture_objects.h"
#include "data/sound/augmented_calls.h"
#include "data/sound/augmented_clips.h"
#include "data/sources/source.h"
#include "data/target.h"
#include "data/text/token_table.h"
#include "data/validation_split.h"

namespace circlet {

struct InputColumn {
  Column column;
  ColumnTransform transform;
};

// All the samples of the files. The parts of a split share them.
struct Dataset::Columns {
  Columns(const DataRequest& request, std::span<const Port> model_inputs, std::span<const Port> model_outputs,
          const DataContext& context);

  Index samples() const { return text ? text->rows() : inputs.empty() ? 1 : inputs[0].column.samples; }

  // The steps of opening.
  void open_columns(const GivenData& given, const DataUser& user);
  void take_inputs(const OpenedData& opened, const DataRequest& request, const StoredMetadata& stored);
  void take_targets(const OpenedData& opened, const DataRequest& request, const DataContext& context);
  void check_sample_count(const Column& column) const;
  void find_images();
  void take_input_as_target(const Scaling& folded);

  std::vector<Port> input_ports, output_ports;
  std::vector<InputColumn> inputs;
  std::vector<Target> targets;
  std::vector<ColumnTransform> target_transforms;
  std::optional<ImageLayout> first_image;
  std::vector<std::string> class_names;
  std::optional<PathList> sample_names;
  std::optional<Preprocessing> image_preprocessing;
  std::optional<InputReading> reading;
  Labelling labelling = Labelling::Plain;
  std::shared_ptr<const PictureObjects> objects;
  std::shared_ptr<const LogWindows> windows;
  std::vector<std::string> column_names;
  SignalSettings signals;
  std::shared_ptr<const AugmentedClips> augmented_clips;
  std::shared_ptr<const ClipCalls> calls;
  std::shared_ptr<const AugmentedCalls> augmented_calls;
  std::optional<AnomalyLabels> anomaly_labels;
  std::shared_ptr<const TokenTable> text;
  TextLayout text_layout;
  Index samples_per_run = 1;
  bool is_one_run = true;
  double opening_seconds = 0;
};

struct Dataset::Subset {
  explicit Subset(SampleNumbers own) : numbers(std::move(own)) {}

  static std::unique_ptr<const Subset> copy_of(const Subset* subset) {
    return subset != nullptr ? std::make_unique<const Subset>(*subset) : nullptr;
  }

  SampleNumbers numbers;
};

}  // namespace circlet
