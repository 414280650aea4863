// The part of dataset.h that makes one Dataset from another: with fewer samples, or read in another way.
#include <algorithm>

#include "data/clip_shapes.h"
#include "data/dataset_columns.h"
#include "data/files/odd_data.h"
#include "data/logs/window_shape.h"

namespace circlet {

std::pair<Dataset, Dataset> Dataset::split(double fraction, std::uint64_t seed) const {
  const auto& targets = columns_->targets;
  const auto target = std::ranges::find_if(targets, [](const Target& t) { return t.kind != TargetKind::None; });
  const auto [kept, held_out] = split_for_validation(
      {size(), [this](Index sample) { return number_in_files(sample); }, target != targets.end() ? &*target : nullptr,
       columns_->objects.get(), columns_->windows.get()},
      fraction, seed);
  return {Dataset(columns_, std::make_unique<const Subset>(kept)),
          Dataset(columns_, std::make_unique<const Subset>(held_out))};
}

void Dataset::keep_normal_samples(const Warn& warn) {
  const AnomalyLabels& labels = *columns_->anomaly_labels;
  const Index all = size();
  Spool normal("the list of normal samples");
  for (Index sample = 0; sample < all; ++sample) {
    if (!labels.is_anomaly(sample).value_or(true)) normal.append_value(sample);
  }
  if (normal.size() == 0) {
    fail(Code::BadData, "{}: expected normal samples, of {}, found none", labels.column.array.name, labels.normal_name);
  }
  if (normal.size() == all * Index{sizeof(Index)}) return;
  subset_ = std::make_unique<const Subset>(as_sample_numbers(normal));
  warn_of_odd_data(warn,
                   "{}: an autoencoder learns what is normal, so it takes the {} samples of {}, and not the other {}",
                   labels.column.array.name, size(), labels.normal_name, all - size());
}

Dataset Dataset::with_anomalies() const {
  const std::optional<AnomalyLabels>& labels = columns_->anomaly_labels;
  Spool numbers("the list of samples and anomalies");
  for (Index number = 0, sample = 0; number < columns_->samples(); ++number) {
    const bool is_own = sample < size() && number_in_files(sample) == number;
    if (is_own) ++sample;
    if (is_own || (labels && labels->is_anomaly(number).value_or(false))) numbers.append_value(number);
  }
  return {columns_, std::make_unique<const Subset>(as_sample_numbers(numbers))};
}

Dataset Dataset::with_preprocessing(const Preprocessing& preprocessing) const {
  auto changed = std::make_shared<Columns>(*columns_);
  if (changed->image_preprocessing) changed->image_preprocessing = preprocessing;
  const int input = changed->reading ? changed->reading->input : 0;
  changed->reading = picture_reading(preprocessing, preprocessing);
  changed->reading->input = input;
  changed->reading->column = changed->inputs[input].column;
  changed->inputs[input].transform.scaling =
      InputScaling(preprocessing, with_columns_last(changed->input_ports[input], samples_per_run(), signals().window),
                   samples_per_run());
  return {std::move(changed), Subset::copy_of(subset_.get())};
}

Dataset Dataset::with_waveforms(const std::optional<std::string>& noise, const DataContext& context) const {
  auto changed = std::make_shared<Columns>(*columns_);
  const ClipFormat format = fit_clips(changed->inputs[0].column.array.name, signals(), changed->input_ports[0],
                                      samples_per_run(), /*is_rescaled=*/true);
  if (holds_calls()) {
    changed->augmented_calls = std::make_shared<AugmentedCalls>(*changed->sample_names, format, noise, context);
  } else {
    changed->augmented_clips = std::make_shared<AugmentedClips>(*changed->sample_names, format, noise, context);
  }
  return {std::move(changed), Subset::copy_of(subset_.get())};
}

Dataset Dataset::with_text_layout(const TextLayout& layout) const {
  auto changed = std::make_shared<Columns>(*columns_);
  changed->text_layout = layout;
  return {std::move(changed), Subset::copy_of(subset_.get())};
}

}  // namespace circlet
