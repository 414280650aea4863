// What `inspect` prints.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "commands/inspect/layers_report.h"
#include "commands/inspect/weights_report.h"
#include "jobs/inspect/describe.h"
#include "jobs/inspect/describe_backward.h"
#include "jobs/inspect/describe_signals.h"
#include "term/log.h"

namespace circlet::app {

struct ModelReport {
  std::string path;
  Model model;
  ModelCosts costs;
  std::optional<SignalFeed> feed;
  std::optional<BackwardPass> backward;
  std::optional<std::vector<WeightStatistics>> weights;
  std::optional<ComparisonReport> diff;
  std::optional<NoiseByLayer> noise;
};

// What signatures call a subgraph's inputs and outputs, by tensor.
struct PortNames {
  std::map<int, std::string> inputs, outputs;
};
std::vector<PortNames> signature_names(const Model& model);

std::string quantization_text(const Tensor& tensor);  // "scale 0.0039, zero -128"; empty without a scale

std::string model_text(const ModelReport& report, Verbosity verbosity);
std::string model_json(const ModelReport& report);

inline const char* format_name(Format format) { return format == Format::Circle ? "circle" : "tflite"; }
inline const char* format_name(const Model& model) {
  return model.bundle.empty() ? format_name(model.format) : "litertlm";
}

// As the file's own schema spells it. Options carry circle's names, and tflite differs in two.
inline std::string_view option_name(Format format, std::string_view name) {
  if (format == Format::Tflite && name == "adjoint_lhs") return "adj_x";
  if (format == Format::Tflite && name == "adjoint_rhs") return "adj_y";
  return name;
}

}  // namespace circlet::app
