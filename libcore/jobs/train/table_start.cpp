#include "jobs/train/table_start.h"

#include <array>
#include <cmath>

#include "edit/operands.h"
#include "edit/tail.h"
#include "jobs/probe/head_start.h"
#include "jobs/probe/sample_errors.h"
#include "jobs/probe/watch.h"
#include "jobs/train/headed_model.h"
#include "quantize/scheme/real_values.h"

namespace circlet {
namespace {

constexpr Index judged_samples = 512;

bool is_float_network_of_vectors(const Prepared& prepared) {
  const Subgraph& subgraph = prepared.model.subgraphs[prepared.entry.subgraph];
  const auto is_stored_otherwise = [](const Tensor& tensor) {
    return tensor.has_scales() || tensor.sparsity || tensor.type == TensorType::Float16;
  };
  const std::vector<Port>& inputs = prepared.entry.inputs;
  if (inputs.size() != 1 || inputs[0].shape.size() != 2 || !is_float(inputs[0].type)) return false;
  if (prepared.entry.outputs.size() != 1 || std::ranges::any_of(subgraph.tensors, is_stored_otherwise)) return false;
  const Tail tail = read_tail(prepared.model, prepared.entry);
  return can_fit_head(prepared.model, prepared.entry, *prepared.data) && tail.between.empty() &&
         !subgraph.operators[tail.source].options.flag("fused_activation_function");
}

// Its weights then meet each column as they met one of mean 0 and deviation 1.
std::optional<Model> with_standardizing_first_layer(const Prepared& prepared) {
  const Entry& entry = prepared.entry;
  const Subgraph& subgraph = prepared.model.subgraphs[entry.subgraph];
  const int index = prepared.selected.front().entry_op;
  const Operator& layer = subgraph.operators[index];
  if (prepared.model.type_of(layer) != "FULLY_CONNECTED" || layer.inputs[0] != entry.inputs[0].tensor ||
      index == find_head(prepared.model, entry) || prepared.selected.front().position != 1) {
    return std::nullopt;
  }
  const Shape shape = subgraph.tensors[layer.inputs[1]].shape;
  const Index units = shape[0], columns = shape[1];
  if (element_count(entry.inputs[0].shape) != columns * prepared.samples_per_run()) return std::nullopt;

  const Index samples = std::min(judged_samples, prepared.data->size());
  const SampleOrder order = watching_order(*prepared.data);
  std::vector<double> means(columns), squares(columns);
  std::vector<float> row(columns);
  for (Index sample = 0; sample < samples; ++sample) {
    prepared.data->read_input(0, order[sample], row);
    for (Index column = 0; column < columns; ++column) {
      means[column] += row[column] / static_cast<double>(samples);
      squares[column] += std::pow(row[column], 2) / static_cast<double>(samples);
    }
  }

  const bool can_centre = has_bias(layer) && !prepared.model.data_of(subgraph.tensors[layer.inputs[2]]).empty();
  std::vector<float> weights = real_elements(prepared.model, subgraph.tensors[layer.inputs[1]]);
  std::vector<float> bias = can_centre ? real_elements(prepared.model, subgraph.tensors[layer.inputs[2]]) : row;
  for (Index column = 0; column < columns; ++column) {
    const double centre = can_centre ? means[column] : 0, variance = squares[column] - centre * centre;
    const double deviation = variance > 1e-10 * squares[column] ? std::sqrt(variance) : std::max(1.0, std::abs(centre));
    for (Index unit = 0; unit < units; ++unit) {
      weights[unit * columns + column] /= static_cast<float>(deviation);
      if (can_centre) bias[unit] -= static_cast<float>(weights[unit * columns + column] * centre);
    }
  }
  Model model = prepared.model;
  set_constant_operand(model, entry.subgraph, index, 1, shape, std::move(weights));
  if (can_centre) set_constant_operand(model, entry.subgraph, index, 2, {units}, std::move(bias));
  return model;
}

enum class Restart { No, LastLayer, BothLayers };

Restart choose_restart(const Prepared& prepared, const std::optional<Model>& standardized,
                       const RunSettings& settings) {
  const Entry& entry = prepared.entry;
  const SampleErrors as_it_is = output_errors(prepared.model, entry, prepared.data, judged_samples, settings);
  if (as_it_is.mean() < constant_errors(prepared.model, entry, *prepared.data, judged_samples).mean() / 3) {
    return Restart::No;
  }
  const auto when_fitted = [&](const Model& model) {
    return held_out_errors(model, entry, prepared.data, judged_samples, settings);
  };
  const SampleErrors last = when_fitted(prepared.model), both = standardized ? when_fitted(*standardized) : last;
  const bool needs_both = both.mean() < 0.9 * last.mean();
  if (!(needs_both ? both : last).are_clearly_fewer_than(as_it_is)) return Restart::No;
  return needs_both ? Restart::BothLayers : Restart::LastLayer;
}

}  // namespace

std::optional<Model> restarted_for_table(const Prepared& prepared, const TrainSettings& settings,
                                         const std::function<void()>& poll) {
  if (!is_float_network_of_vectors(prepared)) return std::nullopt;
  const std::optional<Model> standardized = with_standardizing_first_layer(prepared);
  std::array restart{choose_restart(prepared, standardized, settings.run)};
  settings.run.cluster->follow_leader(std::as_writable_bytes(std::span(restart)));
  if (restart[0] == Restart::No) return std::nullopt;
  Model model = restart[0] == Restart::BothLayers ? *standardized : prepared.model;
  start_head(model, prepared, settings, poll);
  return model;
}

}  // namespace circlet
