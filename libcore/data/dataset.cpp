#include "data/dataset.h"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "base/diagnostic.h"
#include "base/stopwatch.h"
#include "data/anomaly_labels.h"
#include "data/clip_shapes.h"
#include "data/column_transform.h"
#include "data/files/odd_data.h"
#include "data/files/port_files.h"
#include "data/given_class_names.h"
#include "data/images/image_file.h"
#include "data/input_shapes.h"
#include "data/logs/log_windows.h"
#include "data/logs/window_shape.h"
#include "data/picture_objects.h"
#include "data/port_columns.h"
#include "data/sample_shapes.h"
#include "data/sound/augmented_calls.h"
#include "data/sound/augmented_clips.h"
#include "data/sources/source.h"
#include "data/target_meaning.h"
#include "data/text/token_table.h"
#include "data/validation_split.h"
#include "io/spool.h"

namespace circlet {
namespace {

Index choose_samples_per_run(std::span<const OpenedData::Input> inputs, std::span<const Port> ports, Index batch) {
  const auto all_fit = [&](Index samples_per_run) {
    return std::ranges::equal(inputs, ports, [&](const OpenedData::Input& input, const Port& port) {
      return count_samples(input.array.shape, sample_shape(port.shape, samples_per_run)).has_value();
    });
  };
  return !all_fit(batch) && all_fit(1) ? 1 : batch;
}

void cache_narrow_samples(Column& column) { column.array.bytes = cache_if_narrow(column.array.bytes, column.samples); }

// The request has what the model remembers too, which other data just leaves unused.
void refuse_unused_flags(const DataRequest& request, const SignalSettings& stored, const OpenedData& opened) {
  const auto refuse = [](std::string_view key, std::string_view use) {
    fail(Code::BadData, "{} is for {}; leave it out", Message::naming(key), use);
  };
  const SignalSettings& asked = request.signals;
  if (!opened.signals.sample_rate) {
    constexpr std::string_view sound = "sound, and the data has no WAV, FLAC, Ogg or MP3 clips";
    if (asked.features != stored.features) refuse("features", sound);
    if (asked.sample_rate != stored.sample_rate) refuse("sample_rate", sound);
    if (asked.skip_calls != stored.skip_calls) refuse("skip_calls", sound);
  }
  if (!opened.windows && asked.window != stored.window) {
    fail(Code::BadData, "@window cuts the CSV logs that @data gives, and this data is none; leave it out");
  }
  if (request.columns && !opened.windows && !opened.is_table) refuse("columns", "CSV, and the data is no table or log");
}

// An input of one open axis has no batch if it takes sound.
bool may_be_waveform(const DataRequest& request, const Port& input) {
  std::error_code missing;
  return has_open_length(input) && !std::filesystem::is_other(*request.path, missing);
}

// Standardizing starts from the numbers as they are. A model that has been cut down is no autoencoder any more.
DataRequest settled_request(const DataRequest& given, const StoredMetadata& stored, bool may_reconstruct) {
  DataRequest request = with_remembered(given, stored);
  if (request.standardizes) request.preprocessing = {Rescale{}};
  if (!may_reconstruct) request.signals.reconstructs = given.signals.reconstructs;
  return request;
}

}  // namespace

DataRequest with_remembered(DataRequest request, const StoredMetadata& stored) {
  if (!request.ignore_label) request.ignore_label = stored.record.ignore_label;
  request.signals = request.signals.over(stored.record.signals);
  return request;
}

std::vector<Shape> input_shapes_from_data(const DataRequest& request, std::span<const Port> inputs) {
  const auto is_open = [&](const Port& input) {
    return data_may_decide(inputs, input) || may_be_waveform(request, input);
  };
  if (request.path && std::ranges::none_of(inputs, is_open)) return shapes_without_data(inputs);
  const GivenData given(request);
  return source_of(given).input_shapes(given, inputs);
}

Labelling labelling_of(const DataRequest& request) {
  // A pipe can be read only once.
  if (std::error_code missing; !request.path || std::filesystem::is_other(*request.path, missing))
    return Labelling::Plain;
  const GivenData given(request);
  const DataSource source = source_of(given);
  return source.labelling != nullptr ? source.labelling(given) : Labelling::Plain;
}

bool names_jsonl(const DataRequest& request) {
  const std::string extension = extension_of(request.path.value_or(""));
  return extension == ".jsonl" || extension == ".ndjson";
}

Index fixed_batch(std::span<const Port> inputs, std::span<const Port> outputs) {
  if (inputs.empty() || inputs[0].shape.empty() || inputs[0].shape[0] < 1) return 1;
  const Index batch = inputs[0].shape[0];
  const auto has_batch = [&](const Port& port) { return !port.shape.empty() && port.shape[0] == batch; };
  const auto divides = [&](const Port& port) { return !port.shape.empty() && port.shape[0] % batch == 0; };
  return std::ranges::all_of(inputs, has_batch) && std::ranges::all_of(outputs, divides) ? batch : 1;
}

struct InputColumn {
  Column column;
  ColumnTransform transform;
};

struct Dataset::Columns {
  Columns(const DataRequest& request, std::span<const Port> model_inputs, std::span<const Port> model_outputs,
          const DataContext& context);

