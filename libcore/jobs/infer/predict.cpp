#include "jobs/infer/predict.h"

#include <algorithm>
#include <array>
#include <utility>

#include "data/files/npy_header.h"
#include "data/files/port_files.h"
#include "edit/data_metadata.h"
#include "jobs/draw/draw_findings.h"
#include "jobs/infer/evaluate.h"
#include "jobs/probe/picture_range.h"
#include "jobs/session/run_calls.h"
#include "jobs/session/session.h"
#include "primitives/exchange.h"
#include "quantize/simulate/quantized_values.h"
#include "runtime/cpu_count.h"

namespace circlet {
namespace {

// Runs are joined along axis 0, less the padding of the last one.
Shape joined_shape(const Port& output, const Dataset& data, const std::optional<CallScores>& calls) {
  if (data.is_one_run() && !calls) return output.shape;
  const Index rows = calls ? calls->calls() : data.size();
  if (output.shape.empty()) return {rows};
  Shape shape = output.shape;
  shape[0] = shape[0] / data.samples_per_run() * rows;
  return shape;
}

// Each thread puts its runs into their places in the files, and in the ranking, which is the last output. Short runs
// are gathered until the batch ends, since a write for each would cost a small model a tenth of its time.
class PredictionSink : public OutputSink {
 public:
  explicit PredictionSink(Prediction& prediction) : prediction_(prediction) {
    for (const Prediction::File& file : prediction.files) {
      const std::string header = npy_header(file.type, file.shape);
      prediction.arrays.emplace_back(file.path).append(std::as_bytes(std::span(header)));
      streams_.push_back({.header_bytes = std::ssize(header), .element_bytes = bits_per_element(file.type) / 8});
    }
  }

  void start(const DataBatch& batch) {
    first_run_ = batch.first() / batch.samples_per_run();
    for (std::size_t output = 0; output < streams_.size(); ++output) {
      const Prediction::File& file = prediction_.files[output];
      Stream& stream = streams_[output];
      const Index run_bytes = file.run_elements * stream.element_bytes;
      const Index rest = element_count(file.shape) * stream.element_bytes - first_run_ * run_bytes;
      if (run_bytes <= most_gathered_run_bytes) stream.gathered.resize(std::min(batch.runs() * run_bytes, rest));
    }
  }

  void finish_batch() const {
    for (std::size_t output = 0; output < streams_.size(); ++output) {
      const Stream& stream = streams_[output];
      const Index first = first_run_ * prediction_.files[output].run_elements;
      prediction_.arrays[output].write_at(stream.header_bytes + first * stream.element_bytes, stream.gathered);
    }
  }

  void write(int output, Index run, std::span<const float> values) const override { store(output, run, values); }
  void write(int output, Index run, std::span<const std::int64_t> values) const override { store(output, run, values); }

 private:
  static constexpr Index most_gathered_run_bytes = 1024;

  struct Stream {
    Index header_bytes = 0;
    Index element_bytes = 0;
    mutable std::vector<std::byte> gathered;  // the batch's, if its runs are short; a thread writes only its own
  };

  template <class T>
  void store(int output, Index run, std::span<const T> values) const {
    if (output == std::ssize(prediction_.files)) return add_guesses(*prediction_.ranking, first_run_ + run, values);
    const Prediction::File& file = prediction_.files[output];
    const Stream& stream = streams_[output];
    const Index size = stream.element_bytes;
    const Index first = (first_run_ + run) * std::ssize(values);
    const Index kept = std::min(std::ssize(values), element_count(file.shape) - first);
    if (!stream.gathered.empty()) {
      return encode(file.type, values.first(kept), stream.gathered.data() + run * std::ssize(values) * size);
    }
    constexpr Index chunk = 4096;
    std::array<std::byte, chunk * sizeof(double)> bytes;
    for (Index done = 0; done < kept; done += chunk) {
      const Index count = std::min(chunk, kept - done);
      encode(file.type, values.subspan(done, count), bytes.data());
      prediction_.arrays[output].write_at(stream.header_bytes + (first + done) * size,
                                          std::span(bytes).first(count * size));
    }
  }

