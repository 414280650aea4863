#include "edit/data_metadata.h"

#include <utility>

#include "data/label_columns.h"
#include "data/logs/window_shape.h"
#include "data/raw_ranges.h"
#include "edit/detector_metadata.h"
#include "format/metadata/stored_metadata.h"

namespace circlet {
namespace {

using Origin = InputReading::Origin;

constexpr ValueRange pixel_range{0, 255};

bool starts_alike(const std::vector<Port>& ports, const std::vector<int>& declared) {
  return !ports.empty() && !declared.empty() && ports[0].tensor == declared[0];
}

bool has_first_input(const Model& model, const Entry& entry) {
  return starts_alike(entry.inputs, model.subgraphs[entry.subgraph].inputs);
}

bool has_own_output(const Model& model, const Entry& entry) {
  return starts_alike(entry.outputs, model.subgraphs[entry.subgraph].outputs);
}

bool has_first_output(const Model& model, const Entry& entry) {
  const std::vector<int>& declared = model.subgraphs[0].outputs;
  if (entry.subgraph != 0 || entry.outputs.empty() || declared.empty()) return false;
  return entry.outputs[0].tensor == declared[0] || entry.outputs[0].stands_for == declared[0];
}

Preprocessing stored_picture_preprocessing(const Model& model, const Warn& warn) {
  const auto [mean, deviation] = stored_normalization(model, warn);
  return {.mean = {mean.begin(), mean.end()}, .deviation = {deviation.begin(), deviation.end()}};
}

// What a pixel is in an array of pictures with this range, if that is one of the usual three.
std::optional<Rescale> pixels_in_array(TensorType type, ValueRange raw) {
  if (type == TensorType::UInt8 || (raw.low >= 0 && raw.high > 16 && raw.high <= 255)) return Rescale{};
  if (raw.high > 1 || raw.high < 0.5 || raw.low < -1) return std::nullopt;
  return raw.low >= 0 ? Rescale{1.0 / 255, 0} : Rescale{1 / 127.5, -1};
}

// Whether values in this range can have come from pictures under the scaling.
bool can_come_from(const Scaling& pictures, ValueRange values) {
  std::vector<ValueRange> channels;
  for (const Rescale& map : pictures) channels.push_back(pixel_range.after(map));
  const ValueRange bounds = range_over_all(channels);
  const double slack = bounds.width() / 10;
  const bool lacks_negative_half = values.low == 0 && bounds.low < -slack;
  return values.low >= bounds.low - slack && values.high <= bounds.high + slack && values.width() > slack / 2 &&
         !lacks_negative_half;
}

// Arrays taught the first input, so pictures are to reach it as the same values, or else have no preprocessing.
void follow_arrays_with_pictures(Model& model, const Port& port, const Dataset& data, const Warn& warn) {
  const InputReading& reading = *data.reading();
  const Scaling old = stored_picture_scaling(model, ignore_warning);
  const bool is_8_bit = plain_pixels_of(port).has_value();
  if (reading.origin == Origin::AsCodes && differs_from_plain_pixels(old, port)) {
    return store_picture_scaling(model, {*plain_pixels_of(port)}, warn);
  }
  if (reading.origin != Origin::OfFlags && (reading.origin != Origin::None || old.empty() || is_8_bit)) return;

  const ValueRange raw = range_over_all(measure_raw_ranges(reading.column, {}));
  const Scaling preprocessing = as_scaling(reading.preprocessing);
  const bool changes_values = std::ranges::any_of(preprocessing, [](const Rescale& map) { return map != Rescale{}; });
  if (!changes_values && !old.empty() && can_come_from(old, raw) && reading.column.array.type != TensorType::UInt8)
    return;
  std::optional<Rescale> pixels;
  if (looks_like_picture(port, data.samples_per_run()) || !old.empty()) {
    pixels = pixels_in_array(reading.column.array.type, raw);
  }
  // What is stored for an 8-bit input gets folded into the graph, which takes more than a guess.
  if (is_8_bit && pixels != Rescale{}) pixels.reset();
  store_picture_scaling(model, pixels ? one_after_another({*pixels}, preprocessing) : Scaling{}, warn);
}

DataRecord::Arrays taught_by_arrays(const Entry& entry, const Dataset& data, const Scaling& folded) {
  const InputReading& reading = *data.reading();
  const Port port = with_columns_last(entry.inputs[reading.input], data.samples_per_run(), data.signals().window);
  const Scaling scaling = one_after_another(as_scaling(reading.preprocessing), reading.input == 0 ? folded : Scaling{});
  const ChannelAxis axis =
      scaling.size() == 1 ? ChannelAxis{} : channel_axis_of(port, data.samples_per_run(), scaling.size());
  return {scaling, std::string(to_string(reading.column.array.type)), measure_raw_ranges(reading.column, axis)};
}

void store_input_metadata(Model& model, const Entry& entry, const Dataset& data, bool trains, const Warn& warn) {
  const DataRecord old = stored_record(model, ignore_warning);
  DataRecord record = old.subgraph == entry.subgraph ? old : DataRecord{entry.subgraph};
  const bool is_first = has_first_input(model, entry), has_card = is_first && entry.subgraph == 0;
  const std::optional<InputReading>& reading = data.reading();
  const bool has_flags = reading && reading->origin == Origin::OfFlags;
  if (const std::optional<Preprocessing> pictures = data.image_preprocessing()) {
    const Scaling scaling = as_scaling(*pictures);
    if (has_card && (has_flags || stored_picture_scaling(model, ignore_warning).empty())) {
      store_picture_scaling(model, scaling.empty() ? Scaling(1) : scaling, warn);
      record.arrays = {};
    }
  } else if (data.holds_clips()) {
    if (has_flags) {
      record.arrays = taught_by_arrays(entry, data, record.folded);
      record.arrays.raw_type = raw_type_of_clips;
    }
    // Or it would be folded into the graph.
    if (has_card && !stored_picture_scaling(model, ignore_warning).empty()) store_picture_scaling(model, {}, warn);
  } else if (reading) {
    if (has_flags) record.arrays = taught_by_arrays(entry, data, is_first ? record.folded : Scaling{});
    if (has_card && reading->input == 0 && !data.holds_logs())
      follow_arrays_with_pictures(model, entry.inputs[0], data, warn);
  }
  if (is_first && !data.column_names().empty()) record.columns = data.column_names();
  if (is_first) record.signals = data.signals().over(record.signals);
  if (trains) {
    record.signals.reconstructs = is_first && data.signals().reconstructs && has_own_output(model, entry);
    record.error_threshold.reset();
  }
  if (is_first && (trains || data.keypoints() > 0)) record.keypoints = data.keypoints();
  if (record != old && (!record.empty() || old.subgraph == entry.subgraph)) store_record(model, record);
}

}  // namespace

Scaling stored_picture_scaling(const Model& model, const Warn& warn) {
  return as_scaling(stored_picture_preprocessing(model, warn));
}

// x * scale + offset is (x - mean) / deviation, where the way back is x * deviation + mean.
void store_picture_scaling(Model& model, const Scaling& scaling, const Warn& warn) {
  Normalization normalization;
  for (const Rescale& back : inverse_of(scaling)) {
    normalization.mean.push_back(static_cast<float>(back.offset + 0.0));  // never -0
    normalization.deviation.push_back(static_cast<float>(back.scale));
  }
  store_normalization(model, normalization, warn);
}

StoredMetadata read_stored_metadata(const Model& model, const Entry& entry, const Warn& warn,
                                    const Detector* detector) {
  StoredMetadata stored{.bundle = model.bundle};
  if (detector != nullptr) {
    if (is_described_detector(model, entry, *detector))
      stored.class_names = stored_detector_names(model, *detector, warn);
  } else if (has_first_output(model, entry)) {
    stored.class_names = stored_class_names(model, warn);
  }
  const bool is_first = has_first_input(model, entry);
  if (is_first && entry.subgraph == 0) stored.preprocessing = stored_picture_preprocessing(model, warn);
  if (DataRecord record = stored_record(model, warn); record.subgraph == entry.subgraph) {
    stored.record = is_first ? std::move(record) : DataRecord{record.subgraph, {record.arrays.scaling}};
  }
  std::optional<int>& sample_rate = stored.record.signals.sample_rate;
  if (is_first && entry.subgraph == 0 && !sample_rate) sample_rate = stored_sample_rate(model);
  if (!has_own_output(model, entry)) {
    stored.record.signals.reconstructs = false;
    stored.record.error_threshold.reset();
  }
  return stored;
}

void store_training_metadata(Model& model, const Entry& entry, const Dataset& data, const Warn& warn,
                             const Detector* detector) {
  if (detector != nullptr) {
    if (is_described_detector(model, entry, *detector)) {
      store_detector(model, *detector, warn);
      const std::vector<std::string> names = with_every_class(data.class_names(), detector->classes);
      if (!names.empty()) store_detector_names(model, *detector, names, warn);
    }
  } else if (has_first_output(model, entry) && !data.class_names().empty() && data.keypoints() == 0) {
    const Shape& shape = entry.outputs[0].shape;
    store_class_names(model, with_every_class(data.class_names(), shape.empty() ? 1 : shape.back()), warn);
  }
  store_input_metadata(model, entry, data, /*trains=*/true, warn);
}

void store_label_columns(Model& model, const Entry& entry, const Dataset& data, const DataRequest& request) {
  if (!request.label || !has_first_input(model, entry)) return;
  if (data.target_kind(0) != TargetKind::Values || data.signals().reconstructs) return drop_label_columns(model, entry);
  DataRecord record = stored_record(model, ignore_warning);
  if (record.subgraph != entry.subgraph && !record.empty()) return;
  record.subgraph = entry.subgraph;
  const auto names = label_columns_of(request, read_stored_metadata(model, entry, ignore_warning));
  if (std::exchange(record.label_columns, names) != names) store_record(model, record);
}

void drop_label_columns(Model& model, const Entry& entry) {
  DataRecord record = stored_record(model, ignore_warning);
  if (record.subgraph == entry.subgraph && !std::exchange(record.label_columns, {}).empty())
    store_record(model, record);
}

void store_ignored_label(Model& model, const Entry& entry, std::optional<Index> label) {
  DataRecord record = stored_record(model, ignore_warning);
  if (!has_first_input(model, entry) || (record.subgraph != entry.subgraph && !record.empty())) return;
  record.subgraph = entry.subgraph;
  if (std::exchange(record.ignore_label, label) != label) store_record(model, record);
}

bool has_targets_for(const Model& model, const DataRequest& request) {
  if (request.may_have_targets()) return true;
  return !request.inputs.empty() &&
         (request.signals.reconstructs || stored_record(model, ignore_warning).signals.reconstructs);
}

void store_error_threshold(Model& model, const Entry& entry, std::optional<double> threshold) {
  DataRecord record = stored_record(model, ignore_warning);
  if (record.subgraph != entry.subgraph || !record.signals.reconstructs) return;
  if (std::exchange(record.error_threshold, threshold) != threshold) store_record(model, record);
}

void store_sample_metadata(Model& model, const Entry& entry, const Dataset& data, const Warn& warn) {
  const std::optional<InputReading>& reading = data.reading();
  const bool has_flags = reading && reading->origin == Origin::OfFlags;
  // Arrays that are taken as they are were preprocessed elsewhere, and leave the stored way to do that as right as it
  // was.
  const bool are_preprocessed =
      has_flags && !data.image_preprocessing() && as_scaling(reading->preprocessing) == Scaling(1);
  if (data.holds_clips() || (has_flags && !are_preprocessed))
    return store_input_metadata(model, entry, data, /*trains=*/false, warn);
  if ((data.column_names().empty() && !data.holds_logs()) || !has_first_input(model, entry)) return;
  DataRecord record = read_stored_metadata(model, entry, ignore_warning).record;
  record.subgraph = entry.subgraph;
  if (!data.column_names().empty()) record.columns = data.column_names();
  if (data.holds_logs()) record.signals.window = data.signals().window;
  store_record(model, record);
}

void store_plain_pixels(Model& model, const Warn& warn) {
  const Entry entry = main_entry(model);
  if (entry.inputs.empty() || stored_record(model, ignore_warning).signals.sample_rate) return;
  const Port& port = entry.inputs[0];
  const std::optional<Rescale> plain = plain_pixels_of(port);
  if (!plain || !looks_like_picture(port, fixed_batch(entry.inputs, entry.outputs))) return;
  if (!differs_from_plain_pixels(stored_picture_scaling(model, warn), port))
    store_picture_scaling(model, {*plain}, warn);
}

std::vector<std::string> with_every_class(std::vector<std::string> names, Index classes) {
  while (!names.empty() && std::ssize(names) < classes) names.push_back(std::to_string(names.size()));
  return names;
}

}  // namespace circlet
