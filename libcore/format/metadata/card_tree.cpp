#include "format/metadata/card_tree.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace circlet {
namespace {

constexpr const char* card_identifier = "M001";

}  // namespace

void warn_of_card(const Warn& warn, Code code, const std::string& message) {
  warn({.code = code, .message = fmt::format("metadata '{}': {}", card_entry, message), .severity = Severity::Warning});
}

ModelCard::Port first_port(const Model& model, std::vector<ModelCard::Port> ModelCard::* ports, const Warn& warn,
                           std::size_t position) {
  const Metadata* entry = find_metadata(model, card_entry);
  if (entry == nullptr) return {};
  const DecodedMetadata decoded = decode_metadata(model, *entry);
  if (const auto* damage = std::get_if<DamagedMetadata>(&decoded)) {
    warn_of_card(warn, Code::BadMetadata, "it is ignored, since it is damaged: " + damage->reason);
    return {};
  }
  const std::vector<ModelCard::Port>& all = std::get<ModelCard>(decoded).*ports;
  return position < all.size() ? all[position] : ModelCard::Port{};
}

Shape first_shape(const Model& model, std::vector<int> Subgraph::* ports) {
  const Subgraph& graph = model.subgraphs[0];
  return (graph.*ports).empty() ? Shape{} : graph.tensors[(graph.*ports)[0]].shape;
}

TableTree card_to_edit(const Model& model, const Warn& warn) {
  ParsedTree parsed{{"ModelCard", {{"parser_version", std::string("1.0.0")}}}};
  if (const Metadata* entry = find_metadata(model, card_entry)) {
    try {
      parsed = parse_tree(model.buffers[entry->buffer].data, "ModelCard", card_identifier);
    } catch (const Error& error) {
      warn_of_card(warn, Code::BadMetadata, fmt::format("it is replaced, since it is damaged: {}", error.what()));
    }
  }
  if (!parsed.unknown_parts.empty()) {
    fail(Code::LossyWrite, "metadata '{}': new class names or preprocessing would lose what circlet does not know: {}",
         card_entry, fmt::join(parsed.unknown_parts, "; "));
  }
  TableTree::Tables& subgraphs = parsed.root.tables("subgraphs");
  if (subgraphs.empty()) subgraphs.push_back({"SubgraphCard"});
  const Subgraph& graph = model.subgraphs[0];
  const auto describe_all = [&](TableTree::Tables& cards, const std::vector<int>& tensors) {
    for (std::size_t i = cards.size(); i < tensors.size(); ++i) {
      cards.push_back({"TensorCard", {{"name", graph.tensors[tensors[i]].name}}});
    }
  };
  describe_all(subgraphs[0].tables("inputs"), graph.inputs);
  describe_all(subgraphs[0].tables("outputs"), graph.outputs);
  return std::move(parsed.root);
}

TableTree& first_card(TableTree& card, std::string_view ports) { return card.tables("subgraphs")[0].tables(ports)[0]; }

TableTree& output_card_at(TableTree& card, int position) {
  return card.tables("subgraphs")[0].tables("outputs").at(position);
}

void describe_content(TableTree& port, TableTree meaning) {
  TableTree::Tables& content = port.tables("content");
  if (content.empty()) content.push_back({"Content", {{"meaning", TableTree::Tables{std::move(meaning)}}}});
}

void drop_steps(TableTree& port, std::string_view type) {
  std::erase_if(port.tables("steps"), [&](const TableTree& step) {
    const auto& options = step.get<TableTree::Tables>("options");
    return !options.empty() && options[0].type == type;
  });
}

void store_card(Model& model, const TableTree& card) {
  set_metadata(model, card_entry, serialize_tree(card, card_identifier));
}

std::set<std::string> file_names_in(const TableTree& tree) {
  std::set<std::string> names;
  if (tree.type == "FileReference") names.insert(tree.get<std::string>("name"));
  for (const TableTree::Field& field : tree.fields) {
    const auto* children = std::get_if<TableTree::Tables>(&field.value);
    if (children == nullptr) continue;
    for (const TableTree& child : *children) names.merge(file_names_in(child));
  }
  return names;
}

bool has_role(const TableTree& file, std::string_view role) {
  return file.get<std::int64_t>("role") == enum_value("FileRole", role);
}

bool has_a_line_a_class(const TableTree& file) {
  return has_role(file, "axis_labels") || has_role(file, "value_labels") || has_role(file, "score_calibration");
}

}  // namespace circlet