  Index samples() const { return text ? text->rows() : inputs.empty() ? 1 : inputs[0].column.samples; }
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
  std::shared_ptr<const ByteSource> numbers;  // an Index a sample, rising
  Index size = 0;

  static std::unique_ptr<const Subset> of(Spool& numbers) {
    const Index count = numbers.size() / Index{sizeof(Index)};
    return std::make_unique<const Subset>(Subset{cache_if_narrow(numbers.finish(), count), count});
  }
};

Dataset::Columns::Columns(const DataRequest& request, std::span<const Port> model_inputs,
                          std::span<const Port> model_outputs, const DataContext& context)
    : input_ports(model_inputs.begin(), model_inputs.end()),
      output_ports(model_outputs.begin(), model_outputs.end()),
      targets(output_ports.size()),
      target_transforms(output_ports.size()) {
  if (!request.preprocessing.empty() && std::ranges::none_of(input_ports, &Port::takes_reals)) {
    fail(Code::BadData, "@rescale, @mean and @std apply to float and quantized inputs; the model has {}",
         describe_ports(input_ports));
  }
  const Stopwatch watch;
  const GivenData given(request);
  const Index batch = fixed_batch(input_ports, output_ports);
  if (context.text != nullptr) {
    text = jsonl_source().open(given, {input_ports, output_ports, batch, context}).text;
    is_one_run = false;
    opening_seconds = watch.seconds();
    return;
  }
  const GivenClassNames given_names(request, context);
  const DataSource source = source_of(given);
  const DataContext named_context = source.applies_class_names ? context : given_names.context_for(context);
  const bool reconstructs = request.signals.reconstructs;
  const DataUser user{input_ports, output_ports, batch, named_context};
  const OpenedData opened = reconstructs ? open_to_reconstruct(given, user, anomaly_labels) : source.open(given, user);
  class_names = opened.class_names;
  column_names = opened.column_names;
  sample_names = opened.sample_names;
  image_preprocessing = opened.image_preprocessing;
  objects = opened.objects;
  windows = opened.windows;
  signals = opened.signals;
  calls = opened.calls;
  if (context.purpose != DataPurpose::Validation) refuse_unused_flags(request, context.stored.record.signals, opened);
  signals.reconstructs = reconstructs;
  if (objects) labelling = objects->files().keypoints > 0 ? Labelling::Keypoints : Labelling::Boxes;
  if (!objects && source.labelling != nullptr) labelling = source.labelling(given);

  samples_per_run = choose_samples_per_run(opened.inputs, input_ports, batch);
  const auto shape_of = [](const OpenedData::Input& input) { return input.array.shape; };
  is_one_run = std::ranges::equal(opened.inputs, input_ports, {}, shape_of, &Port::shape);
  // Arrays for a model of logs hold windows too.
  std::vector<Port> scaled_ports = input_ports;
  if (!scaled_ports.empty() && !sample_names) {
    scaled_ports[0] = with_columns_last(input_ports[0], samples_per_run, signals.over(request.signals).window);
  }
  for (std::size_t i = 0; i < input_ports.size(); ++i) {
    const Port& port = input_ports[i];
    InputColumn& input = inputs.emplace_back();
    input.column = input_column(opened.inputs[i].array, port, samples_per_run);
    check_sample_count(input.column);
    if (!windows) cache_narrow_samples(input.column);
    if (!port.takes_reals()) continue;
    InputReading read = opened.inputs[i].reading ? *opened.inputs[i].reading
                                                 : array_reading(request.preprocessing, context.stored, scaled_ports,
                                                                 static_cast<int>(i), input.column, samples_per_run);
    read.input = static_cast<int>(i);
    read.column = input.column;
    input.transform.scaling = InputScaling(read.preprocessing, scaled_ports[i], samples_per_run);
    if (!reading) reading = read;
  }
  for (std::size_t i = 0; i < output_ports.size(); ++i) {
    if (!opened.targets[i]) continue;
    targets[i] = target_column(*opened.targets[i], output_ports[i], samples_per_run, samples());
    check_sample_count(targets[i].column);
    const TargetUse use = i < context.target_uses.size() ? context.target_uses[i] : TargetUse{};
    IgnoredLabels ignored{labelling == Labelling::Masks ? -1 : request.ignore_label};  // masks come with -1 for it
    if (i == 0 && !opened.has_named_labels) number_named_labels(targets[i], use, class_names, ignored);
    settle_meaning(targets[i], output_ports[i], use, ignored);
    warn_of_ignored_labels(targets[i], context.warn);
    cache_narrow_samples(targets[i].column);
  }
  if (reconstructs) {
    take_input_as_target(context.stored.record.folded);
  } else if (!targets.empty() && !source.applies_class_names) {
    given_names.apply(output_ports[0], targets[0], class_names);
  }
  if (!reconstructs && request.ignore_label != context.stored.record.ignore_label)
    warn_unless_labelled(targets, context.warn);
  if (!signals.sample_rate) find_images();
  opening_seconds = watch.seconds();
}

void Dataset::Columns::check_sample_count(const Column& column) const {
  if (column.samples == 0) {
    fail(Code::BadData, "{}: expected at least one sample, found the shape {}", column.array.name,
         to_string(column.array.shape));
  }
  if (column.samples != samples()) {
    fail(Code::BadData, "{}: expected {} samples, as {}, found {}", column.array.name, samples(),
         inputs.empty() ? "the model has no inputs" : "in " + inputs[0].column.array.name, column.samples);
  }
}

// The target has no column of its own. Preprocessing that was folded into the model belongs to it too.
void Dataset::Columns::take_input_as_target(const Scaling& folded) {
  if (calls) fail(Code::BadData, "@reconstruct takes a clip as one input, and not call by call as this run would");
  if (anomaly_labels) check_sample_count(anomaly_labels->column);
  targets[0].kind = TargetKind::Values;
  target_transforms[0].scaling = InputScaling(as_preprocessing(folded), input_ports[0], samples_per_run);
}

void Dataset::Columns::find_images() {
  if (windows) return;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (input_ports[i].takes_reals())
      inputs[i].transform.image = image_layout(sample_shape(input_ports[i].shape, samples_per_run));
    if (!first_image) first_image = inputs[i].transform.image;
  }
  for (std::size_t i = 0; i < targets.size(); ++i) {
    if (!first_image || targets[i].kind == TargetKind::None) continue;
    target_transforms[i].image = pixel_map_layout(sample_shape(output_ports[i].shape, samples_per_run), *first_image);
    target_transforms[i].picture = first_image;
  }
}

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

