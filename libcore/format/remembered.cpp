#include "format/remembered.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "format/metadata.h"
#include "format/table_tree.h"
#include "format/zip_files.h"
#include "format/zip_writer.h"

namespace circlet {
namespace {

using Tables = TableTree::Tables;

constexpr const char* card_identifier = "M001";
constexpr std::size_t most_label_bytes = std::size_t{64} << 20;

void warn_of_card(const Warn& warn, Code code, const std::string& message) {
  warn({.code = code, .message = fmt::format("metadata '{}': {}", card_entry, message), .severity = Severity::Warning});
}

void ignore_card_warning(const Diagnostic&) {}

// What the metadata says of the first of the inputs or outputs.
ModelCard::Port first_port(const Model& model, std::vector<ModelCard::Port> ModelCard::* ports, const Warn& warn) {
  const Metadata* entry = find_metadata(model, card_entry);
  if (entry == nullptr) return {};
  const DecodedMetadata decoded = decode_metadata(model, *entry);
  if (const auto* damage = std::get_if<DamagedMetadata>(&decoded)) {
    warn_of_card(warn, Code::BadMetadata, "it is ignored, since it is damaged: " + damage->reason);
    return {};
  }
  const std::vector<ModelCard::Port>& all = std::get<ModelCard>(decoded).*ports;
  return all.empty() ? ModelCard::Port{} : all[0];
}

// Empty where the file does not say.
Shape first_shape(const Model& model, std::vector<int> Subgraph::* ports) {
  const Subgraph& graph = model.subgraphs[0];
  return (graph.*ports).empty() ? Shape{} : graph.tensors[(graph.*ports)[0]].shape;
}

// A lone score has no axis of classes: its names are those of the values 0 and 1.
bool has_lone_score(const Model& model) {
  const Shape shape = first_shape(model, &Subgraph::outputs);
  return !shape.empty() && shape.back() == 1 && (shape.size() <= 2 || element_count(shape) == 1);
}

std::string_view labels_role(const Model& model) { return has_lone_score(model) ? "value_labels" : "axis_labels"; }

// Why a labels file does not name the classes, or nothing if it does.
std::optional<std::string> labels_fault(const Model& model, const ZipLines& file) {
  if (file.damage) return "it cannot be read: " + *file.damage;
  if (!file.complete) return fmt::format("it has more than {} bytes", most_label_bytes);
  const auto has_nul = [](const std::string& line) { return line.find('\0') != std::string::npos; };
  if (std::ranges::any_of(file.lines, has_nul)) return "expected UTF-8, found NUL bytes as in UTF-16";
  const Shape shape = first_shape(model, &Subgraph::outputs);
  const Index count = std::ssize(file.lines);
  if (shape.empty()) return std::nullopt;
  const Index classes = has_lone_score(model) ? 2 : shape.back();
  if (count == classes || (!has_lone_score(model) && count == element_count(shape))) return std::nullopt;
  return fmt::format("expected {} lines for the output {}, found {}", classes, to_string(shape), count);
}

// The model's card, or a new one, with an entry for each input and output of subgraph 0, as its readers demand.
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
  Tables& subgraphs = parsed.root.tables("subgraphs");
  if (subgraphs.empty()) subgraphs.push_back({"SubgraphCard"});
  const Subgraph& graph = model.subgraphs[0];
  const auto describe_all = [&](Tables& cards, const std::vector<int>& tensors) {
    for (std::size_t i = cards.size(); i < tensors.size(); ++i) {
      cards.push_back({"TensorCard", {{"name", graph.tensors[tensors[i]].name}}});
    }
  };
  describe_all(subgraphs[0].tables("inputs"), graph.inputs);
  describe_all(subgraphs[0].tables("outputs"), graph.outputs);
  return std::move(parsed.root);
}

TableTree& first_card(TableTree& card, std::string_view ports) { return card.tables("subgraphs")[0].tables(ports)[0]; }

void describe_content(TableTree& port, TableTree meaning) {
  Tables& content = port.tables("content");
  if (content.empty()) content.push_back({"Content", {{"meaning", Tables{std::move(meaning)}}}});
}

void drop_steps(TableTree& port, std::string_view type) {
  std::erase_if(port.tables("steps"), [&](const TableTree& step) {
    const auto& options = step.get<Tables>("options");
    return !options.empty() && options[0].type == type;
  });
}

void collect_file_names(const TableTree& tree, std::set<std::string>& names) {
  if (tree.type == "FileReference") names.insert(tree.get<std::string>("name"));
  for (const TableTree::Field& field : tree.fields) {
    const auto* children = std::get_if<Tables>(&field.value);
    if (children == nullptr) continue;
    for (const TableTree& child : *children) collect_file_names(child, names);
  }
}

bool has_a_line_a_class(const TableTree& file) {
  return std::ranges::any_of(std::array{"axis_labels", "value_labels", "score_calibration"}, [&](const char* role) {
    return file.get<std::int64_t>("role") == enum_value("FileRole", role);
  });
}

// Detaches the first output's labels in every language, and its calibration. Returns the files that lost their last
// use.
std::vector<std::string> drop_class_files(TableTree& card) {
  TableTree& output = first_card(card, "outputs");
  drop_steps(output, "Calibration");
  std::vector<std::string> dropped;
  Tables& files = output.tables("files");
  for (const TableTree& file : files) {
    if (has_a_line_a_class(file)) dropped.push_back(file.get<std::string>("name"));
  }
  std::erase_if(files, has_a_line_a_class);
  std::set<std::string> used;
  collect_file_names(card, used);
  std::erase_if(dropped, [&](const std::string& name) { return used.contains(name); });
  return dropped;
}

std::string free_labels_name(const Model& model, const TableTree& card, const std::vector<std::string>& dropped) {
  std::set<std::string> taken;
  collect_file_names(card, taken);
  for (const ZipListing::File& file : list_zip(model.appended_zip).files) taken.insert(file.name);
  for (const std::string& name : dropped) taken.erase(name);
  std::string name = "labels.txt";
  for (int copy = 2; taken.contains(name); ++copy) name = fmt::format("labels_{}.txt", copy);
  return name;
}

// The values that pixels of 0 and 255 become.
TableTree normalized_bounds(const Normalization& normalization) {
  const auto& [mean, deviation] = normalization;
  std::vector<float> lowest(std::max(mean.size(), deviation.size())), highest(lowest.size());
  for (std::size_t i = 0; i < lowest.size(); ++i) {
    const auto scaled = [&](float pixel) { return (pixel - mean[i % mean.size()]) / deviation[i % deviation.size()]; };
    lowest[i] = std::min(scaled(0), scaled(255));
    highest[i] = std::max(scaled(0), scaled(255));
  }
  return {"Bounds", {{"highest", highest}, {"lowest", lowest}}};
}

// MediaPipe wants as many means as deviations.
Normalization of_equal_lengths(Normalization normalization) {
  auto& [mean, deviation] = normalization;
  if (mean.empty() && deviation.empty()) return {};
  const std::size_t count = std::max(mean.size(), deviation.size());
  if (mean.size() <= 1) mean = std::vector(count, mean.empty() ? 0.0F : mean[0]);
  if (deviation.size() <= 1) deviation = std::vector(count, deviation.empty() ? 1.0F : deviation[0]);
  return normalization;
}

}  // namespace

