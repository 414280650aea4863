// Opens a Dataset: matches a source's arrays to the model's ports, and gives each its transform.
#include "data/dataset_columns.h"

#include <algorithm>

#include "base/stopwatch.h"
#include "data/files/port_files.h"
#include "data/given_class_names.h"
#include "data/logs/window_shape.h"
#include "data/port_columns.h"
#include "data/sample_shapes.h"
#include "data/target_meaning.h"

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

}  // namespace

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
  const DataUser user{input_ports, output_ports, fixed_batch(input_ports, output_ports), context};
  if (context.text != nullptr) {
    text = jsonl_source().open(given, user).text;
    is_one_run = false;
  } else {
    open_columns(given, user);
  }
  opening_seconds = watch.seconds();
}

void Dataset::Columns::open_columns(const GivenData& given, const DataUser& user) {
  const DataRequest& request = given.request;
  const DataContext& context = user.context;
  const GivenClassNames given_names(request, context);
  const DataSource source = source_of(given);
  const DataContext named_context = source.applies_class_names ? context : given_names.context_for(context);
  const bool reconstructs = request.signals.reconstructs;
  const DataUser named_user{user.inputs, user.outputs, user.batch, named_context};
  const OpenedData opened =
      reconstructs ? open_to_reconstruct(given, named_user, anomaly_labels) : source.open(given, named_user);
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

  samples_per_run = choose_samples_per_run(opened.inputs, input_ports, user.batch);
  const auto shape_of = [](const OpenedData::Input& input) { return input.array.shape; };
  is_one_run = std::ranges::equal(opened.inputs, input_ports, {}, shape_of, &Port::shape);
  take_inputs(opened, request, context.stored);
  take_targets(opened, request, context);
  if (reconstructs) {
    take_input_as_target(context.stored.record.folded);
  } else if (!targets.empty() && !source.applies_class_names) {
    given_names.apply(output_ports[0], targets[0], class_names);
  }
  if (!reconstructs && request.ignore_label != context.stored.record.ignore_label)
    warn_unless_labelled(targets, context.warn);
  if (!signals.sample_rate) find_images();
}

void Dataset::Columns::take_inputs(const OpenedData& opened, const DataRequest& request, const StoredMetadata& stored) {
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
                                                 : array_reading(request.preprocessing, stored, scaled_ports,
                                                                 static_cast<int>(i), input.column, samples_per_run);
    read.input = static_cast<int>(i);
    read.column = input.column;
    input.transform.scaling = InputScaling(read.preprocessing, scaled_ports[i], samples_per_run);
    if (!reading) reading = read;
  }
}

void Dataset::Columns::take_targets(const OpenedData& opened, const DataRequest& request, const DataContext& context) {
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

}  // namespace circlet