Index Dataset::size() const { return subset_ ? subset_->size : columns_->samples(); }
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
  return {std::move(changed), subset_ ? std::make_unique<const Subset>(*subset_) : nullptr};
}

void Dataset::read_raw(Index sample, std::span<double> out) const {
  const Column& column = columns_->reading->column;
  column.array.read(number_in_files(sample) * column.sample_elements, out);
}

std::optional<bool> Dataset::is_anomaly(Index sample) const {
  return columns_->anomaly_labels ? columns_->anomaly_labels->is_anomaly(number_in_files(sample)) : std::nullopt;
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
  subset_ = Subset::of(normal);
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
  return {columns_, Subset::of(numbers)};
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
  return {std::move(changed), subset_ ? std::make_unique<const Subset>(*subset_) : nullptr};
}

Index Dataset::number_in_files(Index sample) const {
  Index number = sample;
  if (subset_) subset_->numbers->read(sample * Index{sizeof(Index)}, std::as_writable_bytes(std::span(&number, 1)));
  return number;
}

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

Dataset Dataset::with_text_layout(const TextLayout& layout) const {
  auto changed = std::make_shared<Columns>(*columns_);
  changed->text_layout = layout;
  return {std::move(changed), subset_ ? std::make_unique<const Subset>(*subset_) : nullptr};
}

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