  Prediction& prediction_;
  std::vector<Stream> streams_;  // by file
  Index first_run_ = 0;
};

void add_arrays(Prepared& prepared, const std::vector<std::string>& arrays, Prediction& prediction) {
  const auto paths = assign_to_ports(arrays, prepared.entry.outputs, "o");
  for (std::size_t position = 0; position < paths.size(); ++position) {
    if (!paths[position]) continue;
    const Port& port = prepared.entry.outputs[position];
    const Tensor& tensor = prepared.model.subgraphs[prepared.entry.subgraph].tensors[port.tensor];
    const Value output = prepared.output(position);
    emit_output(tensor.quantized() ? codes_of(output, tensor) : output, static_cast<int>(prediction.files.size()));
    const std::string& name = port.signature_name.empty() ? port.name : port.signature_name;
    prediction.files.push_back(
        {*paths[position], name, port.type, joined_shape(port, *prepared.data, prediction.calls), output.count()});
  }
}

// Gives the output that its name picks, if it has one.
std::optional<int> open_table(const Entry& entry, const std::string& table, Prediction& prediction) {
  const auto paths = assign_to_ports({&table, 1}, entry.outputs, "o");
  const auto path = std::ranges::find_if(paths, [](const auto& assigned) { return assigned.has_value(); });
  prediction.table.emplace(**path);
  return *path != table ? std::optional(static_cast<int>(path - paths.begin())) : std::nullopt;
}

// Nothing where the findings would go unused: a mask has no rows, and is only drawn.
std::optional<Sought> choose_sought(Prepared& prepared, const PredictOutputs& wanted, bool names_output) {
  if (wanted.has_only_arrays()) return std::nullopt;
  std::optional<Sought> sought = sought_by(prepared);
  const bool has_rows = sought && sought->kind != Sought::Masks;
  const auto require_kind = [&](bool holds, std::string_view purpose, std::string_view kinds) {
    if (holds) return;
    fail(Code::Usage,
         "{} needs {}, found the outputs {}. A grid or keypoints are known by labelled @data or by circlet's training, "
         "and boxes without post-processing by @anchors",
         purpose, kinds, describe_ports(prepared.entry.outputs));
  };
  require_kind(!wanted.results || has_rows, "a file of COCO results", "a detector or a keypoint model");
  require_kind(!wanted.draw_folder || sought, "drawing", "a detector, a keypoint model or a segmenter");
  const bool has_scores = sought && (sought->kind == Sought::Objects || (!has_rows && sought->mask.channels == 1));
  require_kind(!wanted.threshold || has_scores, "a threshold",
               "a detector, a mask of one channel, or recordings in a stream");
  if (wanted.draw_folder && !prepared.data->image_preprocessing()) {
    fail(Code::Usage, "drawing needs picture files as @data, found arrays");
  }
  return wanted.draw_folder || wanted.results || (has_rows && !names_output) ? sought : std::nullopt;
}

void write_outputs(Prepared prepared, const RunSettings& settings, Prediction& prediction) {
  const Dataset& data = *prepared.data;
  PredictionSink outputs(prediction);
  const int arrays = static_cast<int>(prediction.files.size());
  if (prediction.calls)
    return prediction.calls->run(std::move(prepared), settings, outputs, arrays, prediction.ranking);
  if (data.holds_calls()) {
    write_highest(std::move(prepared), settings, outputs, arrays + (prediction.ranking ? 1 : 0));
  } else {
    Session session(compile(std::move(prepared), settings, inference_batch(data)));
    session.infer({data}, &outputs,
                  {.before = [&](const DataBatch& batch) { outputs.start(batch); },
                   .after = [&](const DataBatch&) { outputs.finish_batch(); }});
  }
  if (prediction.ranking) require_numbers(*prediction.ranking);
}

void find_and_draw(Prepared prepared, const RunSettings& settings, const Sought& sought, const PredictOutputs& wanted,
                   Prediction& prediction) {
  if (wanted.results) prediction.results.emplace(*wanted.results);
  const std::vector<Drawing> drawings =
      wanted.draw_folder ? plan_drawings(*prepared.data, *wanted.draw_folder) : std::vector<Drawing>{};
  FindingLimits limits{.most = wanted.top};
  if (wanted.threshold) limits.threshold = *wanted.threshold;
  prediction.findings.emplace(std::move(prepared), settings, sought, limits);
  if (!wanted.draw_folder) return;
  draw_findings(*prediction.findings, drawings, *wanted.draw_folder, settings.threads.value_or(usable_cpus()));
  prediction.drawn = std::ssize(drawings);
}

}  // namespace

std::vector<OutputFile*> Prediction::output_files() {
  std::vector<OutputFile*> all;
  all.reserve(arrays.size() + 2);
  for (OutputFile& array : arrays) all.push_back(&array);
  if (table) all.push_back(&*table);
  if (results) all.push_back(&*results);
  return all;
}

Prediction predict(const Model& model, const RunSettings& settings, PredictOutputs wanted, const Warn& warn) {
  // A model needs no data if it has no inputs, or is cut where it reads none.
  if (settings.data.empty() && settings.entry.outputs.empty() && !choose_entry(model, settings.entry).inputs.empty()) {
    fail(Code::Usage, "predicting needs data: pass @data or @input");
  }
  const DataAim aim{.purpose = DataPurpose::Evaluation, .reads_targets = false};
  Prepared prepared = with_picture_range(prepare(model, settings, nullptr, warn, aim), settings);
  Prediction prediction{prepared.data->size()};
  if (prepared.data->holds_calls()) {
    prepared = lowered_for_calls(std::move(prepared));
    if (settings.entry.stream) prediction.calls.emplace(prepared.data, std::exchange(wanted.threshold, std::nullopt));
  }
  const std::optional<int> named = wanted.table ? open_table(prepared.entry, *wanted.table, prediction) : std::nullopt;
  const std::optional<Sought> sought = choose_sought(prepared, wanted, named.has_value());
  if (wanted.kept_columns) {
    if (prediction.calls || sought)
      fail(Code::Usage, "@keep_columns is for results with a row a sample, and not for streams, objects or drawings");
    prediction.kept = read_kept_columns(*wanted.kept_columns, *prepared.data, settings.data,
                                        read_stored_metadata(model, prepared.entry, ignore_warning));
  }
  add_arrays(prepared, wanted.arrays, prediction);
  if (prepared.data->signals().reconstructs && !sought && named.value_or(0) == 0) {
    prediction.errors = {prepared.data, reconstruction_errors(prepare(Workload(prepared)), settings),
                         read_stored_metadata(model, prepared.entry, ignore_warning).record.error_threshold};
    if (!prediction.files.empty()) write_outputs(std::move(prepared), settings, prediction);
    return prediction;
  }
  if (wanted.table ? named || !sought || sought->kind == Sought::Masks : !sought && wanted.arrays.empty()) {
    prediction.ranking = start_ranking(prepared, named, wanted.top.value_or(1));
    emit_output(prepared.output(prediction.ranking->output), static_cast<int>(prediction.files.size()));
  }
  if (!sought) {
    write_outputs(std::move(prepared), settings, prediction);
  } else if (!prediction.ranking && prediction.files.empty()) {
    find_and_draw(std::move(prepared), settings, *sought, wanted, prediction);
  } else {  // Both are seldom wanted, so each has a pass of its own.
    Prepared again = prepare(Workload(prepared));
    write_outputs(std::move(prepared), settings, prediction);
    find_and_draw(std::move(again), settings, *sought, wanted, prediction);
  }
  return prediction;
}

}  // namespace circlet