Bytes labels_file(const std::vector<std::string>& names) {
  std::vector<char> text;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i].find_first_of("\r\n") != std::string::npos) {
      fail(Code::BadData, "the name of class {}, '{}', has a line break, which a labels file cannot hold: rename it", i,
           names[i]);
    }
    text.insert(text.end(), names[i].begin(), names[i].end());
    text.push_back('\n');
  }
  return Bytes(std::move(text));
}

std::vector<std::string> stored_class_names(const Model& model, const Warn& warn) {
  const std::vector<ModelCard::File> files = first_port(model, &ModelCard::outputs, warn).files;
  const auto labels = std::ranges::find(files, labels_role(model), &ModelCard::File::role);
  if (labels == files.end()) return {};
  ZipLines file = std::move(read_zip_lines(model.appended_zip, {labels->name}, most_label_bytes)[0]);
  // Empty lines at the end are an editor's, unless they make up the number of classes.
  const Shape shape = first_shape(model, &Subgraph::outputs);
  const Index classes = shape.empty() ? 0 : std::max<Index>(shape.back(), 2);
  while (std::ssize(file.lines) > classes && file.lines.back().empty()) file.lines.pop_back();
  if (const auto fault = labels_fault(model, file)) {
    warn_of_card(warn, Code::BadMetadata, fmt::format("the labels file '{}' is ignored: {}", labels->name, *fault));
    return {};
  }
  return std::move(file.lines);
}

