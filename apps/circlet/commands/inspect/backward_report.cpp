#include "commands/inspect/backward_report.h"

#include "render/table.h"

namespace circlet::app {
namespace {

using enum Table::Kind;

// A table whose rows start with an operator and one of its tensors.
class OperandTable {
 public:
  OperandTable(const Model& model, const std::vector<Table::Column>& more) : model_(model), table_(columns(more)) {}

  void add(Place place, const std::vector<std::string>& more) {
    const Subgraph& graph = model_.subgraphs[place.subgraph];
    const bool is_inner = place.tensor < 0;
    std::vector<std::string> cells = {model_.subgraphs.size() == 1 ? "" : std::to_string(place.subgraph),
                                      std::to_string(place.op), model_.type_of(graph.operators[place.op]),
                                      is_inner ? "" : std::to_string(place.tensor),
                                      is_inner ? "(an inner value)" : graph.tensors[place.tensor].name};
    cells.insert(cells.end(), more.begin(), more.end());
    table_.add(std::move(cells));
    is_empty_ = false;
  }

  std::string under(std::string_view title) const { return heading(title) + (is_empty_ ? "None.\n" : table_.render()); }

 private:
  static std::vector<Table::Column> columns(const std::vector<Table::Column>& more) {
    std::vector<Table::Column> all = {
        {"Subgraph", Number}, {"#", Number}, {"Type", Label}, {"Tensor", Number}, {"Name", Elastic}};
    all.insert(all.end(), more.begin(), more.end());
    return all;
  }

  const Model& model_;
  Table table_;
  bool is_empty_ = true;
};

OperandTable operand_table(const Model& model, const BackwardPass& pass,
                           std::vector<BackwardOperator::Operand> BackwardOperator::* list) {
  OperandTable table(model, {{"Shape"}, {"Class"}, {"Copies", Number}});
  for (const BackwardOperator& backward : pass.operators) {
    for (const BackwardOperator::Operand& value : backward.*list) {
      table.add({backward.subgraph, backward.op, value.tensor},
                {to_string(value.shape), std::string(name_of(value.kind)),
                 value.copies > 1 ? std::to_string(value.copies) : ""});
    }
  }
  return table;
}

Json operand_json(const BackwardOperator::Operand& value) {
  return Json::object({{"tensor", value.tensor < 0 ? Json() : value.tensor},
                       {"shape", value.shape},
                       {"class", name_of(value.kind)},
                       {"copies", value.copies > 1 ? value.copies : Json()}});
}

Json attributes_json(const std::vector<ListedNode::Attribute>& attributes) {
  Json json = Json::object({});
  for (const auto& attribute : attributes) json.add(attribute.name, attribute.text);
  return json;
}

Json place_json(Place place) {
  return Json::object({{"subgraph", place.subgraph}, {"operator", place.op}, {"tensor", place.tensor}});
}

}  // namespace

std::string backward_text(const Model& model, const BackwardPass& pass) {
  OperandTable splits(model, {{"Input", Number}, {"Copy", Number}}), stops(model, {{"Why", Wrapped}});
  for (const SplitConstant& split : pass.splits) {
    splits.add(split.place, {std::to_string(split.position), std::to_string(split.copy)});
  }
  for (const GradientStop& stop : pass.stops) stops.add(stop.place, {std::string(stop.reason.meaning)});
  return operand_table(model, pass, &BackwardOperator::gradients)
             .under("Backward pass: each operator's gradients, in execution order") +
         operand_table(model, pass, &BackwardOperator::saved).under("Saved for the backward pass") +
         splits.under("Shared constants that train in a copy") + stops.under("Where gradients stop") +
         (pass.nodes.empty() ? "" : heading("Nodes") + print_nodes(pass.nodes));
}

Json to_json(const BackwardOperator& backward) {
  return Json::object({{"subgraph", backward.subgraph},
                       {"operator", backward.op},
                       {"gradients", Json::array(backward.gradients, operand_json)},
                       {"saved", Json::array(backward.saved, operand_json)}});
}

Json to_json(const SplitConstant& split) {
  Json json = place_json(split.place);
  json.add("input", split.position);
  json.add("copy", split.copy);
  return json;
}

Json to_json(const GradientStop& stop) {
  Json json = place_json(stop.place);
  json.add("reason", stop.reason.id);
  return json;
}

Json to_json(const ListedNode& node) {
  const bool has_operator = node.place.op >= 0;
  return Json::object({{"primitive", node.primitive},
                       {"inputs", node.inputs},
                       {"attributes", attributes_json(node.attributes)},
                       {"fused", attributes_json(node.fused)},
                       {"storage", node.storage},
                       {"shape", node.shape},
                       {"samples", node.samples.empty() ? Json() : node.samples},
                       {"phase", node.phase},
                       {"subgraph", has_operator ? node.place.subgraph : Json()},
                       {"operator", has_operator ? node.place.op : Json()}});
}

}  // namespace circlet::app
