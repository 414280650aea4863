#include "format/metadata/stale_metadata.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/one_of.h"
#include "format/metadata/card_tree.h"
#include "format/metadata/packed_settings.h"

namespace circlet {
namespace {

void drop(Model& model, std::initializer_list<std::string_view> names, std::string_view what, const Warn& warn) {
  std::erase_if(model.metadata, [&](const Metadata& entry) {
    if (!is_one_of(entry.name, names)) return false;
    warn({.code = Code::StaleMetadata,
          .message = fmt::format("dropped the metadata '{}', {}", entry.name, what),
          .severity = Severity::Warning});
    return true;
  });
}

TableTree output_card(const TableTree::Tables& old_cards, const KeptPorts::Output& output) {
  if (output.old_position && output.is_same) return old_cards.at(*output.old_position);
  TableTree card{"TensorCard", {{"name", output.name}}};
  if (!output.old_position) return card;
  describe_content(card, {"Features"});
  for (const TableTree& file : old_cards.at(*output.old_position).get<TableTree::Tables>("files")) {
    if (has_role(file, "axis_labels") || has_role(file, "value_labels")) card.tables("files").push_back(file);
  }
  return card;
}

}  // namespace

void drop_memory_plans(Model& model, const Warn& warn) {
  if (std::ranges::any_of(model.operator_codes, is_vela_operator)) {
    fail(Code::LossyWrite,
         "this change would void the memory plan that Vela's operator relies on; make it before Vela");
  }
  drop(model, {"OfflineMemoryAllocation", "ONE_execution_plan_table"}, "a memory plan for the old tensors", warn);
}

void drop_operator_lists(Model& model, const Warn& warn) {
  drop(model, {"ONE_op_table", "CIRCLE_TRAINING"}, "which numbers the old operators", warn);
}

void keep_port_cards(Model& model, const KeptPorts& kept, const Warn& warn) try {
  if (find_metadata(model, card_entry) == nullptr) return;
  TableTree card = card_to_edit(model, warn);
  TableTree& graph = card.tables("subgraphs")[0];
  const std::set<std::string> old_files = file_names_in({"", {{"outputs", graph.tables("outputs")}}});
  TableTree::Tables inputs, outputs;
  inputs.reserve(kept.inputs.size());
  outputs.reserve(kept.outputs.size());
  for (const std::size_t position : kept.inputs) inputs.push_back(graph.tables("inputs").at(position));
  for (const KeptPorts::Output& output : kept.outputs) outputs.push_back(output_card(graph.tables("outputs"), output));
  if (inputs.size() < graph.tables("inputs").size()) graph.tables("input_groups").clear();
  graph.tables("inputs") = std::move(inputs);
  graph.tables("outputs") = std::move(outputs);
  // These speak of the old outputs together; a detector's anchors are among the attachments.
  for (const char* field : {"output_steps", "output_groups", "attachments"}) graph.tables(field).clear();

  std::set<std::string> used = file_names_in(card);
  for (const PackedSettings& settings : find_packed_settings(model.appended_zip)) used.insert(settings.file);
  std::vector<std::string> dropped;
  std::ranges::set_difference(old_files, used, std::back_inserter(dropped));
  warn_of_card(warn, Code::StaleMetadata,
               fmt::format("dropped what described the old outputs{}",
                           dropped.empty() ? "" : fmt::format(", with '{}'", fmt::join(dropped, "', '"))));
  model.appended_zip = edit_zip(model.appended_zip, dropped, {});
  store_card(model, card);
} catch (const Error&) {  // what cannot be edited must not stay
  drop(model, {card_entry}, "which describes the old outputs", warn);
}

}  // namespace circlet
