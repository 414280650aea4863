#include "jobs/remember.h"

#include "format/remembered.h"

namespace circlet {
namespace {

bool starts_alike(const Entry& entry, const std::vector<Port>& ports, const std::vector<int>& declared) {
  return entry.subgraph == 0 && !ports.empty() && !declared.empty() && ports[0].tensor == declared[0];
}

// (x * scale + offset - mean) / deviation is (x - (mean - offset) / scale) / (deviation / scale).
Normalization as_normalization(const Preprocessing& steps) {
  const auto [scale, offset] = steps.rescale.value_or(Rescale{});
  const auto of_channel = [](const std::vector<double>& values, std::size_t channel, double absent) {
    return values.empty() ? absent : values[channel % values.size()];
  };
  Normalization normalization;
  for (std::size_t channel = 0; channel < std::max({steps.mean.size(), steps.deviation.size(), 1UL}); ++channel) {
    normalization.mean.push_back(static_cast<float>((of_channel(steps.mean, channel, 0) - offset) / scale));
    normalization.deviation.push_back(static_cast<float>(of_channel(steps.deviation, channel, 1) / scale));
  }
  return normalization;
}

}  // namespace

Remembered recall(const Model& model, const Entry& entry, const Warn& warn) {
  Remembered remembered;
  if (starts_alike(entry, entry.outputs, model.subgraphs[0].outputs)) {
    remembered.class_names = stored_class_names(model, warn);
  }
  if (starts_alike(entry, entry.inputs, model.subgraphs[0].inputs)) {
    const auto [mean, deviation] = stored_normalization(model, warn);
    remembered.preprocessing = {.mean = {mean.begin(), mean.end()}, .deviation = {deviation.begin(), deviation.end()}};
  }
  return remembered;
}

void remember(Model& model, const Entry& entry, const Dataset& data, const Warn& warn) {
  if (starts_alike(entry, entry.outputs, model.subgraphs[0].outputs) && !data.class_names().empty()) {
    const Shape& shape = entry.outputs[0].shape;
    store_class_names(model, with_every_class(data.class_names(), shape.empty() ? 1 : shape.back()), warn);
  }
  const std::optional<Preprocessing> preprocessing = data.image_preprocessing();
  if (starts_alike(entry, entry.inputs, model.subgraphs[0].inputs) && preprocessing) {
    store_normalization(model, as_normalization(*preprocessing), warn);
  }
}

std::vector<std::string> with_every_class(std::vector<std::string> names, Index classes) {
  while (!names.empty() && std::ssize(names) < classes) names.push_back(std::to_string(names.size()));
  return names;
}

}  // namespace circlet
