// The part of dataset.h that is asked before a Dataset is opened.
#include <algorithm>

#include "data/clip_shapes.h"
#include "data/dataset.h"
#include "data/input_shapes.h"
#include "data/sources/source.h"

namespace circlet {
namespace {

// An input of one open axis has no batch if it takes sound.
bool may_be_waveform(const DataRequest& request, const Port& input) {
  return has_open_length(input) && !names_pipe(request);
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
  if (!request.path || names_pipe(request)) return Labelling::Plain;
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

}  // namespace circlet