void Dataset::read_part(std::string_view part, Index sample, std::span<float> out,
                        const EpochAugmentation& augmentation) const {
  const bool wants_points = part == target_part::points;
  if (!columns_->objects || (wants_points ? keypoints() == 0 : part != target_part::objects)) {
    fail(Code::BadData, "the data has no {}", part);
  }
  const Index number = number_in_files(sample);
  const ImageLayout layout = columns_->first_image.value_or(ImageLayout{});
  const ImageMove move = draw_move(layout, augmentation, number);
  if (wants_points) return columns_->objects->read_points(number, layout, move, out);
  columns_->objects->read_objects(number, layout, move, out);
}

std::vector<Index> Dataset::class_counts(int output) const {
  const Target& target = columns_->targets[output];
  if (target.kind == TargetKind::None) return {};
  std::vector<Index> counts(target.classes());
  for (Index sample = 0; sample < size(); ++sample) target.count_labels(number_in_files(sample), counts);
  return counts;
}

// Checkpoints hold this: one CRC-32 over the samples of each input, then of each target, then of their calls, objects
// or tokens. It starts from that of any recordings of noise.
std::uint32_t Dataset::checksum() const {
  std::uint32_t sum = columns_->augmented_clips ? columns_->augmented_clips->noise().checksum() : 0;
  if (columns_->augmented_calls) sum = columns_->augmented_calls->noise().checksum();
  const auto add = [&](const Column& column) {
    const Index together = subset_ ? 1 : size();
    for (Index sample = 0; sample < size(); sample += together) {
      sum = column.checksum(sum, number_in_files(sample), together);
    }
  };
  for (const InputColumn& input : columns_->inputs) add(input.column);
  for (const Target& target : columns_->targets) add(target.column);
  for (Index sample = 0; holds_calls() && sample < size(); ++sample) {
    sum = columns_->calls->checksum(sum, number_in_files(sample));
  }
  for (Index sample = 0; columns_->objects && sample < size(); ++sample) {
    sum = columns_->objects->checksum(sum, number_in_files(sample));
  }
  for (Index sample = 0; columns_->text && sample < size(); ++sample) {
    sum = columns_->text->checksum(sum, number_in_files(sample));
  }
  return sum;
}

