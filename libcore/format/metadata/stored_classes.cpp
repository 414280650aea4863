// The part of stored_metadata.h that is about class names.
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "format/metadata/card_tree.h"
#include "format/metadata/label_slot.h"
#include "format/metadata/packed_settings.h"
#include "format/metadata/stored_metadata.h"
#include "format/zip/zip_files.h"

namespace circlet {
namespace {

using Names = std::vector<std::string>;

constexpr std::size_t most_label_bytes = std::size_t{64} << 20;

// Why a labels file does not name the classes, or nothing if it does.
std::optional<std::string> labels_fault(const LabelSlot& slot, const ZipLines& file) {
  if (file.damage) return "it cannot be read: " + *file.damage;
  if (!file.complete) return fmt::format("it has more than {} bytes", most_label_bytes);
  const auto has_nul = [](const std::string& line) { return line.find('\0') != std::string::npos; };
  if (std::ranges::any_of(file.lines, has_nul)) return "expected UTF-8, found NUL bytes as in UTF-16";
  const Index count = std::ssize(file.lines);
  if (slot.counts.empty() || std::ranges::count(slot.counts, count) > 0) return std::nullopt;
  return fmt::format("expected {} lines for the output {}, found {}", slot.classes(), to_string(slot.shape), count);
}

ZipLines read_labels_file(const Model& model, const LabelSlot& slot, const std::string& name) {
  ZipLines file = std::move(read_zip_lines(model.appended_zip, {name}, most_label_bytes)[0]);
  // Empty lines at the end are an editor's, unless they make up the number of classes.
  while (std::ssize(file.lines) > slot.classes() && file.lines.back().empty()) file.lines.pop_back();
  return file;
}

bool is_settings(const std::vector<PackedSettings>& settings, const std::string& name) {
  return std::ranges::count(settings, name, &PackedSettings::file) > 0;
}

// Labels that were zipped to the model without a word in its metadata.
Names loose_labels_files(const Model& model, const std::set<std::string>& referenced) {
  Names names;
  for (const ZipListing::File& file : list_zip(model.appended_zip).files) {
    const bool is_labels = file.name.find("label") != std::string::npos && file.name.ends_with(".txt");
    if (is_labels && !referenced.contains(file.name)) names.push_back(file.name);
  }
  return names;
}

// Detaches the output's labels in every language, and its calibration. Settings hold more than classes, and stay.
TableTree::Tables detach_class_files(TableTree& card, int position, const std::vector<PackedSettings>& settings) {
  TableTree &graph = card.tables("subgraphs")[0], &output = output_card_at(card, position);
  drop_steps(output, "Calibration");
  TableTree::Tables detached;
  const auto detach = [&](TableTree& owner) {
    std::erase_if(owner.tables("files"), [&](const TableTree& file) {
      if (!has_a_line_a_class(file) || is_settings(settings, file.get<std::string>("name"))) return false;
      detached.push_back(file);
      return true;
    });
  };
  detach(output);
  // With one output, labels of the model as a whole can only be its.
  if (graph.tables("outputs").size() == 1) {
    detach(graph);
    detach(card);
  }
  return detached;
}

// The old labels in other languages, for new classes that are all among the old ones.
std::vector<std::pair<TableTree, Names>> translations_of(const Model& model, const LabelSlot& slot,
                                                         const TableTree::Tables& old_files, const Names& names) {
  constexpr std::size_t most_languages = 256;
  std::vector<std::pair<TableTree, Names>> translations;
  std::map<std::string, std::size_t> old_numbers;
  std::size_t old_count = 0;
  for (const TableTree& file : std::span(old_files).first(std::min(old_files.size(), most_languages))) {
    if (!has_role(file, slot.role)) continue;
    const Names lines = read_labels_file(model, slot, file.get<std::string>("name")).lines;
    if (old_count == 0) {
      for (const std::string& line : lines) old_numbers.try_emplace(line, old_count++);
      if (!std::ranges::all_of(names, [&](const std::string& name) { return old_numbers.contains(name); })) break;
    } else if (lines.size() == old_count) {
      Names& translated = translations.emplace_back(file, Names{}).second;
      for (const std::string& name : names) translated.push_back(lines[old_numbers.at(name)]);
    }
  }
  return translations;
}

std::string free_file_name(std::string_view stem, const std::set<std::string>& taken) {
  std::string name = fmt::format("{}.txt", stem);
  for (int copy = 2; taken.contains(name); ++copy) name = fmt::format("{}_{}.txt", stem, copy);
  return name;
}

bool says_already(const Model& model, const LabelPlace& place, const Names& names,
                  const std::vector<PackedSettings>& settings) {
  const std::vector<ModelCard::File> files = first_port(model, &ModelCard::outputs, ignore_warning, place.output).files;
  // Labels that no longer fit the output read as none, and still have to go.
  if (names.empty()) {
    const bool has_card = find_metadata(model, card_entry) != nullptr;
    return settings.empty() && std::ranges::none_of(files, &ModelCard::File::holds_labels) &&
           (has_card || loose_labels_files(model, {}).empty());
  }
  const bool lacks_score_label =
      label_slot(model, place).is_lone_score && std::ranges::count(files, "axis_labels", &ModelCard::File::role) == 0;
  return !lacks_score_label && names == stored_class_names(model, ignore_warning, place) &&
         std::ranges::all_of(settings, [&](const PackedSettings& file) { return file.class_names == names; });
}

// Settings need a name for each class.
Names names_or_numbers(const LabelSlot& slot, Names names) {
  const Index classes = names.empty() ? slot.classes() : 0;
  for (Index number = 0; number < classes; ++number) names.push_back(std::to_string(number));
  return names;
}

// Attaches the names to the output, ahead of its other files, since MediaPipe takes the first of a role.
std::vector<ZipMember> attach_labels(const Model& model, const LabelSlot& slot, TableTree& card, const Names& names,
                                     const TableTree::Tables& old_files, std::set<std::string> taken) {
  std::vector<ZipMember> added;
  TableTree::Tables references;
  const auto attach = [&](std::string_view stem, std::string_view role, const Names& lines) {
    added.push_back({free_file_name(stem, taken), {labels_file(lines)}});
    taken.insert(added.back().name);
    references.push_back({"FileReference", {{"name", added.back().name}, {"role", enum_value("FileRole", role)}}});
  };
  // Apps open a detector's labels by the file's name.
  const auto old = std::ranges::find_if(old_files, [&](const TableTree& file) {
    return slot.is_of_detector && has_role(file, slot.role) && file.get<std::string>("name").ends_with(".txt");
  });
  const std::string old_name = old != old_files.end() ? old->get<std::string>("name") : "labels.txt";
  attach(old_name.substr(0, old_name.rfind('.')), slot.role, names);
  // MediaPipe reads only labels of an axis, and wants a line for each score.
  if (slot.is_lone_score) attach("score_label", "axis_labels", {names.back()});
  for (auto& [reference, lines] : translations_of(model, slot, old_files, names)) {
    const auto& name = reference.get<std::string>("name");
    if (!taken.insert(name).second) continue;
    added.push_back({name, {labels_file(lines)}});
    references.push_back(std::move(reference));
  }
  TableTree& output = output_card_at(card, slot.output);
  describe_content(output, {"Features"});
  TableTree::Tables& files = output.tables("files");
  files.insert(files.begin(), references.begin(), references.end());
  return added;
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

Names stored_class_names(const Model& model, const Warn& warn, const LabelPlace& place) {
  const LabelSlot slot = label_slot(model, place);
  const std::vector<ModelCard::File> files = first_port(model, &ModelCard::outputs, warn, slot.output).files;
  const std::vector<PackedSettings> settings = find_packed_settings(model.appended_zip);
  auto labels = std::ranges::find(files, slot.role, &ModelCard::File::role);
  // Writers disagree on the role of the labels for classes' numbers.
  if (labels == files.end() && slot.role == "value_labels" && !slot.is_lone_score) {
    labels = std::ranges::find_if(files, &ModelCard::File::holds_labels);
  }
  if (labels != files.end() && !is_settings(settings, labels->name)) {
    ZipLines file = read_labels_file(model, slot, labels->name);
    const auto fault = labels_fault(slot, file);
    if (!fault) return std::move(file.lines);
    warn_of_card(warn, Code::BadMetadata, fmt::format("the labels file '{}' is ignored: {}", labels->name, *fault));
    return {};
  }
  ZipLines file;
  if (!settings.empty()) {
    file.lines = settings[0].class_names;
  } else if (find_metadata(model, card_entry) == nullptr) {
    const Names loose = loose_labels_files(model, {});
    if (loose.size() == 1) file = read_labels_file(model, slot, loose[0]);
  }
  return labels_fault(slot, file) ? Names{} : std::move(file.lines);
}

void store_class_names(Model& model, const Names& names, const Warn& warn, const LabelPlace& place) {
  const std::vector<PackedSettings> settings = find_packed_settings(model.appended_zip);
  if (model.subgraphs[0].outputs.empty() || says_already(model, place, names, settings)) return;
  const LabelSlot slot = label_slot(model, place);

  TableTree card = card_to_edit(model, warn);
  const Names loose = loose_labels_files(model, file_names_in(card));
  const TableTree::Tables old_files = detach_class_files(card, slot.output, settings);
  std::set<std::string> taken = file_names_in(card);
  Names dropped;
  for (const TableTree& file : old_files) dropped.push_back(file.get<std::string>("name"));
  if (model.subgraphs[0].outputs.size() == 1 || slot.is_of_detector)
    dropped.insert(dropped.end(), loose.begin(), loose.end());
  std::erase_if(dropped, [&](const std::string& name) { return taken.contains(name) || is_settings(settings, name); });
  const std::set<std::string> freed(dropped.begin(), dropped.end());
  for (const ZipListing::File& file : list_zip(model.appended_zip).files) {
    if (!freed.contains(file.name)) taken.insert(file.name);
  }

  std::vector<ZipMember> added;
  if (!names.empty()) added = attach_labels(model, slot, card, names, old_files, taken);
  // One labels file in place of another loses nothing that still applies.
  if (dropped.size() > added.size()) {
    Names lost = dropped;
    std::erase_if(lost, [&](const std::string& name) { return std::ranges::count(added, name, &ZipMember::name) > 0; });
    warn_of_card(warn, Code::StaleMetadata,
                 fmt::format("dropped the files of the old classes: '{}'", fmt::join(lost, "', '")));
  }
  for (const PackedSettings& file : settings) added.push_back(with_class_names(file, names_or_numbers(slot, names)));
  model.appended_zip = edit_zip(model.appended_zip, dropped, added);
  store_card(model, card);
}

void drop_score_calibration(Model& model, const Warn& warn, int position) {
  const std::vector<ModelCard::File> files = first_port(model, &ModelCard::outputs, ignore_warning, position).files;
  const auto calibration = std::ranges::find(files, "score_calibration", &ModelCard::File::role);
  if (calibration == files.end() || model.subgraphs[0].outputs.empty()) return;
  TableTree card = card_to_edit(model, warn);
  TableTree& output = output_card_at(card, position);
  drop_steps(output, "Calibration");
  std::erase_if(output.tables("files"), [](const TableTree& file) { return has_role(file, "score_calibration"); });
  warn_of_card(warn, Code::StaleMetadata,
               fmt::format("dropped '{}', which calibrated the old scores", calibration->name));
  if (!file_names_in(card).contains(calibration->name)) {
    model.appended_zip = edit_zip(model.appended_zip, {calibration->name}, {});
  }
  store_card(model, card);
}

}  // namespace circlet
