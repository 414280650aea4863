#include "data/class_numbers.h"

#include <algorithm>
#include <map>

#include "data/odd_data.h"
#include "data/port_files.h"
#include "data/spool.h"
#include "data/words.h"

namespace circlet {
namespace {

std::vector<Index> positions_among(std::span<const std::string> names, std::span<const std::string> wanted) {
  std::map<std::string_view, Index> position_of;
  for (Index i = 0; i < std::ssize(names); ++i) position_of.emplace(names[i], i);
  std::vector<Index> positions;
  positions.reserve(wanted.size());
  for (const std::string& name : wanted) positions.push_back(position_of.contains(name) ? position_of[name] : -1);
  return positions;
}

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
  const auto is_numeral = [](const std::string& name) { return as_numeral(name).has_value(); };
  if (!std::ranges::all_of(found, is_class_number) || std::ranges::all_of(known, is_numeral)) {
    fail(Code::BadData,
         "{}: expected classes that the model has ({}), found {}; rename them, or train with --new-head on data that "
         "has them all",
         source, list_some(known), list_some(unknown));
  }
  std::ranges::transform(found, numbers.begin(), [](const std::string& name) { return *as_numeral(name); });
  return numbers;
}

void warn_of_odd_names(const std::string& source, std::span<const std::string> sorted, const Warn& warn) {
  std::map<std::string, std::string_view> spellings;
  for (const std::string& name : sorted) {
    if (const auto [earlier, is_new] = spellings.emplace(folded_case(name), name); !is_new) {
      return warn_of_odd_data(warn, "{}: {} and {} are different classes", source, in_quotes(earlier->second),
                              in_quotes(name));
    }
  }
}

void warn_of_unsorted_numerals(const std::string& source, std::span<const std::string> sorted, const Warn& warn) {
  const auto value = [](const std::string& name) { return as_numeral(name).value_or(-1); };
  if (std::ranges::count(sorted, -1, value) > 0 || std::ranges::is_sorted(sorted, {}, value)) return;
  warn_of_odd_data(warn,
                   "{}: classes are numbered in byte order of their names: {}; pad the names with zeros to keep "
                   "their own order",
                   source, list_some(sorted));
}

}  // namespace

ClassNumbers number_classes(const std::string& source, std::span<const std::string> found, const Port& output,
                            const DataContext& context) {
  std::vector<std::string> sorted(found.begin(), found.end());
  std::ranges::sort(sorted);
  warn_of_odd_names(source, sorted, context.warn);
  const std::vector<std::string>& known = context.remembered.class_names;
  if (!known.empty()) return {by_known_names(source, found, known), known};

  const Index classes = std::max<Index>(2, output.shape.empty() ? 1 : output.shape.back());
  if (std::ssize(found) > classes) {
    fail(Code::BadData, "{}: expected at most {} classes for output {}, found {}: {}; train with --new-head", source,
         classes, describe_port(output), found.size(), list_some(sorted));
  }
  if (std::ssize(found) < classes) {
    warn_of_odd_data(context.warn,
                     "{}: the model has {} classes and no names for them, so {} are taken as its first {}; "
                     "train with --new-head for a model of just these",
                     source, classes, list_some(sorted), found.size());
  } else {
    warn_of_unsorted_numerals(source, sorted, context.warn);
  }
  return {positions_among(sorted, found), sorted};
}

Array renumbered(const Array& labels, std::span<const Index> numbers) {
  Spool spool("the labels of " + labels.name);
  in_pieces<std::int64_t>(element_count(labels.shape), [&](Index start, std::span<std::int64_t> piece) {
    labels.read(start, piece);
    for (std::int64_t& label : piece) label = numbers[label];
    spool.append(std::as_bytes(piece));
  });
  return {.name = labels.name, .type = TensorType::Int64, .shape = labels.shape, .bytes = spool.finish()};
}

}  // namespace circlet
