#include "data/dataset.h"

#include <algorithm>

#include "data/dataset_columns.h"
#include "data/files/port_files.h"
#include "data/images/image_file.h"

namespace circlet {
namespace {

// Standardizing starts from the numbers as they are. A model that has been cut down is no autoencoder any more.
DataRequest settled_request(const DataRequest& given, const StoredMetadata& stored, bool may_reconstruct) {
  DataRequest request = with_remembered(given, stored);
  if (request.standardizes) request.preprocessing = {Rescale{}};
  if (!may_reconstruct) request.signals.reconstructs = given.signals.reconstructs;
  return request;
}

}  // namespace

Dataset::Dataset(const DataRequest& request, std::span<const Port> inputs, std::span<const Port> outputs,
                 const DataContext& context)
    : columns_(std::make_shared<Columns>(settled_request(request, context.stored, can_reconstruct(inputs, outputs)),
                                         inputs, outputs, context)) {
  if (columns_->anomaly_labels && context.purpose != DataPurpose::Evaluation)
    keep_normal_samples(context.purpose == DataPurpose::Training ? context.warn : nullptr);
}

Dataset::Dataset(std::shared_ptr<const Columns> columns, std::unique_ptr<const Subset> subset)
    : columns_(std::move(columns)), subset_(std::move(subset)) {}

Dataset::Dataset(Dataset&&) noexcept = default;
Dataset::~Dataset() = default;

Index Dataset::size() const { return subset_ ? subset_->numbers.size() : columns_->samples(); }
Index Dataset::samples_per_run() const { return columns_->samples_per_run; }
bool Dataset::is_one_run() const { return columns_->is_one_run && !subset_; }
TargetKind Dataset::target_kind(int output) const { return columns_->targets[output].kind; }
const std::vector<std::string>& Dataset::class_names() const { return columns_->class_names; }
std::optional<Preprocessing> Dataset::image_preprocessing() const { return columns_->image_preprocessing; }
const std::optional<InputReading>& Dataset::reading() const { return columns_->reading; }
const std::vector<std::string>& Dataset::column_names() const { return columns_->column_names; }
const SignalSettings& Dataset::signals() const { return columns_->signals; }
double Dataset::opening_seconds() const { return columns_->opening_seconds; }

bool Dataset::names_files() const { return columns_->sample_names || holds_logs(); }
bool Dataset::holds_clips() const { return signals().sample_rate.has_value(); }
bool Dataset::has_plain_pictures() const { return image_preprocessing() && image_preprocessing()->empty(); }

std::optional<bool> Dataset::is_anomaly(Index sample) const {
  return columns_->anomaly_labels ? columns_->anomaly_labels->is_anomaly(number_in_files(sample)) : std::nullopt;
}

Index Dataset::number_in_files(Index sample) const { return subset_ ? subset_->numbers[sample] : sample; }

std::string Dataset::sample_name(Index sample) const {
  const Index number = number_in_files(sample);
  if (columns_->text) return columns_->text->name_of(number);
  if (columns_->windows) return columns_->windows->path_of(number);
  return columns_->sample_names ? (*columns_->sample_names)[number] : std::to_string(number);
}

bool Dataset::holds_logs() const { return columns_->windows != nullptr; }
Index Dataset::first_row(Index sample) const { return columns_->windows->first_row(number_in_files(sample)); }

const TokenTable* Dataset::text() const { return columns_->text.get(); }
const TextLayout& Dataset::text_layout() const { return columns_->text_layout; }

Labelling Dataset::labelling() const { return columns_->labelling; }
Index Dataset::keypoints() const { return columns_->objects ? columns_->objects->files().keypoints : 0; }

Index Dataset::most_objects() const {
  return columns_->objects ? std::max<Index>(columns_->objects->files().most_objects, 1) : 1;
}

const std::vector<Index>& Dataset::category_ids() const {
  static const std::vector<Index> none;
  return columns_->objects ? columns_->objects->category_ids() : none;
}

PictureFacts Dataset::picture(Index sample) const {
  if (columns_->objects) return columns_->objects->picture(number_in_files(sample));
  const std::string path = sample_name(sample);
  try {
    const ImageLayout size = ImageFile(path).size();
    return {size.width, size.height};
  } catch (const Error& error) {
    fail(error.code(), "{}: {}", path, error.message());
  }
}

std::vector<LabelledObject> Dataset::objects(Index sample) const {
  return columns_->objects ? columns_->objects->objects(number_in_files(sample)) : std::vector<LabelledObject>{};
}

void Dataset::check_augmentation(const Augmentation& kinds) const {
  const Columns& columns = *columns_;
  if (holds_clips()) {
    if (kinds.flip) fail(Code::BadData, "@augment flip is for pictures; clips take shift, noise and gain");
    return;
  }
  if (kinds.noise || kinds.gain) {
    fail(Code::BadData, "@augment {} is for sound, and the data has no clips", kinds.noise ? "noise" : "gain");
  }
  if (kinds.any() && !columns.first_image) {
    fail(Code::BadData, "@augment needs an input that holds images, such as [1,H,W,3]; the model has {}",
         describe_ports(columns.input_ports));
  }
  for (std::size_t i = 0; kinds.shift && i < columns.targets.size(); ++i) {
    const std::optional<ImageLayout>& pixel_map = columns.target_transforms[i].image;
    // A label may be up to half a place off, which resizing has made it anyway. Values may not.
    const bool has_labels = columns.targets[i].kind == TargetKind::Labels;
    if (!pixel_map || has_labels || pixel_map->has_size_of(*columns.first_image)) continue;
    fail(Code::BadData, "@augment shift cannot move the targets of {} with images of {} by {} pixels; use flip alone",
         describe_port(columns.output_ports[i]), columns.first_image->width, columns.first_image->height);
  }
}

bool Dataset::holds_calls() const { return columns_->calls != nullptr; }
Index Dataset::calls(Index sample) const { return columns_->calls->calls(number_in_files(sample)); }
double Dataset::seconds_per_call() const { return columns_->calls->seconds_per_call(); }

Index Dataset::most_calls() const {
  Index most = 0;
  for (Index sample = 0; sample < size(); ++sample) most = std::max(most, calls(sample));
  return most;
}

bool Dataset::ignores_labels(int output) const { return columns_->targets[output].column.ignored.has_value(); }

}  // namespace circlet
