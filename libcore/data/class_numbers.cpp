#include "data/class_numbers.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "data/files/odd_data.h"
#include "data/files/port_files.h"
#include "data/files/words.h"
#include "io/spool.h"

namespace circlet {
namespace {

std::vector<Index> by_known_names(const std::string& source, std::span<const std::string> found,
                                  std::span<const std::string> known) {
  std::vector<Index> numbers = positions_among(known, found);
  std::vector<std::string> unknown;
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (numbers[i] < 0) unknown.push_back(found[i]);
  }
  if (unknown.empty()) return numbers;
  const auto is_class_number = [&](const std::string& name) {
    return as_numeral(name).value_or(std::ssize(known)) < std::ssize(known);
  };
  if (!std::ranges::all_of(found, is_class_number) || are_numerals(known)) {
    fail(Code::BadData,
         "{}: expected classes that the model has ({}), found {}; rename them, or train with @add_classes, or with "
         "@new_head on data that has them all",
         source, list_some(known), list_some(unknown));
  }
  std::ranges::transform(found, numbers.begin(), [](const std::string& name) { return *as_numeral(name); });
  return numbers;
}

// Single letters, such as 'a' and 'A', are told apart by their case.
void refuse_twin_names(const std::string& source, std::span<const std::string> names) {
  const bool by_value = are_numerals(names);
  std::map<std::string, std::string_view> spellings;
  for (const std::string& name : names) {
    if (!by_value && count_characters(name) == 1) continue;
    const auto [earlier, is_new] =
        spellings.emplace(by_value ? std::to_string(*as_numeral(name)) : folded_case(name), name);
    if (is_new) continue;
    fail(Code::BadData, "{}: {} and {} may be one class or two; spell them alike, or give one another name", source,
         in_quotes(earlier->second), in_quotes(name));
  }
}

}  // namespace

std::vector<Index> positions_among(std::span<const std::string> names, std::span<const std::string> wanted) {
  std::map<std::string, Index> position_of;
  for (Index i = 0; i < std::ssize(names); ++i) position_of.emplace(composed(names[i]), i);
  std::vector<Index> positions;
  positions.reserve(wanted.size());
  for (const std::string& name : wanted) {
    const auto position = position_of.find(composed(name));
    positions.push_back(position == position_of.end() ? -1 : position->second);
  }
  return positions;
}

bool are_numerals(std::span<const std::string> names) {
  return std::ranges::all_of(names, [](const std::string& name) { return as_numeral(name).has_value(); });
}

std::vector<std::string> with_added_classes(std::vector<std::string> known, std::span<const std::string> found) {
  const Index old = std::ssize(known);
  const bool are_class_numbers = are_numerals(found) && !are_numerals(known);
  const std::vector<Index> positions = positions_among(known, found);
  std::map<std::string, Index> spellings;
  for (Index i = 0; i < old; ++i) spellings.emplace(folded_case(composed(known[i])), i);
  std::set<std::string> added;
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (positions[i] >= 0 || (are_class_numbers && *as_numeral(found[i]) < old)) continue;
    if (const auto twin = spellings.find(folded_case(found[i])); twin != spellings.end()) {
      refuse_twin_names("the model and the data", std::array{known[twin->second], found[i]});
    }
    if (added.insert(composed(found[i])).second) known.push_back(found[i]);
  }
  return known;
}

std::vector<std::string> ordered_class_names(std::span<const std::string> found, Index classes) {
  std::vector<std::string> names(found.size());
  std::ranges::transform(found, names.begin(), composed);
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  if (names.empty() || !are_numerals(names)) return names;
  const auto value_of = [](const std::string& name) { return *as_numeral(name); };
  std::ranges::stable_sort(names, {}, value_of);
  const bool has_twins = std::ranges::adjacent_find(names, {}, value_of) != names.end();
  if (has_twins || value_of(names.back()) >= classes) return names;
  std::vector<std::string> by_number;
  for (const std::string& name : names) {
    while (std::ssize(by_number) < value_of(name)) by_number.push_back(std::to_string(by_number.size()));
    by_number.push_back(name);
  }
  return by_number;
}

ClassNumbers number_classes(const std::string& source, std::span<const std::string> found, const Port& output,
                            const DataContext& context) {
  if (!output.shape.empty() && output.shape.back() == any_classes) {
    const std::vector<std::string> own = ordered_class_names(found, 0);
    refuse_twin_names(source, own);
    return {positions_among(own, found), own};
  }
  const std::vector<std::string>& known = context.stored.class_names;
  const Index classes = std::max<Index>(2, output.shape.empty() ? 1 : output.shape.back());
  std::vector<std::string> names = ordered_class_names(found, known.empty() ? classes : 0);
  if (context.purpose == DataPurpose::Training || known.empty()) refuse_twin_names(source, names);
  if (!known.empty()) return {by_known_names(source, found, known), known};

  if (std::ssize(names) > classes) {
    fail(Code::BadData, "{}: expected at most {} classes for output {}, found {}: {}; train with @new_head", source,
         classes, describe_port(output), names.size(), list_some(names));
  }
  const bool are_class_numbers = are_numerals(names) && *as_numeral(names.back()) < classes;
  if (are_class_numbers) {
    while (std::ssize(names) < classes) names.push_back(std::to_string(names.size()));
  } else if (std::ssize(names) < classes && context.purpose != DataPurpose::Training) {
    fail(Code::BadData,
         "{}: the model has {} classes and no names for them, so which of them {} are is unknown; name each by its "
         "class's number from 0",
         source, classes, list_some(names));
  } else if (std::ssize(names) < classes) {
    warn_of_odd_data(context.warn,
                     "{}: the model has {} classes and no names for them, so {} are taken as its first {}; "
                     "train with @new_head for a model of just these",
                     source, classes, list_some(names), names.size());
  }
  return {positions_among(names, found), names};
}

Array renumbered(const Array& labels, const std::function<Index(Index)>& number_of) {
  Spool spool("the labels of " + labels.name);
  in_pieces<std::int64_t>(element_count(labels.shape), [&](Index start, std::span<std::int64_t> piece) {
    labels.read(start, piece);
    for (std::int64_t& label : piece) label = number_of(label);
    spool.append(std::as_bytes(piece));
  });
  return {.name = labels.name, .type = TensorType::Int64, .shape = labels.shape, .bytes = spool.finish()};
}

}  // namespace circlet
