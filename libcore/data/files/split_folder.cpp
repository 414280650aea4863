#include "data/files/split_folder.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <functional>
#include <map>

#include "data/files/odd_data.h"
#include "data/files/sample_folder.h"
#include "data/files/words.h"

namespace circlet {
namespace {

std::optional<DataPurpose> purpose_of_word(std::string_view word) {
  using enum DataPurpose;
  static constexpr std::pair<std::string_view, DataPurpose> words[] = {
      {"train", Training},        {"training", Training},    {"val", Validation},  {"valid", Validation},
      {"validation", Validation}, {"dev", Validation},       {"test", Evaluation}, {"testing", Evaluation},
      {"eval", Evaluation},       {"evaluation", Evaluation}};
  const auto* found = std::ranges::find(words, word, &std::pair<std::string_view, DataPurpose>::first);
  return found == std::end(words) ? std::nullopt : std::optional(found->second);
}

// By any word of the name, as in "seg_train" and "val2017".
std::optional<DataPurpose> purpose_of_part(const std::string& name) {
  const std::string folded = folded_case(name);
  for (std::size_t start = 0; start < folded.size();) {
    const std::size_t end = std::min(folded.find_first_not_of("abcdefghijklmnopqrstuvwxyz", start), folded.size());
    if (const auto purpose = purpose_of_word(std::string_view(folded).substr(start, end - start))) return purpose;
    start = end + 1;
  }
  return std::nullopt;
}

std::array<DataPurpose, 3> parts_by_preference(DataPurpose purpose) {
  using enum DataPurpose;
  if (purpose == Training) return {Training, Training, Training};
  if (purpose == Validation) return {Validation, Evaluation, Evaluation};
  return {Evaluation, Validation, Training};
}

using PartsByPurpose = std::map<DataPurpose, std::vector<std::string>>;

// Nothing if no part suits the purpose, or if several do.
std::optional<std::string> suited_part(const std::string& folder, std::span<const std::string> names,
                                       const PartsByPurpose& parts, DataPurpose purpose, const Warn& warn) {
  for (const DataPurpose wanted : parts_by_preference(purpose)) {
    const auto found = parts.find(wanted);
    if (found == parts.end() || found->second.empty()) continue;
    if (found->second.size() > 1) break;
    std::string part = std::filesystem::path(folder) / found->second[0];
    warn_of_odd_data(warn, "{} is split into {}, so only {} is read", folder, list_some(names), part);
    return part;
  }
  return std::nullopt;
}

}  // namespace

bool names_a_part(const std::string& name) { return purpose_of_part(name).has_value(); }

std::string part_of_split(const std::string& folder, DataPurpose purpose, const Warn& warn) {
  std::vector<std::string> names = subfolders_of(folder);
  std::erase_if(names, std::not_fn(names_a_part));
  return names.empty() ? folder : part_among(folder, names, purpose, warn);
}

std::string part_among(const std::string& folder, std::span<const std::string> names, DataPurpose purpose,
                       const Warn& warn) {
  PartsByPurpose parts;
  for (const std::string& name : names) parts[purpose_of_part(name).value()].push_back(name);
  if (const auto part = suited_part(folder, names, parts, purpose, warn)) return *part;
  fail(Code::BadData, "{}: expected one part to {} on, found {}; give a folder that holds just the one", folder,
       purpose == DataPurpose::Training ? "train" : "evaluate", list_some(names));
}

std::string folder_of_classes(const std::string& folder, DataPurpose purpose, const Warn& warn) {
  const std::vector<std::string> names = subfolders_of(folder);
  const auto path_of = [&](const std::string& name) { return (std::filesystem::path(folder) / name).string(); };
  PartsByPurpose parts;  // those that have classes, for every purpose that is named
  for (const std::string& name : names) {
    const auto part = purpose_of_part(name);
    if (!part) continue;
    std::vector<std::string>& with_classes = parts[*part];
    if (!subfolders_of(path_of(name)).empty()) with_classes.push_back(name);
  }
  // 'train' is also a class beside 'car' and 'test tube'.
  const bool has_classes = std::ranges::any_of(parts, [](const auto& part) { return !part.second.empty(); });
  const bool has_only_parts = std::ranges::all_of(
      names, [](const std::string& name) { return purpose_of_word(folded_case(name)).has_value(); });
  const bool is_split = parts.size() > 1 ? has_classes || has_only_parts : has_classes && has_only_parts;
  if (!is_split) return folder;

  if (const auto part = suited_part(folder, names, parts, purpose, warn)) return *part;
  fail(Code::BadData,
       "{}: {} are the parts of a data set, not classes; give a folder that has a subfolder for each class", folder,
       list_some(names));
}

}  // namespace circlet