std::pair<Dataset, Dataset> Dataset::split(double fraction, std::uint64_t seed) const {
  const auto& targets = columns_->targets;
  const auto target = std::ranges::find_if(targets, [](const Target& t) { return t.kind != TargetKind::None; });
  const auto [kept, held_out] = split_for_validation(
      {size(), [this](Index sample) { return number_in_files(sample); }, target != targets.end() ? &*target : nullptr,
       columns_->objects.get(), columns_->windows.get()},
      fraction, seed);
  const auto part = [&](const std::shared_ptr<const ByteSource>& numbers) {
    return Dataset(columns_, std::make_unique<const Subset>(Subset{numbers, numbers->size() / Index{sizeof(Index)}}));
  };
  return {part(kept), part(held_out)};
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

bool Dataset::is_slow() const {
  return std::ranges::any_of(columns_->inputs, &Column::is_slow, &InputColumn::column) ||
         std::ranges::any_of(columns_->targets, &Column::is_slow, &Target::column);
}

void Dataset::read_ahead(Index sample) const {
  const Index number = number_in_files(sample);
  for (const InputColumn& input : columns_->inputs) input.column.read_ahead(number);
  for (const Target& target : columns_->targets) target.column.read_ahead(number);
}

void Dataset::check_targets() const {
  for (const Target& target : columns_->targets) target.check_values();
}

void Dataset::check_values() const {
  check_targets();
  for (const InputColumn& input : columns_->inputs) input.column.check_values();
}

void Dataset::read_input(int input, Index sample, std::span<float> out, const EpochAugmentation& augmentation) const {
  const InputColumn& source = columns_->inputs[input];
  const Index number = number_in_files(sample), first = number * source.column.sample_elements;
  if (source.column.range) {
    return in_pieces<std::int64_t>(std::ssize(out), [&](Index start, std::span<std::int64_t> piece) {
      source.column.read_whole(first + start, piece);
      std::ranges::copy(piece, out.begin() + start);
    });
  }
  if (columns_->augmented_clips && augmentation.kinds.any()) {
    columns_->augmented_clips->read(number, augmentation, out);
    return source.transform.scaling.apply(out);
  }
  source.transform.read(source.column, number, augmentation, out);
}

void Dataset::read_input(int input, Index sample, std::span<std::int64_t> out) const {
  const Column& column = columns_->inputs[input].column;
  const Index first = number_in_files(sample) * column.sample_elements;
  if (column.range) return column.read_whole(first, out);
  column.array.read(first, out);
}

bool Dataset::holds_calls() const { return columns_->calls != nullptr; }
Index Dataset::calls(Index sample) const { return columns_->calls->calls(number_in_files(sample)); }
double Dataset::seconds_per_call() const { return columns_->calls->seconds_per_call(); }

Index Dataset::most_calls() const {
  Index most = 0;
  for (Index sample = 0; sample < size(); ++sample) most = std::max(most, calls(sample));
  return most;
}

void Dataset::read_calls(Index sample, Index first_call, std::span<float> out,
                         const EpochAugmentation& augmentation) const {
  const InputColumn& source = columns_->inputs[0];
  const Index number = number_in_files(sample), values = source.column.sample_elements;
  const Index count = std::clamp<Index>(columns_->calls->calls(number) - first_call, 0, std::ssize(out) / values);
  const std::span<float> held = out.first(count * values);
  std::ranges::fill(out.subspan(held.size()), 0.0F);
  if (count == 0) return;
  if (columns_->augmented_calls && augmentation.kinds.any()) {
    columns_->augmented_calls->read(number, first_call, augmentation, held);
  } else {
    columns_->calls->read(number, first_call, held);
  }
  for (Index call = 0; call < count; ++call) source.transform.scaling.apply(held.subspan(call * values, values));
}

bool Dataset::holds_codes(int input, ValueRange span) const {
  const InputColumn& source = columns_->inputs[input];
  const TensorType type = source.column.array.type;
  if (source.column.range || (type != TensorType::Int8 && type != TensorType::UInt8)) return false;
  const double lowest = type == TensorType::Int8 ? -128 : 0, quarter_step = span.width() / 255 / 4;
  const auto fits = [&](Rescale map) {
    return std::abs(map(lowest) - span.low) < quarter_step && std::abs(map(lowest + 255) - span.high) < quarter_step;
  };
  const Scaling& channels = source.transform.scaling.channels();
  return channels.empty() ? fits({}) : std::ranges::all_of(channels, fits);
}

void Dataset::read_codes(int input, Index sample, std::span<std::uint8_t> out) const {
  const Column& column = columns_->inputs[input].column;
  const Array& array = column.array;
  array.bytes->read(array.offset + number_in_files(sample) * column.sample_elements, std::as_writable_bytes(out));
  if (array.type == TensorType::UInt8) return;
  for (std::uint8_t& code : out) code ^= 0x80;
}

bool Dataset::ignores_labels(int output) const { return columns_->targets[output].column.ignored.has_value(); }

double Dataset::ignored_share(int output, Index sample, const EpochAugmentation& augmentation) const {
  const ColumnTransform& transform = columns_->target_transforms[output];
  return columns_->targets[output].ignored_share(number_in_files(sample), transform, augmentation);
}

void Dataset::read_target(int output, Index sample, std::span<float> out, const EpochAugmentation& augmentation) const {
  if (signals().reconstructs) {
    read_input(0, sample, out, augmentation);
    return columns_->target_transforms[0].scaling.apply(out);
  }
  const Index number = number_in_files(sample);
  columns_->targets[output].read(number, out);
  columns_->target_transforms[output].apply(out, number, augmentation);
}

}  // namespace circlet
