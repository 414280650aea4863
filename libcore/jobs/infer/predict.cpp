#include "jobs/infer/predict.h"

#include <algorithm>
#include <array>

#include "data/files/npy_header.h"
#include "data/files/port_files.h"
#include "jobs/probe/picture_range.h"
#include "jobs/session/session.h"
#include "primitives/exchange.h"
#include "quantize/simulate/quantized_values.h"

namespace circlet {
namespace {

// Runs are joined along axis 0, less the padding of the last one.
Shape joined_shape(const Port& output, const Dataset& data) {
  if (data.is_one_run()) return output.shape;
  if (output.shape.empty()) return {data.size()};
  Shape shape = output.shape;
  shape[0] = shape[0] / data.samples_per_run() * data.size();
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
    prediction.files.push_back({*paths[position], name, port.type, joined_shape(port, *prepared.data), output.count()});
  }
}

void add_ranking(Prepared& prepared, const PredictOutputs& wanted, Prediction& prediction) {
  std::optional<int> named_output;
  if (wanted.table) {
    const auto paths = assign_to_ports({&*wanted.table, 1}, prepared.entry.outputs, "o");
    const auto path = std::ranges::find_if(paths, [](const auto& assigned) { return assigned.has_value(); });
    if (*path != wanted.table) named_output = static_cast<int>(path - paths.begin());
    prediction.table.emplace(**path);
  }
  prediction.ranking = start_ranking(prepared, named_output, wanted.top);
  emit_output(prepared.output(prediction.ranking->output), static_cast<int>(prediction.files.size()));
}

}  // namespace

std::vector<OutputFile*> Prediction::output_files() {
  std::vector<OutputFile*> all;
  all.reserve(arrays.size() + 1);
  for (OutputFile& array : arrays) all.push_back(&array);
  if (table) all.push_back(&*table);
  return all;
}

Prediction predict(const Model& model, const RunSettings& settings, const PredictOutputs& wanted, const Warn& warn) {
  // A model needs no data if it has no inputs, or is cut where it reads none.
  if (settings.data.empty() && settings.entry.outputs.empty() && !choose_entry(model, settings.entry).inputs.empty()) {
    fail(Code::Usage, "predicting needs data: pass @data or @input");
  }
  const DataAim aim{.purpose = DataPurpose::Evaluation, .reads_targets = false};
  Prepared prepared = with_picture_range(prepare(model, settings, nullptr, warn, aim), settings);
  const Dataset& data = *prepared.data;
  Prediction prediction{data.size()};
  add_arrays(prepared, wanted.arrays, prediction);
  if (wanted.needs_ranking()) add_ranking(prepared, wanted, prediction);
  PredictionSink outputs(prediction);

  Session session(compile(std::move(prepared), settings, inference_batch(data)));
  session.infer({data}, &outputs,
                {.before = [&](const DataBatch& batch) { outputs.start(batch); },
                 .after = [&](const DataBatch&) { outputs.finish_batch(); }});
  if (prediction.ranking) require_numbers(*prediction.ranking);
  return prediction;
}

}  // namespace circlet
