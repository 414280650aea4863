#include "jobs/predict.h"

#include <array>

#include "data/npy_header.h"
#include "data/port_files.h"
#include "io/output_file.h"
#include "jobs/prepare.h"
#include "primitives/exchange.h"
#include "runtime/data_batch.h"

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

// Each thread writes its runs straight to their places in the files.
class NpyOutputs : public OutputSink {
 public:
  void add(const Prediction::File& file) {
    const std::string header = npy_header(file.type, file.shape);
    arrays_.push_back({OutputFile(file.path), file.type, std::ssize(header), element_count(file.shape)});
    arrays_.back().file.append(std::as_bytes(std::span(header)));
  }

  void start_batch(Index first_run) { first_run_ = first_run; }
  void write(int output, Index run, std::span<const float> values) const override { store(output, run, values); }
  void write(int output, Index run, std::span<const std::int64_t> values) const override { store(output, run, values); }

  void commit() {
    for (Array& array : arrays_) array.file.commit();
  }

 private:
  struct Array {
    OutputFile file;
    TensorType type;
    Index header_bytes;
    Index elements;
  };

  template <class T>
  void store(int output, Index run, std::span<const T> values) const {
    constexpr Index chunk = 4096;
    std::array<std::byte, chunk * sizeof(double)> bytes;
    const Array& array = arrays_[output];
    const Index size = bits_per_element(array.type) / 8;
    const Index first = (first_run_ + run) * std::ssize(values);
    const Index kept = std::min(std::ssize(values), array.elements - first);
    for (Index done = 0; done < kept; done += chunk) {
      const Index count = std::min(chunk, kept - done);
      encode(array.type, values.subspan(done, count), bytes.data());
      array.file.write_at(array.header_bytes + (first + done) * size, std::span(bytes).first(count * size));
    }
  }

  std::vector<Array> arrays_;
  Index first_run_ = 0;
};

}  // namespace

Prediction predict(const Model& model, const RunSettings& settings, const std::vector<std::string>& files,
                   const Warn& warn) {
  Prepared prepared = prepare_to_run(model, settings, false, warn);
  const Dataset& data = *prepared.data;
  const auto paths = assign_to_ports(files, prepared.entry.outputs, "-o");
  Prediction prediction{data.size()};
  NpyOutputs outputs;
  for (std::size_t position = 0; position < paths.size(); ++position) {
    if (!paths[position]) continue;
    const Port& port = prepared.entry.outputs[position];
    emit_output(prepared.forward.graph.value(prepared.forward.outputs[position]),
                static_cast<int>(prediction.files.size()));
    const std::string& name = port.signature_name.empty() ? port.name : port.signature_name;
    prediction.files.push_back({*paths[position], name, port.type, joined_shape(port, data)});
    outputs.add(prediction.files.back());
  }

  const Compiled compiled = compile(prepared, settings, inference_batch(data));
  Executor executor(prepared.model, compiled.program, compiled.layout);
  const SampleOrder order = SampleOrder::in_file_order(data.size());
  const Index batch_size = compiled.layout.strategy.runs_per_batch * data.samples_per_run();
  for (Index first = 0; first < data.size(); first += batch_size) {
    outputs.start_batch(first / data.samples_per_run());
    executor.infer(DataBatch(data, order, first, std::min(batch_size, data.size() - first)), &outputs);
  }
  outputs.commit();
  return prediction;
}

}  // namespace circlet
