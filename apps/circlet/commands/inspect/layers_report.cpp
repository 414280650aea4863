#include "commands/inspect/layers_report.h"

#include <algorithm>
#include <cmath>

#include "render/table.h"
#include "term/text.h"
#include "term/units.h"

namespace circlet::app {
namespace {

std::vector<int> operators_to_keep_float(const NoiseByLayer& noise) {
  std::vector<int> operators;
  for (const LayerNoise& layer : worst_layers(noise)) {
    if (layer.can_keep_float) operators.push_back(layer.op);
  }
  return operators;
}

std::string advice_text(const Model& model, const NoiseByLayer& noise) {
  const std::vector<LayerNoise> worst = worst_layers(noise);
  if (worst.empty()) return "No layer loses anything that matters.\n";
  std::string text = "These lose most by themselves:\n", flags;
  for (const LayerNoise& layer : worst) {
    text += fmt::format("  {}: {}\n", printable(operator_label(model, noise.subgraph, layer.op)),
                        decibel_text(layer.own_sqnr_db));
  }
  for (const int op : operators_to_keep_float(noise)) flags += fmt::format(" --keep-float {}", op);
  return flags.empty() ? text : text + fmt::format("To leave layers in float, export again with{}\n", flags);
}

}  // namespace

std::string decibel_text(std::optional<double> figure) { return figure ? fmt::format("{:.1f} dB", *figure) : "exact"; }

std::string layers_text(const Model& model, const NoiseByLayer& noise) {
  const Subgraph& graph = model.subgraphs[noise.subgraph];
  Table table({{"#", Table::Number},
               {"Type", Table::Label},
               {"Output", Table::Elastic},
               {"SQNR", Table::Number},
               {"Own SQNR", Table::Number},
               {"Note"}});
  for (const LayerNoise& layer : noise.layers) {
    const Operator& op = graph.operators[layer.op];
    table.add({std::to_string(layer.op), model.type_of(op), op.outputs[0] < 0 ? "" : graph.tensors[op.outputs[0]].name,
               decibel_text(layer.sqnr_db), decibel_text(layer.own_sqnr_db), layer.is_rescaled ? "rescaled" : ""});
  }
  std::string text = heading("Layers, on " + counted(noise.samples, "sample")) + table.render() +
                     "Higher is closer. Own SQNR is with exact inputs, so it leaves out earlier layers' errors.\n";
  if (std::ranges::any_of(noise.layers, &LayerNoise::is_rescaled)) {
    text += "Rescaled channels, which later weights undo, are compared in this model's units.\n";
  }
  std::vector<std::string> unmatched(noise.unmatched.size());
  std::ranges::transform(noise.unmatched, unmatched.begin(), [](int op) { return std::to_string(op); });
  if (!unmatched.empty()) text += fmt::format("Operators without a counterpart: {}\n", join(unmatched, ", "));
  return text + advice_text(model, noise);
}

void add_layers_json(Json& report, const Model& model, const NoiseByLayer& noise) {
  const auto row = [&](const LayerNoise& layer) {
    // An infinite figure is written as null.
    return Json::object({{"operator", layer.op},
                         {"type", model.type_of(model.subgraphs[noise.subgraph].operators[layer.op])},
                         {"other_operator", layer.other_op},
                         {"sqnr_db", layer.sqnr_db.value_or(INFINITY)},
                         {"own_sqnr_db", layer.own_sqnr_db.value_or(INFINITY)},
                         {"rescaled", layer.is_rescaled}});
  };
  report.add("layers", Json::array(noise.layers, row));
  report.add("layer_summary",
             Json::object({{"subgraph", noise.subgraph},
                           {"samples", noise.samples},
                           {"unmatched", noise.unmatched},
                           {"worst", Json::array(worst_layers(noise), [](const LayerNoise& l) { return Json(l.op); })},
                           {"keep_float", operators_to_keep_float(noise)}}));
}

}  // namespace circlet::app
