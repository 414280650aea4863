#include "commands/inspect/weights_report.h"

#include "commands/inspect/model_report.h"
#include "render/table.h"
#include "term/text.h"
#include "term/units.h"

namespace circlet::app {
namespace {

using enum Table::Kind;
using Spread = WeightStatistics::Spread;

const Tensor& tensor_at(const Model& model, TensorRef ref) { return model.subgraphs[ref.subgraph].tensors[ref.tensor]; }
std::string subgraph_cell(const Model& model, int index) {
  return model.subgraphs.size() == 1 ? "" : std::to_string(index);
}
std::string real_text(double value) { return fmt::format("{:.4g}", value); }

std::optional<std::string> note_on(const WeightStatistics& weight) {
  if (!weight.readable) return "not plain numbers";
  if (!weight.in_real_units) return "stored codes: its quantization does not fit";
  return std::nullopt;
}

std::string structure_text(const std::vector<Difference>& differences) {
  if (differences.empty()) return "The structure is the same.\n";
  Table table({{"Where", Elastic}, {"What", Label}, {"This model", Elastic}, {"The other", Elastic}});
  for (const Difference& d : differences) {
    std::vector<std::string> cells{d.place, d.aspect, d.value.value_or("(none)"), d.other_value.value_or("(none)")};
    const bool is_operator = d.place.find("operator ") != std::string::npos;
    is_operator ? table.add_whole(std::move(cells)) : table.add(std::move(cells));
  }
  return table.render();
}

std::string movement_text(const Model& model, const Comparison& comparison) {
  const Index moved = comparison.moved_weights();
  std::string total =
      fmt::format("{} of {} moved.\n", grouped(moved), counted(std::ssize(comparison.weights), "matched constant"));
  if (moved == 0) return total;
  Table table({{"Subgraph", Number},
               {"#", Number},
               {"Type", Label},
               {"In", Number},
               {"Name", Elastic},
               {"Changed", Number},
               {"Largest", Number},
               {"Relative L2", Number}});
  for (const auto& [subgraph, op, position, tensor, other_tensor, distance] : comparison.weights) {
    if (distance.changed == 0) continue;
    table.add({subgraph_cell(model, subgraph), op < 0 ? "" : std::to_string(op),
               op < 0 ? "output" : model.type_of(model.subgraphs[subgraph].operators[op]), std::to_string(position),
               tensor_at(model, {subgraph, tensor}).name, grouped(distance.changed), real_text(distance.largest),
               real_text(distance.relative_l2)});
  }
  return table.render() + total;
}

}  // namespace

std::string weights_text(const Model& model, const std::vector<WeightStatistics>& weights) {
  Table table({{"Subgraph", Number},
               {"#", Number},
               {"Name", Elastic},
               {"Type"},
               {"Count", Number},
               {"Min", Number},
               {"Max", Number},
               {"Mean", Number},
               {"Std", Number},
               {"Zeros", Number},
               {"NaN/Inf", Number},
               {"Note", Wrapped}});
  for (const WeightStatistics& weight : weights) {
    const Tensor& tensor = tensor_at(model, weight.tensor);
    const auto cell = [&](double Spread::* field) { return weight.spread ? real_text(*weight.spread.*field) : ""; };
    table.add({subgraph_cell(model, weight.tensor.subgraph), std::to_string(weight.tensor.tensor), tensor.name,
               to_string(tensor.type), grouped(weight.elements), cell(&Spread::min), cell(&Spread::max),
               cell(&Spread::mean), cell(&Spread::deviation), weight.readable ? grouped(weight.zeros) : "",
               weight.non_finite > 0 ? grouped(weight.non_finite) : "", note_on(weight).value_or("")});
  }
  return heading("Constants, in real units") + (weights.empty() ? "None.\n" : table.render());
}

Json weights_json(const Model& model, const std::vector<WeightStatistics>& weights) {
  return Json::array(weights, [&](const WeightStatistics& weight) {
    const auto number = [&](double Spread::* field) { return weight.spread ? *weight.spread.*field : Json(); };
    return Json::object({{"subgraph", weight.tensor.subgraph},
                         {"tensor", weight.tensor.tensor},
                         {"name", tensor_at(model, weight.tensor).name},
                         {"elements", weight.elements},
                         {"min", number(&Spread::min)},
                         {"max", number(&Spread::max)},
                         {"mean", number(&Spread::mean)},
                         {"std", number(&Spread::deviation)},
                         {"zeros", weight.readable ? weight.zeros : Json()},
                         {"non_finite", weight.readable ? weight.non_finite : Json()},
                         {"note", note_on(weight)}});
  });
}

std::string comparison_text(const Model& model, const ComparisonReport& report) {
  return heading(fmt::format("Structure, against {} ({})", printable(report.other_path),
                             format_name(report.other_format))) +
         structure_text(report.comparison.structure) + heading("Weights") + movement_text(model, report.comparison);
}

Json comparison_json(const Model& model, const ComparisonReport& report) {
  const auto difference = [](const Difference& d) {
    return Json::object({{"place", d.place}, {"aspect", d.aspect}, {"value", d.value}, {"other_value", d.other_value}});
  };
  const auto weight = [&](const WeightChange& change) {
    return Json::object({{"subgraph", change.subgraph},
                         {"operator", change.op < 0 ? Json() : change.op},
                         {"input", change.position},
                         {"tensor", change.tensor},
                         {"other_tensor", change.other_tensor},
                         {"name", tensor_at(model, {change.subgraph, change.tensor}).name},
                         {"changed", change.distance.changed},
                         {"largest", change.distance.largest},
                         {"relative_l2", change.distance.relative_l2}});
  };
  const Comparison& comparison = report.comparison;
  return Json::object({{"path", report.other_path},
                       {"format", format_name(report.other_format)},
                       {"same", comparison.structure.empty() && comparison.moved_weights() == 0},
                       {"structure", Json::array(comparison.structure, difference)},
                       {"weights", Json::array(comparison.weights, weight)}});
}

}  // namespace circlet::app