Normalization stored_normalization(const Model& model, const Warn& warn) {
  const ModelCard::Port input = first_port(model, &ModelCard::inputs, warn);
  Normalization stored = of_equal_lengths({input.mean, input.deviation});
  const Shape shape = first_shape(model, &Subgraph::inputs);
  const Index count = std::ssize(stored.mean);
  const bool fits =
      count == std::ssize(stored.deviation) && (count <= 1 || shape.empty() || std::ranges::count(shape, count) > 0);
  const bool is_usable = std::ranges::all_of(stored.mean, [](float mean) { return std::isfinite(mean); }) &&
                         std::ranges::all_of(stored.deviation, [](float value) { return std::isnormal(value); });
  if (fits && is_usable) return stored;
  warn_of_card(warn, Code::BadMetadata,
               fmt::format("its preprocessing is ignored: expected one finite mean and one deviation other than 0, or "
                           "one for each channel of {}; found the mean [{}] and the deviation [{}]",
                           to_string(shape), fmt::join(input.mean, ","), fmt::join(input.deviation, ",")));
  return {};
}

void store_class_names(Model& model, const std::vector<std::string>& names, const Warn& warn) {
  if (model.subgraphs[0].outputs.empty()) return;
  // Labels that no longer fit the output read as none, and still have to go.
  const bool is_same = names.empty()
                           ? std::ranges::none_of(first_port(model, &ModelCard::outputs, ignore_card_warning).files,
                                                  &ModelCard::File::holds_labels)
                           : names == stored_class_names(model, ignore_card_warning);
  if (is_same) return;

  TableTree card = card_to_edit(model, warn);
  const std::vector<std::string> dropped = drop_class_files(card);
  std::vector<ZipMember> added;
  if (!names.empty()) {
    added.push_back({free_labels_name(model, card, dropped), {labels_file(names)}});
    TableTree& output = first_card(card, "outputs");
    describe_content(output, {"Features"});
    output.tables("files").push_back(
        {"FileReference", {{"name", added[0].name}, {"role", enum_value("FileRole", labels_role(model))}}});
  }
  // One labels file in place of another loses nothing that still applies.
  if (dropped.size() > added.size()) {
    warn_of_card(warn, Code::StaleMetadata,
                 fmt::format("dropped the files of the old classes: '{}'", fmt::join(dropped, "', '")));
  }
  model.appended_zip = edit_zip(model.appended_zip, dropped, added);
  set_metadata(model, card_entry, serialize_tree(card, card_identifier));
}

void store_normalization(Model& model, const Normalization& normalization, const Warn& warn) {
  const Normalization wanted = of_equal_lengths(normalization), old = stored_normalization(model, ignore_card_warning);
  if (model.subgraphs[0].inputs.empty() || (wanted.mean == old.mean && wanted.deviation == old.deviation)) return;

  TableTree card = card_to_edit(model, warn);
  TableTree& input = first_card(card, "inputs");
  drop_steps(input, "Normalization");
  input.tables("bounds").clear();
  if (!wanted.mean.empty()) {
    const Shape shape = first_shape(model, &Subgraph::inputs);
    const bool is_colour = std::ranges::count(shape, 3) > 0 || (!shape.empty() && shape.back() == 4);
    describe_content(input, {"Picture", {{"colours", enum_value("Colours", is_colour ? "rgb" : "grey")}}});
    const TableTree options{"Normalization", {{"mean", wanted.mean}, {"std", wanted.deviation}}};
    input.tables("steps").push_back({"ProcessingStep", {{"options", Tables{options}}}});
    input.tables("bounds").push_back(normalized_bounds(wanted));
  }
  set_metadata(model, card_entry, serialize_tree(card, card_identifier));
}

}  // namespace circlet
