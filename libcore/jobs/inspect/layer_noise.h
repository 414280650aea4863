// Where another model, such as a quantized copy, departs from a model on data.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "jobs/inspect/paired_runs.h"

namespace circlet {

// A figure is 10 log10(sum of the model's squares / sum of the differences' squares), or nothing if they are exact.
struct LayerNoise {
  int op = 0, other_op = 0;
  std::optional<double> sqnr_db;
  std::optional<double> own_sqnr_db;  // of the other's operator on the model's exact inputs
  bool is_rescaled = false;           // the other has an operand in other units, which the figures leave out
  bool can_keep_float = false;        // only the other computes it with integers
};

// No figure is lower, so that one without a signal, or with differences that are not finite, is still a number.
inline constexpr double least_sqnr_db = -200;

struct NoiseByLayer {
  int subgraph = 0;
  Index samples = 0;
  std::vector<LayerNoise> layers;
  std::vector<int> unmatched;  // the model's operators that have no counterpart with the same shapes
};

// Both get the same real numbers: the settings' data, as `model` reads it. Throws if no operator can be compared.
NoiseByLayer measure_layer_noise(const Model& model, const Model& other, const std::string& other_name,
                                 const RunSettings& settings, const Warn& warn, const StageProgress& progress);

// The few that lose most by themselves, the worst first.
std::vector<LayerNoise> worst_layers(const NoiseByLayer& noise);

}  // namespace circlet
